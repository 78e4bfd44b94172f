import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from deeptag.cli import add, cluster, duplicates
from deeptag.cli.following import follow
from deeptag.cli.output import Output
from deeptag.cli.serve import server_options, settings_from, started
from deeptag.cli.session import Session, reporting_errors
from deeptag.client import Client
from deeptag.core.clustering import ClusteringRequest, ClusteringResult
from deeptag.core.errors import Conflict, InvalidInput
from deeptag.core.fields import Record
from deeptag.core.ingestion import ImportResult
from deeptag.core.jobs import Job
from deeptag.core.sources import printable


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--collection", help="Its name. Default: the folder's.")
@cluster.k_option
@click.option(
    "--browser/--no-browser", default=None, help="Open the web app. Default: when run in a terminal."
)
@server_options
def explore(
    folder: Path, collection: str | None, k: list[int], browser: bool | None, as_json: bool, **flags: Any
) -> None:
    """Import FOLDER, cluster it, find its duplicates, and serve the web app until Ctrl-C."""
    output = Output(as_json)
    name = collection or printable(folder.name).replace("\\", "-") or "photos"
    with (
        reporting_errors(output),
        started(settings_from(flags), output) as server,
        Client(server.host.url, server.host.key) as client,
    ):
        session = Session(client, output, local=True)
        add.prepare_collection(session, name, (), None)
        importing = client.import_folders(name, [folder.as_uri()])
        # Now, since the page shows the images as they arrive, and the progress of all that follows.
        page = f"/collections/{quote(name, safe='')}/images"
        output.note(f"The collection is at {server.host.url}/#{page}")
        if sys.stdout.isatty() if browser is None else browser:
            link = f"{server.sign_in_link}&next={quote(page, safe='')}"
            # In a thread, since a launcher may not return until its browser closes.
            threading.Thread(target=click.launch, args=[link], daemon=True).start()
        found: dict[str, Any] = {"collection": name}
        try:
            found["imported"] = _follow_import(session, importing, folder)
            found["runs"] = _cluster(session, name, k)
            found["duplicate_groups"] = _count_duplicate_groups(session, name)
        except Conflict as error:
            # Cancel, pressed in the browser, must not take the page's server away.
            output.note(f"Stopped early: {error}. Run the same command to go on.")
        server.serve_until_stopped(output, **found)


def _follow_import(session: Session, job: Job, folder: Path) -> ImportResult:
    imported = follow(session, job, ImportResult, "Importing")
    session.output.failures(imported.failed)
    session.output.say(add.summary(imported))
    if session.client.collection(job.collection).image_count == 0:
        raise InvalidInput(f"{printable(folder)} holds no image that can be read")
    return imported


def _cluster(session: Session, name: str, k: list[int]) -> Sequence[Record]:
    job = session.client.cluster(name, ClusteringRequest(k=k))
    result = follow(session, job, ClusteringResult, "Clustering", "values of K")
    runs = [session.client.run(run.id, cluster.CENTRAL_SHOWN) for run in result.runs]
    session.output.say(cluster.report(result.elbows, runs))
    return result.runs


def _count_duplicate_groups(session: Session, name: str) -> int:
    duplicates.sweep(session, name)
    pairs, groups = list(session.client.duplicate_pairs(name)), list(session.client.duplicate_groups(name))
    session.output.say([duplicates.summary(pairs, groups)])
    return len(groups)
