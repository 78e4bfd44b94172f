"""The options that every command takes, and the client that they lead to."""

import difflib
import functools
import gc
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from deeptag.cli.output import Output
from deeptag.client import Client
from deeptag.core.errors import DeepTagError, InvalidInput, NotFound, Unauthorized
from deeptag.core.fields import explained
from deeptag.core.settings import Settings, load_settings
from deeptag.data_directory import DataDirectory

Command = Callable[..., Any]

_COLLECTIONS_NAMED = 10

data_option = click.option(
    "--data",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The data directory. Default: DEEPTAG_DATA, or else your user data folder.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
_url_option = click.option(
    "--url", metavar="URL", help="Use this server, with the key in DEEPTAG_API_KEY. Default: DEEPTAG_URL."
)


@dataclass(frozen=True)
class Session:
    client: Client
    output: Output
    local: bool
    """The gateway sees this machine's files."""


def with_session(command: Command, *, needs_data: bool = False) -> Command:
    """Passes a `Session` as the command's first argument."""

    @functools.wraps(command)
    def run(data: Path | None, url: str | None, as_json: bool, **options: Any) -> None:
        output = Output(as_json)
        with reporting_errors(output):
            if data and url:
                raise InvalidInput("give --data or --url, not both")
            settings = load_settings(data=data, url=url)
            remote = settings.url is not None and data is None
            if needs_data and not remote:
                _require_catalogue(settings.data)
            with (
                _remote_client(settings) if remote else _local_client(settings, output) as client,
                _naming_collections(
                    client, options.get("collection"), settings.url if remote else settings.data
                ),
            ):
                command(Session(client, output, local=not remote), **options)
        sys.exit(output.exit_status)

    # Appended after the command's own options, which is where the help should list them.
    shared = data_option(_url_option(json_option(lambda: None)))
    run.__click_params__ = [*shared.__click_params__, *getattr(run, "__click_params__", [])]  # type: ignore[attr-defined]
    return run


with_existing_data = functools.partial(with_session, needs_data=True)
"""For a command that would otherwise report success on a mistyped path, or on a drive that is not mounted."""


@contextmanager
def reporting_errors(output: Output) -> Iterator[None]:
    logging.basicConfig(format="%(levelname)s %(name)s: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        try:
            yield
        except ValidationError as error:
            raise InvalidInput(explained(error.errors())) from None
    except DeepTagError as error:
        output.error(error)
        sys.exit(1)
    except BrokenPipeError:
        raise  # The reader has had enough, as `head` does. Click ends quietly.
    except OSError as error:
        output.error(InvalidInput(f"{error.filename or 'a file'}: {error.strerror}"))
        sys.exit(1)
    except KeyboardInterrupt:
        output.note("Stopped.")
        sys.exit(130)


def _require_catalogue(data: Path) -> None:
    from deeptag.storage.backups import CATALOGUE_FILE

    if not (data / CATALOGUE_FILE).exists():
        raise InvalidInput(f"{data} holds no DeepTag data; name the data directory with --data")


@contextmanager
def _naming_collections(client: Client, wanted: str | None, place: object) -> Iterator[None]:
    """A collection that is missing was mistyped, or is looked for in the wrong place."""
    try:
        yield
    except NotFound as error:
        if wanted and wanted not in (names := [collection.name for collection in client.collections()]):
            nearest = difflib.get_close_matches(wanted, names, _COLLECTIONS_NAMED, cutoff=0)
            more = ", ..." if len(names) > len(nearest) else ""
            error.add_note(f"{place} has {', '.join(nearest) or 'none'}{more}")
        raise


def _remote_client(settings: Settings) -> Client:
    if settings.api_key is None:
        raise Unauthorized(f"set DEEPTAG_API_KEY to a key of {settings.url}")
    return Client(str(settings.url), settings.api_key.get_secret_value())


@contextmanager
def _local_client(settings: Settings, output: Output) -> Iterator[Client]:
    directory = DataDirectory(settings.data)
    with directory.enter() as host, ExitStack() as stack:
        if host is None:
            # Modules are never garbage. Set aside, they neither start a collection nor lengthen one.
            gc.freeze()
            from deeptag.hosting import hosted

            gc.freeze()
            host = stack.enter_context(hosted(settings, directory, admin_key=None))
            stack.callback(
                directory.wait_for_guests,
                lambda: output.note("Waiting for another command that uses this one's gateway."),
            )
        yield stack.enter_context(Client(host.url, host.key))
