from pathlib import Path
from typing import Any

import click

from deeptag.cli.options import force_option, new_file, with_filter
from deeptag.cli.output import counted
from deeptag.cli.session import Session, with_session
from deeptag.cli.unpacking import unpack_into
from deeptag.core.errors import InvalidInput, NotFound
from deeptag.core.filters import Filter
from deeptag.core.keywords import MANIFEST, SidecarNames
from deeptag.core.sheets import open_sheet
from deeptag.core.sources import printable
from deeptag.core.spreadsheets import TableFormat, table_format

_OPTIONS_OF = {
    "images": {"wanted"},
    "tags": {"wanted"},
    "boxes": {"wanted"},
    "clusters": {"run"},
    "reviews": {"run"},
    "duplicates": {"other"},
    "predictions": {"classifier"},
    "keywords": {"wanted", "copies", "names"},
}
_NOTES_SHOWN = 10


@click.command()
@click.argument("collection")
@click.argument("what", type=click.Choice(list(_OPTIONS_OF)))
@click.argument("target", type=click.Path(path_type=Path))
@click.option("--run", type=int, help="For clusters and reviews. Default: the collection's only run.")
@click.option(
    "--classifier", metavar="NAME", help="For predictions. Default: the collection's only classifier."
)
@click.option("--other", metavar="COLLECTION", help="For duplicates: those between the two collections.")
@click.option("--copies", is_flag=True, help="For keywords: embed them in copies of the masters.")
@click.option(
    "--names",
    type=click.Choice(["a.tif.xmp", "a.xmp"]),
    help="For keywords: name sidecars as digiKam does (the default), or as Bridge and Lightroom do.",
)
@force_option
@with_session
@with_filter
def export(session: Session, collection: str, what: str, target: Path, force: bool, **options: Any) -> None:
    """Write a table to TARGET, which ends in .csv or .jsonl; or, for keywords, fill the new folder TARGET.

    Keywords are the images' tags as XMP sidecars. Source files are never changed.
    """
    if stray := {name for name, value in options.items() if value} - _OPTIONS_OF[what]:
        option = "a filter" if min(stray) == "wanted" else f"--{min(stray)}"
        raise InvalidInput(f"{option} does not apply to {what}")
    facts = {"exported": what, "target": printable(target)}
    if what == "keywords":
        _export_keywords(
            session, collection, target, facts, *(options[name] for name in ("wanted", "copies", "names"))
        )
        return
    form = table_format(new_file(target, force, ".csv", ".jsonl"))
    _export_table(session, collection, what, target, form, options)
    session.output.result(facts, [f"Exported the {what} to {printable(target)}."])


def _export_table(
    session: Session, collection: str, what: str, target: Path, form: TableFormat, options: dict[str, Any]
) -> None:
    client = session.client
    match what:
        case "images" | "tags" | "boxes":
            client.export_table(collection, what, target, options["wanted"], form=form)
        case "duplicates":
            client.export_table(collection, what, target, form=form, other=options["other"])
        case "clusters" | "reviews":
            run_id = _chosen("run", options["run"], {run.id: run.id for run in client.runs(collection)})
            (client.export_run_table if what == "clusters" else client.export_review)(run_id, target, form)
        case _:
            oldest_first = reversed(list(client.classifiers(collection)))
            named = {classifier.name: classifier.id for classifier in oldest_first}
            client.export_predictions(_chosen("classifier", options["classifier"], named), target)


def _chosen(kind: str, given: object, ids: dict[Any, int]) -> int:
    if given is None and len(ids) > 1:
        raise InvalidInput(f"choose one with --{kind}: {', '.join(map(str, ids))}")
    if (chosen := ids.get(given or next(iter(ids), None))) is None:
        raise NotFound(f"the collection has no {kind} {given or 'yet'}")
    return chosen


def _export_keywords(
    session: Session,
    collection: str,
    folder: Path,
    facts: dict[str, str],
    wanted: Filter | None,
    copies: bool,
    names: SidecarNames | None,
) -> None:
    unpack_into(
        folder,
        lambda archive: session.client.export_keywords(
            collection, archive, wanted, copies=copies, names=names
        ),
    )
    with open_sheet(folder / MANIFEST, MANIFEST, ["filename", "note"]) as manifest:
        rows = [dict(zip(manifest.header, row.cells, strict=True)) for row in manifest.rows]
    noted = [row for row in rows if row["note"]]
    for row in noted[:_NOTES_SHOWN]:
        session.output.note(f"{row['filename']} got a sidecar instead: {row['note']}")
    session.output.exit_status = int(copies and not all(row["copy"] for row in rows))
    counts = {
        "images": len(rows),
        "copies": sum(bool(row["copy"]) for row in rows),
        "sidecars": sum(bool(row["sidecar"]) for row in rows),
    }
    line = f"Wrote the keywords of {counted(len(rows), 'image')} to {printable(folder)}; {MANIFEST} there lists them."
    session.output.result(facts | counts, [line])
