import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from deeptag.cli.add import prepare_collection, summary
from deeptag.cli.following import follow
from deeptag.cli.session import Command, Session, with_session
from deeptag.core.errors import InvalidInput
from deeptag.core.fetching import Licence
from deeptag.core.ingestion import ImportResult
from deeptag.core.jobs import Job


@click.group()
def fetch() -> None:
    """Import from URLs, IIIF or Wikimedia Commons.

    The collection is created if need be. The server does the fetching, and refuses private addresses unless
    DEEPTAG_FETCH_ALLOWED_HOSTS lists them. A repeat fetches only what is missing. Exits with 1 if any image failed.
    """


def _importing(start: Callable[..., Job]) -> Command:
    @click.option("--tag", "tags", multiple=True, help="Give every image this tag.")
    @click.option("--again", is_flag=True, help="Also fetch images that are stored or were deleted.")
    @with_session
    @functools.wraps(start)
    def run(session: Session, collection: str, **options: Any) -> None:
        prepare_collection(session, collection, (), None)
        result = follow(session, start(session, collection, **options), ImportResult, "Fetching")
        session.output.failures(result.failed)
        session.output.result(result, summary(result))

    return run


@fetch.command()
@click.argument("collection")
@click.argument("addresses", metavar="URLS...", nargs=-1)
@click.option(
    "--from",
    "file",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="A text file with a URL on each line.",
)
@_importing
def urls(
    session: Session, collection: str, addresses: tuple[str, ...], file: Path | None, **options: Any
) -> Job:
    """Fetch the pictures at URLS into COLLECTION."""
    wanted = [*addresses, *(_lines(file) if file else ())]
    if not wanted:
        raise InvalidInput(f"{file} lists no URL" if file else "give a URL, or --from FILE")
    return session.client.import_urls(collection, wanted, **options)


@fetch.command()
@click.argument("collection")
@click.argument("location", metavar="URL_OR_FILE")
@click.option("--size", type=int, help="The longer side to ask for, in pixels. Default: 2000.")
@click.option("--limit", type=int, help="The most images to take. Default: 100000.")
@_importing
def iiif(session: Session, collection: str, location: str, **options: Any) -> Job:
    """Fetch the pictures of a IIIF manifest or collection into COLLECTION."""
    start = session.client.import_iiif if "://" in location else session.client.import_iiif_file
    return start(collection, location, **options)


@fetch.command()
@click.argument("collection")
@click.argument("category")
@click.option(
    "--contact", help="Your email address or URL, which Wikimedia requires. Default: DEEPTAG_CONTACT."
)
@click.option("--depth", type=int, help="Levels of subcategories to follow. Default: 3.")
@click.option("--exclude", multiple=True, metavar="CATEGORY", help="A subcategory not to enter.")
@click.option(
    "--licence",
    "--license",
    "licences",
    multiple=True,
    type=click.Choice(get_args(Licence)),
    help="A licence to accept; repeat for several. Default: all but gfdl and other.",
)
@click.option("--width", type=int, help="Take reduced copies: 500, 960, 1280, 1920 or 3840 pixels wide.")
@click.option("--limit", type=int, help="The most files to take. Default: 10000.")
@click.option("--api", metavar="URL", help="Another wiki's api.php.")
@_importing
def commons(
    session: Session, collection: str, category: str, licences: tuple[str, ...], **options: Any
) -> Job:
    """Fetch CATEGORY of Wikimedia Commons, and its subcategories, into COLLECTION."""
    return session.client.import_commons(collection, category, licences=licences or None, **options)


def _lines(file: Path) -> list[str]:
    try:
        lines = [line.strip() for line in file.read_text("utf-8-sig").splitlines()]
    except UnicodeDecodeError:
        raise InvalidInput(f"{file}: it is not UTF-8 text; save it as that, or use `deeptag sheet`") from None
    return [line for line in lines if line and not line.startswith("#")]
