from pathlib import Path
from typing import Any, get_args

import click

from deeptag.cli import review_folders
from deeptag.cli.options import force_option, key_values, new_file
from deeptag.cli.output import counted, table
from deeptag.cli.review_output import (
    comparison_lines,
    out_options,
    pass_name,
    random_option,
    review_lines,
    shown,
    write_reports,
)
from deeptag.cli.session import Command, Session, with_session
from deeptag.cli.tagging import facet_option, report_retagging
from deeptag.core.errors import InvalidInput
from deeptag.core.reviews import (
    FolderReview,
    KeyElement,
    NotesChange,
    Outcome,
    Reason,
    ReviewScheme,
    Verdicts,
)
from deeptag.core.sources import printable
from deeptag.core.tags import TagSpec

_run = click.argument("run_id", metavar="RUN", type=int)
_reviewer = click.option("--reviewer", metavar="NAME", help="Default: the key's holder.")


def _signed(command: Command) -> Command:
    return _reviewer(click.option("--round", default=1, help="2 for a blind second pass.")(command))


def _one_pass(command: Command) -> Command:
    reviewer = click.option("--reviewer", metavar="NAME", help="Only this reviewer's verdicts.")
    return reviewer(click.option("--round", type=int, help="Only this pass.")(command))


@click.group()
def review() -> None:
    """Record an expert's review of a run, and report on it."""


@review.command("import")
@_run
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_signed
@with_session
def import_review(session: Session, run_id: int, folder: Path, reviewer: str | None, round: int) -> None:
    """Record the review in an exported run's folders.

    Images in a `rejected` folder inside their cluster's folder are rejected, and those left in place accepted.
    """
    request = FolderReview(reviewer=reviewer, round=round, **review_folders.listing(folder, run_id))
    try:
        found = session.client.record_folders(run_id, request)
    except InvalidInput as error:
        raise InvalidInput(f"{printable(folder)}: {error}") from None
    lines = [f"Accepted {found.accepted:,} and rejected {found.rejected:,}."]
    lines += [f"Rejected, as it lies in another cluster's folder: {path}" for path in found.moved]
    lines += [f"Ignored, as it is no member of the run: {path}" for path in found.ignored]
    if found.absent:
        lines.append(f"{counted(found.absent, 'member')} had no file, and got no verdict.")
    session.output.result(found, lines)


@review.command("report")
@_run
@_one_pass
@out_options
@with_session
def report_review(
    session: Session,
    run_id: int,
    reviewer: str | None,
    round: int | None,
    out: tuple[Path, ...],
    random: bool,
    force: bool,
) -> None:
    """Show the rejections of each cluster, and how well the passes agree."""
    if out and (reviewer or round):
        raise InvalidInput("--out reports on all passes together; leave out --reviewer and --round")
    targets = [new_file(path, force, ".html", ".csv", ".jsonl") for path in out]
    found = session.client.review(run_id, reviewer=reviewer, round=round)
    names = sorted({one.reviewer for one in found.passes})
    if reviewer and " ".join(reviewer.split()).casefold() not in map(str.casefold, names):
        raise InvalidInput(f"'{reviewer}' has not reviewed run {run_id}; {', '.join(names) or 'nobody'} has")
    write_reports(session, found.run.collection, targets, random, None, [run_id])
    session.output.result(found, review_lines(found))


@review.command("compare")
@click.argument("run_ids", metavar="RUN...", nargs=-1, required=True, type=int)
@out_options
@with_session
def compare_reviews(
    session: Session, run_ids: tuple[int, ...], out: tuple[Path, ...], random: bool, force: bool
) -> None:
    """Compare runs of one collection by their rejections and consistency."""
    targets = [new_file(path, force, ".html", ".csv", ".jsonl") for path in out]
    collection = session.client.run(run_ids[0], members=0).collection
    write_reports(session, collection, targets, random, None, run_ids)
    comparison = session.client.comparison(collection, runs=run_ids)
    session.output.result(comparison, comparison_lines(comparison))


@review.command("members")
@_run
@click.argument("cluster", type=int, required=False)
@click.option("--outcome", type=click.Choice(get_args(Outcome)), help="Only members with this outcome.")
@_one_pass
@with_session
def list_members(session: Session, run_id: int, cluster: int | None, **options: Any) -> None:
    """List the members of a run or of one CLUSTER with their outcomes, likely misfits first."""
    items = list(session.client.reviewed_members(run_id, cluster, **options))
    rows = ([one.cluster, one.id, one.filename, one.outcome, one.reason] for one in items)
    session.output.listing(
        items, table(["cluster", "id", "filename", "outcome", "reason"], rows, empty="No members.")
    )


@review.command("judge")
@_run
@click.option("--accept", multiple=True, type=int, metavar="ID", help="An image; repeat for several.")
@click.option("--reject", multiple=True, type=int, metavar="ID", help="Likewise.")
@click.option(
    "--reason",
    type=click.Choice(get_args(Reason)),
    default="does_not_fit",
    show_default=True,
    help="Of the rejections.",
)
@click.option("--clear", multiple=True, type=int, metavar="ID", help="Withdraw the verdict.")
@click.option(
    "--accept-rest-of", type=int, metavar="CLUSTER", help="Accept its members that have no verdict yet."
)
@click.option("--settle", is_flag=True, help="These are the last word on images in dispute.")
@_signed
@with_session
def judge(session: Session, run_id: int, **options: Any) -> None:
    """Accept and reject members of a run."""
    done = session.client.record_verdicts(run_id, Verdicts(**options))
    session.output.result(
        done,
        [f"Accepted {len(done.accepted):,}, rejected {len(done.rejected):,}, cleared {len(done.cleared):,}."],
    )


