from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from deeptag.cli.following import follow
from deeptag.cli.options import force_option, new_file, seed_option, with_filter
from deeptag.cli.output import counted, table
from deeptag.cli.session import Session, with_session
from deeptag.cli.unpacking import require_empty, unpack_into
from deeptag.core.clustering import (
    ClusteringRequest,
    ClusteringResult,
    Derivation,
    Elbow,
    Move,
    Run,
    RunWithClusters,
    Split,
)
from deeptag.core.filters import Filter
from deeptag.core.sources import printable

CENTRAL_SHOWN = 3
_BAR_WIDTH = 40

_Folder = click.Path(file_okay=False, path_type=Path)
_previews_option = click.option(
    "--previews", is_flag=True, help="Export small JPEGs instead of the originals."
)


def parse_ks(context: click.Context, parameter: click.Parameter, texts: Sequence[str]) -> list[int]:
    try:
        return [int(number) for text in texts for number in text.split(",")]
    except ValueError:
        raise click.BadParameter("give whole numbers, such as 3,4,10") from None


k_option = click.option(
    "-k",
    multiple=True,
    callback=parse_ks,
    metavar="K[,K...]",
    help="Numbers of clusters. Default: the elbow curve's suggestion.",
)


@click.command()
@click.argument("collection")
@k_option
@click.option("--model", "models", multiple=True, help="A backbone of the collection; repeat for several.")
@seed_option
@click.option("--normalise", is_flag=True, help="Scale each vector to length 1 first.")
@click.option("--pca", type=int, metavar="N", help="Cluster in N principal components.")
@click.option("--elbow", is_flag=True, help="Show the elbow curve even though -k is given.")
@click.option("--elbow-max-k", type=int, metavar="K", help="Where the elbow curve ends. Default: 20.")
@click.option("--export", type=_Folder, metavar="DIR", help="Copy the images into a folder for each cluster.")
@_previews_option
@with_session
@with_filter
def cluster(
    session: Session,
    collection: str,
    wanted: Filter | None,
    export: Path | None,
    previews: bool,
    **options: Any,
) -> None:
    """Group COLLECTION with K-means, once for each K and backbone.

    With several runs, --export gives each a folder of its own inside DIR.
    """
    request = ClusteringRequest(
        filter=wanted, **{name: value for name, value in options.items() if value is not None}
    )
    several = len(set(request.k)) > 1 or len(set(request.models)) > 1
    if export and not several:
        require_empty(export)
    result = follow(
        session, session.client.cluster(collection, request), ClusteringResult, "Clustering", "values of K"
    )
    for model, count in result.without_vector.items():
        session.output.note(f"Left out: {counted(count, 'image')} with no vector from {model}.")
    for run in result.runs if export else ():
        assert export is not None
        _export_folders(
            session, run, export / f"run-{run.id}-{run.model}-k{run.k}" if several else export, previews
        )
    made = [
        session.client.run(run.id, None if session.output.as_json else CENTRAL_SHOWN) for run in result.runs
    ]
    session.output.result(
        {"runs": made, "elbows": result.elbows, "without_vector": result.without_vector},
        report(result.elbows, made),
    )


@click.group()
def runs() -> None:
    """List, export, split or merge clustering runs."""


@runs.command("list")
@click.argument("collection")
@with_session
def list_runs(session: Session, collection: str) -> None:
    """List the runs of COLLECTION."""
    items = list(session.client.runs(collection))
    rows = (
        [
            run.id,
            run.model,
            run.k,
            sum(run.sizes),
            f"{run.inertia:,.1f}",
            f"{run.created_at:%Y-%m-%d %H:%M} UTC",
        ]
        for run in items
    )
    session.output.result(
        {"items": items}, table(["run", "model", "K", "images", "J", "made"], rows, empty="No runs yet.")
    )


@runs.command("show")
@click.argument("run_id", metavar="RUN", type=int)
@with_session
def show_run(session: Session, run_id: int) -> None:
    """Show the clusters of a run."""
    _show(session, run_id)


