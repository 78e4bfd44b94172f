import itertools
from typing import get_args

import click

from deeptag.cli.following import follow
from deeptag.cli.output import counted, table
from deeptag.cli.session import Session, with_session
from deeptag.cli.tagging import report_retagging
from deeptag.core.tagging import Action, Status, TagAuditResult

_ids = click.argument("ids", metavar="SUGGESTION...", nargs=-1, required=True, type=int)


@click.group()
def suggestions() -> None:
    """Find doubtful and missing tags; accept or dismiss them."""


@suggestions.command("find")
@click.argument("collection")
@click.option("--facet", help="Only the tags of this facet.")
@click.option("--model", help="A backbone of the collection. Default: its first.")
@with_session
def find(session: Session, collection: str, facet: str | None, model: str | None) -> None:
    """Compare each image's tags with those of the images that look most like it."""
    found = follow(
        session, session.client.audit_tags(collection, facet, model), TagAuditResult, "Comparing", "facets"
    )
    queued = f"{counted(found.doubtful, 'doubtful tag')} and {counted(found.missing, 'missing tag')}"
    session.output.result(found, [f"Queued {queued}; `deeptag suggestions list` shows them."])


@suggestions.command("list")
@click.argument("collection")
@click.option(
    "--action", type=click.Choice(get_args(Action)), help="Only missing tags, or only doubtful ones."
)
@click.option("--source", help="Only those of `neighbours`, or of one classifier.")
@click.option(
    "--status", type=click.Choice(get_args(Status)), default="open", show_default=True, help="Which to list."
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Only the first N.")
@with_session
def list_suggestions(
    session: Session,
    collection: str,
    action: Action | None,
    source: str | None,
    status: Status,
    top: int | None,
) -> None:
    """List the queue, the surest first."""
    items = list(
        itertools.islice(
            session.client.suggestions(collection, status=status, action=action, source=source), top
        )
    )
    rows = (
        [
            one.id,
            f"{one.score:.2f}",
            one.image.id,
            one.image.filename,
            one.action,
            one.tag.path,
            one.instead and one.instead.path,
        ]
        for one in items
    )
    header = ["suggestion", "score", "image", "filename", "action", "tag", "instead"]
    session.output.listing(items, table(header, rows, empty="No suggestions."))


@suggestions.command("accept")
@click.argument("collection")
@_ids
@with_session
def accept(session: Session, collection: str, ids: tuple[int, ...]) -> None:
    """Edit the tags as suggested."""
    report_retagging(session, collection, session.client.decide_suggestions(collection, accept=ids))


@suggestions.command("dismiss")
@click.argument("collection")
@_ids
@with_session
def dismiss(session: Session, collection: str, ids: tuple[int, ...]) -> None:
    """Leave the tags as they are. The suggestions are not made again."""
    session.client.decide_suggestions(collection, dismiss=ids)
    session.output.result({"dismissed": ids}, [f"Dismissed {counted(len(ids), 'suggestion')}."])