@review.command("disagreements")
@_run
@with_session
def list_disagreements(session: Session, run_id: int) -> None:
    """List the images on which passes disagree. Settle them with `review judge --settle`."""
    items = list(session.client.disagreements(run_id))
    rows = (
        [
            one.cluster,
            one.id,
            one.filename,
            "; ".join(f"{pass_name(by)}: {by.reason or 'accepted'}" for by in one.judgements),
        ]
        for one in items
    )
    session.output.listing(
        items, table(["cluster", "id", "filename", "verdicts"], rows, empty="No disagreements.")
    )


@review.command("describe")
@_run
@click.argument("cluster", type=int)
@click.option("--name", help="'' removes it, as it does the description or an element.")
@click.option("--description", help="What its images have in common.")
@click.option("--element", "elements", multiple=True, metavar="KEY=VALUE", help="Such as view=close-up.")
@with_session
def describe(
    session: Session, run_id: int, cluster: int, elements: tuple[str, ...], **texts: str | None
) -> None:
    """Name and describe a cluster, and note its key elements."""
    given = {field: text or None for field, text in texts.items() if text is not None}
    noted = {name: value or None for name, value in key_values(elements, "--element")}
    notes = session.client.describe_cluster(run_id, cluster, NotesChange(**given, elements=noted))
    facts = {"name": notes.name, "description": notes.description} | notes.elements
    session.output.result(
        notes, [f"Cluster {cluster}", *(f"  {name}: {value}" for name, value in facts.items() if value)]
    )


@review.command("elements")
@click.argument("collection")
@click.argument("elements", metavar="[NAME[=CHOICE,CHOICE...]]...", nargs=-1)
@with_session
def key_elements(session: Session, collection: str, elements: tuple[str, ...]) -> None:
    """Show the key elements that are noted for each cluster, or replace them with those given."""
    given = [
        KeyElement(name=name, choices=[choice for choice in choices.split(",") if choice.strip()])
        for name, _, choices in (element.partition("=") for element in elements)
    ]
    client = session.client
    scheme = (
        client.set_review_scheme(collection, ReviewScheme(elements=given))
        if given
        else client.review_scheme(collection)
    )
    rows = ([element.name, ", ".join(element.choices)] for element in scheme.elements)
    session.output.result(scheme, table(["element", "choices"], rows, empty="No key elements."))


@review.command("tag")
@_run
@click.argument("cluster", type=int)
@click.argument("path", metavar="TAG")
@facet_option
@with_session
def tag_cluster(session: Session, run_id: int, cluster: int, path: str, facet: str | None) -> None:
    """Give TAG to the accepted images of a cluster."""
    done = session.client.tag_cluster(run_id, cluster, TagSpec(path=path, facet=facet))
    report_retagging(session, session.client.run(run_id, members=0).collection, done)


@review.command("sample")
@_run
@click.option(
    "--label", "labels", multiple=True, metavar="ID=LABEL", help="Record what an image mainly shows."
)
@_reviewer
@with_session
def sample(session: Session, run_id: int, labels: tuple[str, ...], reviewer: str | None) -> None:
    """List the random sample of each cluster, or label it, to measure consistency."""
    given = key_values(labels, "--label")
    if not all(image_id.isdecimal() for image_id, _ in given):
        raise InvalidInput("--label takes an image's id and a label, such as 42=close-up")
    if given:
        session.client.label_sample(
            run_id, {int(image_id): text or None for image_id, text in given}, reviewer
        )
    items = list(session.client.sample(run_id, reviewer))
    rows = ([one.cluster, one.id, one.filename, one.label] for one in items)
    session.output.listing(items, table(["cluster", "id", "filename", "label"], rows, empty="No members."))


@review.command("tags")
@_run
@click.option("--most", default=10, show_default=True, help="How many for each cluster.")
@with_session
def run_tags(session: Session, run_id: int, most: int) -> None:
    """Show the commonest tags of a run and of each cluster."""
    found = session.client.run_tags(run_id, most)
    parts = [("all", found.tags), *((cluster.number, cluster.tags) for cluster in found.clusters)]
    rows = (
        [part, ", ".join(f"{tag.name} {tag.image_count}" for tag in tags)] for part, tags in parts if tags
    )
    session.output.result(found, table(["cluster", "tags"], rows, empty="No member has a tag."))


@review.command("collage")
@_run
@click.argument("target", metavar="FILE.jpg", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--columns", default=10, show_default=True, help="Pictures for each cluster.")
@random_option
@force_option
@with_session
def collage(session: Session, run_id: int, target: Path, columns: int, random: bool, force: bool) -> None:
    """Save a picture with a row of members for each cluster."""
    session.client.download_collage(run_id, new_file(target, force, ".jpg", ".jpeg"), shown(random), columns)
    session.output.result({"run": run_id, "target": printable(target)}, [f"Wrote {printable(target)}."])
