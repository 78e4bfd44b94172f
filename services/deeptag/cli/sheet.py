import shlex
from collections.abc import Iterator
from pathlib import Path

import click

from deeptag.cli.following import follow
from deeptag.cli.output import counted, table
from deeptag.cli.session import Session, with_session
from deeptag.core.errors import InvalidInput
from deeptag.core.sheet_imports import SheetResult
from deeptag.core.sources import printable

_ERRORS_SHOWN = 20


@click.command()
@click.argument("collection")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--map", "roles", multiple=True, metavar="COLUMN=ROLE", help="Say what a column means; repeat.")
@click.option(
    "--dry-run", is_flag=True, help="Show the mapping, the counts and the errors, and change nothing."
)
@click.option("--no-fetch", is_flag=True, help="Do not fetch the images that rows name by URL.")
@click.option("--separator", help="Between the tags, or the objects, in one cell. Default: ;")
@click.option("--encoding", help="Of a CSV file that is not Unicode, such as windows-1252.")
@click.option("--worksheet", help="Default: the first with a known heading.")
@with_session
def sheet(
    session: Session,
    collection: str,
    file: Path,
    roles: tuple[str, ...],
    dry_run: bool,
    no_fetch: bool,
    **reading: str | None,
) -> None:
    """Join the rows of FILE, a CSV or XLSX table, to the images of COLLECTION.

    A row finds its image by the role filename, external_id or object, or names one to fetch by url. It may give
    tags, tags:FACET, object, group, metadata, metadata:KEY, and a box by box_x, box_y, box_w and box_h, drawn on
    a picture of the size width and height. Roles are inferred from the headings, and other columns become
    metadata unless their role is ignore. Exits with 1 if any row failed.
    """
    mapping: dict[str, list[str]] = {}
    for pair in roles:
        column, _, role = pair.rpartition("=")
        if not column:
            raise InvalidInput(f"--map takes COLUMN=ROLE, not '{pair}'")
        mapping.setdefault(column, []).append(role)
    job = session.client.import_sheet(
        collection, file, mapping, dry_run=dry_run, fetch=not no_fetch, **reading
    )
    result = follow(session, job, SheetResult, "Joining")
    for error in result.errors[:_ERRORS_SHOWN]:
        session.output.note(f"Failed: {printable(file.name)}, row {error.row}: {error.reason}")
    for warning in result.warnings:
        session.output.note(f"Warning: row {warning.row}: {warning.reason}")
    session.output.exit_status = int(result.failed_rows > 0)
    session.output.result(result, _summary(collection, result))


def _summary(collection: str, result: SheetResult) -> Iterator[str]:
    rows = (
        [heading, ", ".join(roles).replace(f"metadata:{heading}", "metadata")]
        for heading, roles in result.mapping.items()
    )
    yield from table(["column", "role"], rows, empty="")
    counts = [f"{result.updated:,} updated", counted(result.tags_added, "new tag")]
    counts += [
        f"{count:,} {what}" for count, what in ((result.boxes, "boxed"), (result.fetched, "fetched")) if count
    ]
    joined = f"{counted(result.rows - result.failed_rows, 'row')} to {counted(result.images, 'image')}"
    yield f"{'Would join' if result.dry_run else 'Joined'} {joined}: {', '.join(counts)}."
    if result.failed_rows:
        more = "; --json lists more" if result.failed_rows > _ERRORS_SHOWN else ""
        yield f"{counted(result.failed_rows, 'row')} failed{more}."
    if result.change:
        yield f"To undo the tags: deeptag retag {shlex.quote(collection)} --undo {result.change}"