@runs.command("export")
@click.argument("run_id", metavar="RUN", type=int)
@click.argument("target", type=click.Path(path_type=Path))
@_previews_option
@force_option
@with_session
def export_run(session: Session, run_id: int, target: Path, previews: bool, force: bool) -> None:
    """Export a run to TARGET: a table if it ends in .csv or .jsonl, and otherwise a folder for each cluster."""
    if (suffix := target.suffix.lower()) in (".csv", ".jsonl"):
        session.client.export_run_table(
            run_id, new_file(target, force, suffix), "csv" if suffix == ".csv" else "jsonl"
        )
    else:
        _export_folders(session, session.client.run(run_id, members=0), target, previews)
    session.output.result({"run": run_id, "target": printable(target)}, [f"Exported run {run_id}."])


@runs.command("split")
@click.argument("run_id", metavar="RUN", type=int)
@click.argument("number", metavar="CLUSTER", type=int)
@click.option("--into", default=2, show_default=True, help="The number of parts.")
@with_session
def split_cluster(session: Session, run_id: int, number: int, into: int) -> None:
    """Make a new run in which one cluster is split."""
    _derive(session, run_id, Derivation(split=Split(cluster=number, into=into)))


@runs.command("merge")
@click.argument("run_id", metavar="RUN", type=int)
@click.argument("numbers", metavar="CLUSTER...", nargs=-1, required=True, type=int)
@with_session
def merge_clusters(session: Session, run_id: int, numbers: tuple[int, ...]) -> None:
    """Make a new run in which some clusters are one."""
    _derive(session, run_id, Derivation(merge=list(numbers)))


@runs.command("move")
@click.argument("run_id", metavar="RUN", type=int)
@click.argument("image_ids", metavar="ID...", nargs=-1, required=True, type=int)
@click.option("--to", type=int, metavar="CLUSTER", help="Default: a new cluster.")
@with_session
def move_images(session: Session, run_id: int, image_ids: tuple[int, ...], to: int | None) -> None:
    """Make a new run in which some images are in another cluster."""
    _derive(session, run_id, Derivation(move=Move(image_ids=list(image_ids), to=to)))


def _derive(session: Session, run_id: int, step: Derivation) -> None:
    (made,) = follow(
        session, session.client.derive_run(run_id, step), ClusteringResult, "Deriving", "steps"
    ).runs
    _show(session, made.id)


def _show(session: Session, run_id: int) -> None:
    run = session.client.run(run_id, None if session.output.as_json else CENTRAL_SHOWN)
    session.output.result(run, report([], [run]))


def report(elbows: Sequence[Elbow], made: Sequence[RunWithClusters]) -> Iterator[str]:
    for elbow in elbows:
        yield f"Elbow curve of {elbow.model}"
        highest = elbow.points[0].inertia or 1
        points = (
            [
                point.k,
                f"{point.inertia:,.1f}",
                "#" * round(_BAR_WIDTH * point.inertia / highest)
                + "  <- suggested" * (point.k == elbow.suggested_k),
            ]
            for point in elbow.points
        )
        yield from (f"  {line}" for line in table(["K", "J", ""], points, empty=""))
    for run in made:
        yield f"Run {run.id}: {run.model}, K = {run.k}, {_size(run)}, J = {run.inertia:,.1f}"
        if run.parent_id:
            yield f"  From run {run.parent_id}: {run.derivation}."
        rows = (
            [found.number, found.size, ", ".join(member.filename for member in found.members)]
            for found in run.clusters
        )
        yield from (
            f"  {line}" for line in table(["cluster", "images", "nearest the centre"], rows, empty="")
        )


def _size(run: RunWithClusters) -> str:
    gone = sum(run.sizes) - sum(found.size for found in run.clusters)
    return counted(sum(run.sizes), "image") + (f" ({gone:,} since deleted)" if gone else "")


def _export_folders(session: Session, run: Run, folder: Path, previews: bool) -> None:
    unpack_into(folder, lambda archive: session.client.export_run_folders(run.id, archive, previews=previews))
    session.output.note(f"Run {run.id} is in {printable(folder)}; manifest.csv there lists every image.")
