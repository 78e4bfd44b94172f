from collections.abc import Iterable, Sequence
from typing import Any

import click

from deeptag.cli.options import with_filter
from deeptag.cli.output import counted, table
from deeptag.cli.session import Session, with_session
from deeptag.core.connections import ClusterOfRun, Publication
from deeptag.core.errors import InvalidInput
from deeptag.core.filters import Filter
from deeptag.core.search import SearchQuery

_id_argument = click.argument("publication_id", metavar="ID", type=int)


@click.group()
def publish() -> None:
    """Publish a selection as a IIIF manifest, at a link that needs no key."""


@publish.command()
@click.argument("collection")
@click.argument("title")
@click.option("--cluster", type=(int, int), metavar="RUN NUMBER", help="A cluster of a run.")
@click.option("--duplicates-of", type=int, metavar="IMAGE", help="The duplicate group of this image.")
@click.option("--like", type=int, metavar="IMAGE", help="The images most like this one.")
@click.option("--text", metavar="PHRASE", help="The images that best fit this description.")
@click.option("-k", default=10, show_default=True, help="Hits of --like or --text.")
@click.option("--id", "image_ids", type=int, multiple=True, help="This image; repeat for several.")
@click.option("--all", "everything", is_flag=True, help="The whole collection.")
@click.option("--show", "metadata", multiple=True, metavar="KEY", help="A metadata key to show.")
@click.option(
    "--rights", metavar="URI", help="Of Creative Commons or RightsStatements.org, for images without any."
)
@click.option("--attribution", help="The credit that a viewer must show.")
@click.option("--originals", is_flag=True, help="Serve JPEG and PNG originals instead of previews.")
@with_session
@with_filter
def create(
    session: Session,
    collection: str,
    title: str,
    cluster: tuple[int, int] | None,
    duplicates_of: int | None,
    like: int | None,
    text: str | None,
    k: int,
    image_ids: tuple[int, ...],
    everything: bool,
    wanted: Filter | None,
    **options: Any,
) -> None:
    """Publish a cluster, a duplicate group, a search, a filter or some images of COLLECTION.

    Anyone who has the link sees the pictures and their tags, while a server runs. Restricted images are never shown.
    """
    search = SearchQuery(image_id=like, text=text, k=k, filter=wanted) if like or text else None
    selection = {
        "cluster": cluster and ClusterOfRun(run_id=cluster[0], number=cluster[1]),
        "duplicates_of": duplicates_of,
        "search": search,
        "filter": None if search else wanted or (Filter() if everything else None),
        "image_ids": image_ids or None,
    }
    if sum(part is not None for part in selection.values()) != 1:
        raise InvalidInput("give one of --cluster, --duplicates-of, --like, --text, --id, --all and a filter")
    made = session.client.publish(collection, title, **selection, **options)
    session.output.note(f"Published {counted(made.image_count, 'image')} as publication {made.id}.")
    session.output.result(made, [made.url])


@publish.command("list")
@click.argument("collection")
@with_session
def list_publications(session: Session, collection: str) -> None:
    """List the publications of COLLECTION."""
    items = list(session.client.publications(collection))
    session.output.listing(items, _lines(items))


@publish.command()
@click.argument("collection")
@_id_argument
@with_session
def resume(session: Session, collection: str, publication_id: int) -> None:
    """Make a paused publication's link work again."""
    made = session.client.resume_publication(collection, publication_id)
    session.output.result(made, _lines([made]))


@publish.command()
@click.argument("collection")
@_id_argument
@with_session
def withdraw(session: Session, collection: str, publication_id: int) -> None:
    """End a publication. Its link stops working for good."""
    session.client.withdraw_publication(collection, publication_id)
    session.output.result({"withdrawn": publication_id}, [f"Withdrew publication {publication_id}."])


def _lines(items: Sequence[Publication]) -> Iterable[str]:
    rows = ([item.id, item.title, item.image_count, item.url, item.paused] for item in items)
    return table(["id", "title", "images", "link", "paused"], rows, empty="Nothing is published.")
