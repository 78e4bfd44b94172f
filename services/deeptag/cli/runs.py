from pathlib import Path

import click

from deeptag.cli.following import follow
from deeptag.cli.options import force_option, new_file
from deeptag.cli.output import table
from deeptag.cli.run_output import export_folders, previews_option, report, with_members
from deeptag.cli.session import Session, with_session
from deeptag.core.clustering import ClusteringResult, Derivation, Move, Split
from deeptag.core.sources import printable
from deeptag.core.spreadsheets import table_format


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
    session.output.listing(
        items, table(["run", "model", "K", "images", "J", "made"], rows, empty="No runs yet.")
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
@previews_option
@force_option
@with_session
def export_run(session: Session, run_id: int, target: Path, previews: bool, force: bool) -> None:
    """Export a run to TARGET: a table if it ends in .csv or .jsonl, and otherwise a folder for each cluster."""
    if (suffix := target.suffix.lower()) in (".csv", ".jsonl"):
        session.client.export_run_table(run_id, new_file(target, force, suffix), table_format(target))
    else:
        export_folders(session, session.client.run(run_id, members=0), target, previews)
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
    run = with_members(session, run_id)
    session.output.result(run, report([], [run]))
