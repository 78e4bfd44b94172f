from pathlib import Path
from typing import Any

import click

from deeptag.cli.following import follow
from deeptag.cli.options import k_option, seed_option, with_filter
from deeptag.cli.output import counted
from deeptag.cli.run_output import export_folders, previews_option, report, with_members
from deeptag.cli.session import Session, with_session
from deeptag.cli.unpacking import require_empty
from deeptag.core.clustering import ClusteringRequest, ClusteringResult
from deeptag.core.filters import Filter

_Folder = click.Path(file_okay=False, path_type=Path)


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
@previews_option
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
        export_folders(
            session, run, export / f"run-{run.id}-{run.model}-k{run.k}" if several else export, previews
        )
    made = [with_members(session, run.id) for run in result.runs]
    session.output.result(
        {"runs": made, "elbows": result.elbows, "without_vector": result.without_vector},
        report(result.elbows, made),
    )
