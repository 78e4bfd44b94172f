"""Clustering runs as text for the terminal, and as folders."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from deeptag.cli.output import counted, table
from deeptag.cli.session import Session
from deeptag.cli.unpacking import unpack_into
from deeptag.core.clustering import Elbow, Run, RunWithClusters
from deeptag.core.sources import printable

CENTRAL_SHOWN = 3
_BAR_WIDTH = 40

previews_option = click.option(
    "--previews", is_flag=True, help="Export small JPEGs instead of the originals."
)


def with_members(session: Session, run_id: int) -> RunWithClusters:
    return session.client.run(run_id, None if session.output.as_json else CENTRAL_SHOWN)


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


def export_folders(session: Session, run: Run, folder: Path, previews: bool) -> None:
    unpack_into(folder, lambda archive: session.client.export_run_folders(run.id, archive, previews=previews))
    session.output.note(f"Run {run.id} is in {printable(folder)}; manifest.csv there lists every image.")
