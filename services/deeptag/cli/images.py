from collections.abc import Iterator
from pathlib import Path

import click

from deeptag.cli.options import key_values, with_filter
from deeptag.cli.output import table
from deeptag.cli.session import Command, Session, with_session
from deeptag.client.files import replacing
from deeptag.core.errors import InvalidInput
from deeptag.core.filters import Filter
from deeptag.core.images import Image, ImageChange
from deeptag.core.sources import printable
from deeptag.core.tags import TagSpec


@click.command()
@click.argument("collection")
@with_session
@with_filter
def images(session: Session, collection: str, wanted: Filter | None) -> None:
    """List the images of COLLECTION."""
    items = list(session.client.images(collection, wanted))
    rows = ([item.id, item.filename, _size(item), ", ".join(tag.path for tag in item.tags)] for item in items)
    session.output.listing(items, table(["id", "filename", "size", "tags"], rows, empty="No images."))


@click.command()
@click.argument("collection")
@with_session
def tags(session: Session, collection: str) -> None:
    """List the tags of COLLECTION, with their numbers of images."""
    items = sorted(session.client.tags(collection), key=lambda tag: (tag.facet or "", tag.path.casefold()))
    rows = ([tag.facet, tag.path, tag.image_count] for tag in items)
    session.output.listing(items, table(["facet", "tag", "images"], rows, empty="No tags."))


@click.group()
def image() -> None:
    """Show, update, fetch or delete one image."""


def _one_image(command: Command) -> Command:
    return click.argument("collection")(click.argument("image_id", metavar="ID", type=int)(command))


@image.command()
@_one_image
@with_session
def show(session: Session, collection: str, image_id: int) -> None:
    """Show an image's record."""
    found = session.client.image(collection, image_id)
    session.output.result(found, _described(found))


@image.command()
@_one_image
@click.option("--add-tag", "add_tags", multiple=True, metavar="PATH", help="Such as 'Architecture|Stupa'.")
@click.option("--remove-tag", "remove_tags", multiple=True, metavar="PATH", help="By its whole path.")
@click.option("--facet", help="The facet of those tags.")
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Set metadata, as text.")
@click.option("--unset", multiple=True, metavar="KEY", help="Remove metadata.")
@click.option("--object", "objects", multiple=True, help="Replace the objects that it shows; '' for none.")
@click.option(
    "--restricted/--not-restricted",
    default=None,
    help="Hide it from keys that do not see restricted images, or stop that.",
)
@with_session
def update(
    session: Session,
    collection: str,
    image_id: int,
    add_tags: tuple[str, ...],
    remove_tags: tuple[str, ...],
    facet: str | None,
    settings: tuple[str, ...],
    unset: tuple[str, ...],
    objects: tuple[str, ...],
    restricted: bool | None,
) -> None:
    """Change an image's tags, metadata, objects or restriction."""
    change = ImageChange(
        add_tags=[TagSpec(path=path, facet=facet) for path in add_tags],
        remove_tags=[TagSpec(path=path, facet=facet) for path in remove_tags],
        metadata={**dict.fromkeys(unset), **dict(key_values(settings, "--set"))} or None,
        objects=[name for name in objects if name] if objects else None,
        restricted=restricted,
    )
    updated = session.client.update_image(collection, image_id, change)
    session.output.result(updated, _described(updated))


@image.command()
@_one_image
@click.argument("target", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--thumbnail", type=int, metavar="PIXELS", help="Save a JPEG this large instead of the original."
)
@with_session
def fetch(session: Session, collection: str, image_id: int, target: Path, thumbnail: int | None) -> None:
    """Save an image's original as TARGET, which must be a new file."""
    if target.exists():
        raise InvalidInput(f"{target} already exists")
    if thumbnail:
        with replacing(target) as file:
            file.write(session.client.thumbnail(collection, image_id, thumbnail))
    else:
        session.client.download_original(collection, image_id, target)
    session.output.result({"id": image_id, "target": printable(target)}, [f"Saved {printable(target)}."])


@image.command()
@_one_image
@with_session
def delete(session: Session, collection: str, image_id: int) -> None:
    """Delete an image's record. An imported file stays where it is."""
    session.client.delete_image(collection, image_id)
    session.output.result({"deleted": image_id}, [f"Deleted image {image_id}."])


def _size(item: Image) -> str:
    return f"{item.width} x {item.height}" if item.width else "vector only"


def _described(item: Image) -> Iterator[str]:
    yield f"{item.filename} (id {item.id}, version {item.version}, {_size(item)}{', restricted' * item.restricted})"
    facts = [("source", item.source), ("external id", item.external_id), ("sha256", item.sha256)]
    facts += [("tag", f"{tag.path} ({tag.facet})" if tag.facet else tag.path) for tag in item.tags]
    facts += [("object", name) for name in item.objects]
    yield from (f"  {name}: {value}" for name, value in (*facts, *item.metadata.items()) if value is not None)
