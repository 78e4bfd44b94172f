import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from deeptag.cli.add import prepare_collection, summary
from deeptag.cli.following import follow
from deeptag.cli.output import table
from deeptag.cli.session import Session, with_session
from deeptag.core.connections import Rescan
from deeptag.core.ingestion import ImportResult

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 24 * 3600}

_id_argument = click.argument("rescan_id", metavar="ID", type=int)


def _seconds(context: click.Context, parameter: click.Parameter, text: str) -> int:
    if not (found := re.fullmatch(r"(\d{1,9}) ?([smhd])", text.strip().lower())):
        raise click.BadParameter("give a number and a unit, such as 30m, 6h or 1d")
    return int(found[1]) * _SECONDS[found[2]]


@click.group()
def rescans() -> None:
    """Import a folder or bucket again on a schedule, while a server runs."""


@rescans.command()
@click.argument("collection")
@click.argument("locations", metavar="PATHS...", nargs=-1, required=True)
@click.option(
    "--every", "every_seconds", default="1d", show_default=True, callback=_seconds, help="As 30m, 6h or 1d."
)
@click.option("--label-folders", metavar="FACET", help="Tag each image with its folders, in this facet.")
@click.option("--tag", "tags", multiple=True, help="Give every image this tag.")
@click.option("--copy", "copy_originals", is_flag=True, help="Keep a copy of each master.")
@with_session
def add(session: Session, collection: str, locations: tuple[str, ...], **options: Any) -> None:
    """Import PATHS into COLLECTION now, and again on a schedule.

    With --url they are folders on the server, or s3://BUCKET/PREFIX. Exits with 1 if any file failed.
    """
    paths = [
        Path(location).absolute().as_uri()
        if session.local and location and "://" not in location
        else location
        for location in locations
    ]
    prepare_collection(session, collection, (), None)
    rescan = session.client.schedule_rescan(collection, paths, **options)
    assert rescan.job_id is not None
    result = follow(session, session.client.job(rescan.job_id), ImportResult, "Importing")
    session.output.failures(result.failed)
    session.output.result(vars(rescan) | {"result": result}, [*summary(result), *_lines([rescan])])


@rescans.command("list")
@click.argument("collection")
@with_session
def list_rescans(session: Session, collection: str) -> None:
    """List the rescans of COLLECTION."""
    items = list(session.client.rescans(collection))
    session.output.listing(items, _lines(items))


@rescans.command()
@click.argument("collection")
@_id_argument
@with_session
def resume(session: Session, collection: str, rescan_id: int) -> None:
    """Let a paused rescan go on, with your rights."""
    rescan = session.client.resume_rescan(collection, rescan_id)
    session.output.result(rescan, _lines([rescan]))


@rescans.command()
@click.argument("collection")
@_id_argument
@with_session
def delete(session: Session, collection: str, rescan_id: int) -> None:
    """End a rescan. Its images stay."""
    session.client.delete_rescan(collection, rescan_id)
    session.output.result({"deleted": rescan_id}, [f"Deleted rescan {rescan_id}."])


def _lines(items: Sequence[Rescan]) -> Iterable[str]:
    rows = (
        [
            item.id,
            ", ".join(item.request.paths),
            timedelta(seconds=item.every_seconds),
            f"{item.next_at:%Y-%m-%d %H:%M}",
            item.job_id,
            item.paused,
        ]
        for item in items
    )
    return table(["id", "paths", "every", "next (UTC)", "last job", "paused"], rows, empty="No rescans.")
