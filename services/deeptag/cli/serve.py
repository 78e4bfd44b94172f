import itertools
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from deeptag.cli.output import Output
from deeptag.cli.session import Command, data_option, json_option, reporting_errors
from deeptag.core.errors import Conflict
from deeptag.core.settings import Settings, load_settings
from deeptag.core.tracing import log_json_lines
from deeptag.data_directory import DataDirectory, Host


def server_options(command: Command) -> Command:
    for option in (
        json_option,
        data_option,
        click.option(
            "--import-root",
            "import_roots",
            multiple=True,
            type=click.Path(exists=True, file_okay=False, path_type=Path),
            help="A folder that API callers may import from; repeat for several.",
        ),
        click.option("--port", type=click.IntRange(0, 65535), help="Default: 8000. 0 picks a free one."),
        click.option("--host", help="Default: 127.0.0.1, which only this machine can reach."),
    ):
        command = option(command)
    return command


@dataclass(frozen=True)
class Server:
    host: Host
    sign_in_link: str
    shows_key: bool
    """Whether that link may be printed."""
    lines: list[str]
    """What to tell whoever started it."""

    def serve_until_stopped(self, output: Output, **document: Any) -> None:
        with suppress(KeyboardInterrupt):
            output.result({**document, "url": self.host.url}, ())
            output.say(self.lines)
            sleep_until_stopped()


def sleep_until_stopped() -> None:
    """Ctrl-C and SIGTERM raise KeyboardInterrupt here. Naps are short, since a signal may land on another thread."""
    while True:
        time.sleep(0.2)


@click.command()
@server_options
def serve(as_json: bool, **flags: Any) -> None:
    """Serve the web app and the REST API until Ctrl-C. Interrupted jobs go on."""
    output = Output(as_json)
    with reporting_errors(output), started(settings := settings_from(flags), output) as server:
        if isinstance(server, Host):
            raise Conflict(f"{settings.data} is already being served, at {server.url}")
        server.serve_until_stopped(output)


def settings_from(flags: dict[str, Any]) -> Settings:
    return load_settings(**{**flags, "import_roots": flags["import_roots"] or None})


@contextmanager
def started(settings: Settings, output: Output) -> Iterator[Server | Host]:
    """A new server, or else the one that already has the data directory."""
    from deeptag.hosting import hosted

    log_json_lines("serve", settings.log_level or "warning")
    directory = DataDirectory(settings.data)
    with _entered(directory, output) as other, ExitStack() as running:
        if other:
            yield other
            return
        key, is_new = (
            (settings.api_key.get_secret_value(), False) if settings.api_key else directory.admin_key()
        )
        try:
            host = running.enter_context(hosted(settings, directory, key))
        except BaseException:
            if is_new:
                directory.key_file.unlink()  # Nobody was told of it, so the next start is still the first.
            raise
        # Uploads spool here: the system's temporary folder may be small, or held in memory.
        tempfile.tempdir = str(settings.scratch)
        # A key that is already in use stays out of logs.
        shows_key = is_new or (sys.stdout.isatty() and not settings.api_key)
        link = f"{host.url}/#key={quote(key, safe='')}"
        lines = [
            f"DeepTag is serving {settings.data} at {host.url}. Press Ctrl-C to stop.",
            *[f"Sign in: {link}"] * shows_key,
            f"The administrator's key is in {'DEEPTAG_API_KEY' if settings.api_key else directory.key_file}.",
        ]
        yield Server(host, link, shows_key, lines)


@contextmanager
def _entered(directory: DataDirectory, output: Output) -> Iterator[Host | None]:
    """Waits for a host that is only a command."""
    for attempt in itertools.count():
        with directory.enter() as other:
            if other is None or other.stays:
                yield other
                return
        if attempt == 0:
            output.note(f"Waiting for another command that is using {directory.path}.")
        time.sleep(0.2)
