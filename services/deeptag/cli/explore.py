import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from deeptag.cli import add, duplicates, run_output
from deeptag.cli.following import follow
from deeptag.cli.options import k_option
from deeptag.cli.output import Output
from deeptag.cli.serve import Server, server_options, settings_from, started
from deeptag.cli.session import Session, reporting_errors
from deeptag.client import Client
from deeptag.core.clustering import ClusteringRequest, ClusteringResult
from deeptag.core.errors import Conflict, InvalidInput
from deeptag.core.fields import Record
from deeptag.core.ingestion import ImportResult
from deeptag.core.jobs import Job
from deeptag.core.settings import Settings
from deeptag.core.sources import printable
from deeptag.data_directory import Host


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
@click.option("--collection", help="Its name. Default: the folder's.")
@k_option
@click.option(
    "--browser/--no-browser", default=None, help="Open the web app. Default: when run in a terminal."
)
@server_options
def explore(
    folder: Path, collection: str | None, k: list[int], browser: bool | None, as_json: bool, **flags: Any
) -> None:
    """Import FOLDER, cluster it, find its duplicates, and serve the web app until Ctrl-C.

    If the default port is taken, it picks another. If the data directory is already being served, it adds the
    folder there and ends.
    """
    output = Output(as_json)
    name = collection or printable(folder.name).replace("\\", "-") or "photos"
    with reporting_errors(output), started(_with_a_free_port(settings_from(flags)), output) as server:
        host = server.host if isinstance(server, Server) else server
        with Client(host.url, host.key) as client:
            session = Session(client, output, local=True)
            add.prepare_collection(session, name, (), None)
            importing = client.import_folders(name, [folder.as_uri()])
            # Now, since the page shows the images as they arrive, and the progress of all that follows.
            _show(server, name, output, sys.stdout.isatty() if browser is None else browser)
            found = _explore(session, importing, folder, k)
        if isinstance(server, Server):
            server.serve_until_stopped(output, **found)
        else:
            output.result({**found, "url": host.url}, [f"DeepTag goes on serving at {host.url}."])


def _with_a_free_port(settings: Settings) -> Settings:
    from deeptag.hosting import listen

    if "port" not in settings.model_fields_set:
        try:
            listen(settings.host, settings.port).close()
        except InvalidInput:
            return settings.model_copy(update={"port": 0})
    return settings


def _show(server: Server | Host, name: str, output: Output, in_browser: bool) -> None:
    page = f"/collections/{quote(name, safe='')}/images"
    if isinstance(server, Server):
        link = f"{server.sign_in_link}&next={quote(page, safe='')}"
        # An import can take hours, and a remote machine opens no browser.
        printed = link if server.shows_key and sys.stderr.isatty() else f"{server.host.url}/#{page}"
    else:
        link = printed = f"{server.url}/#{page}"
    output.note(f"The collection is at {printed}")
    if in_browser:
        # In a thread, since a launcher may not return until its browser closes.
        threading.Thread(target=click.launch, args=[link], daemon=True).start()


def _explore(session: Session, importing: Job, folder: Path, k: list[int]) -> dict[str, Any]:
    name = importing.collection
    found: dict[str, Any] = {"collection": name}
    try:
        found["imported"] = _follow_import(session, importing, folder)
        found["runs"] = _cluster(session, name, k)
        found["duplicate_groups"] = _count_duplicate_groups(session, name)
    except Conflict as error:
        # Cancel, pressed in the browser, must not take the page's server away.
        session.output.note(f"Stopped early: {error}. Run the same command to go on.")
    return found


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
    runs = [session.client.run(run.id, run_output.CENTRAL_SHOWN) for run in result.runs]
    session.output.say(run_output.report(result.elbows, runs))
    return result.runs


def _count_duplicate_groups(session: Session, name: str) -> int:
    duplicates.sweep(session, name)
    pairs, groups = list(session.client.duplicate_pairs(name)), list(session.client.duplicate_groups(name))
    session.output.say([duplicates.summary(pairs, groups)])
    return len(groups)
