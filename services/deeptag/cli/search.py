from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from deeptag.cli.options import box_option, with_filter
from deeptag.cli.output import table
from deeptag.cli.sending import query_files, sent
from deeptag.cli.session import Session, with_session
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Record
from deeptag.core.filters import Filter
from deeptag.core.ingestion import Failure
from deeptag.core.search import Hit, Hits
from deeptag.core.sources import printable
from deeptag.ingestion.folder_walk import FoundFile


class _Result(Record):
    filename: str
    """Or the phrase."""
    hits: list[Hit]


@click.command()
@click.argument("collection")
@click.argument("images", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--id", "image_ids", type=int, multiple=True, help="Search for a stored image instead of a file."
)
@click.option(
    "--text", "phrases", metavar="PHRASE", multiple=True, help="Search by a description. Needs siglip2-base."
)
@click.option("-k", default=10, show_default=True, help="Hits for each picture or phrase.")
@click.option("--model", help="One of the collection's backbones. Default: its first.")
@box_option
@click.option("--one-per-object", is_flag=True, help="Show each object once.")
@click.option(
    "--verify/--no-verify", default=True, show_default=True, help="Put first the images whose pixels match."
)
@with_session
@with_filter
def search(
    session: Session,
    collection: str,
    images: tuple[Path, ...],
    image_ids: tuple[int, ...],
    phrases: tuple[str, ...],
    wanted: Filter | None,
    **options: Any,
) -> None:
    """Find the images in COLLECTION that are most like each of IMAGES (files or folders), or a phrase."""
    if not (images or image_ids or phrases):
        raise InvalidInput("give a picture to search for, --id or --text")
    client = session.client
    failed: list[Failure] = []
    files = query_files(images, failed)
    results = [
        _Result(
            filename=client.image(collection, image_id).filename,
            hits=client.search(collection, image_id=image_id, filter=wanted, **options).hits,
        )
        for image_id in image_ids
    ]

    unverified: dict[str, Any] = options | {"verify": False}  # A phrase has no pixels to match.
    results += [
        _Result(
            filename=phrase,
            hits=client.search(collection, text=phrase, filter=wanted, **unverified).hits,
        )
        for phrase in phrases
    ]

    def send(batch: Sequence[FoundFile]) -> Hits:
        return client.search(collection, file=batch[0].path, filter=wanted, **options)

    for (file,), answer in sent(session.output, "Searching", files, send, failed):
        results.append(_Result(filename=printable(file.path.name), hits=answer.hits))
    session.output.failures(failed)
    session.output.result({"results": results, "failed": failed}, _lines(results))


def _lines(results: list[_Result]) -> Iterator[str]:
    for result in results:
        yield result.filename
        rows = (
            [f"{hit.score:.3f}", hit.id, hit.filename, "pixels match" if hit.verified else ""]
            for hit in result.hits
        )
        yield from (
            f"  {line}" for line in table(["score", "id", "filename", ""], rows, empty="No images match.")
        )


@click.command("suggest-names")
@click.argument("run", type=int)
@click.option("--facet", help="Suggest only tags of this facet.")
@click.option("--limit", default=3, show_default=True, help="Suggestions for each cluster.")
@with_session
def suggest_names(session: Session, run: int, facet: str | None, limit: int) -> None:
    """Suggest names for the clusters of RUN from the collection's tags. The collection needs siglip2-base."""
    found = session.client.suggest_names(run, facet=facet, limit=limit)
    rows = (
        [cluster.number, f"{suggestion.score:.3f}", suggestion.path, suggestion.facet or ""]
        for cluster in found.clusters
        for suggestion in cluster.suggestions
    )
    empty = "No tag fits one cluster better than the others. Tag a few images with the terms that you use."
    session.output.result(found, table(["cluster", "score", "tag", "facet"], rows, empty=empty))
