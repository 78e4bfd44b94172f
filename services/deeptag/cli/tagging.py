import shlex

import click

from deeptag.cli.options import parse_box, with_filter
from deeptag.cli.output import counted, table
from deeptag.cli.session import Session, with_session
from deeptag.core.box import Box
from deeptag.core.errors import InvalidInput
from deeptag.core.filters import Filter
from deeptag.core.tagging import Retagged
from deeptag.core.tags import TagSpec

facet_option = click.option("--facet", help="The facet of the tags.")


def report_retagging(session: Session, collection: str, done: Retagged) -> None:
    undo = (
        f" To undo that: deeptag retag {shlex.quote(collection)} --undo {done.change}" if done.change else ""
    )
    session.output.result(done, [f"Made {counted(done.edited, 'tag edit')}.{undo}"])


@click.command()
@click.argument("collection")
@click.option(
    "--add", multiple=True, metavar="PATH", help="Such as 'Architecture|Stupa'; repeat for several."
)
@click.option("--remove", multiple=True, metavar="PATH", help="A tag to take off, by its whole path.")
@facet_option
@click.option("--all", "everything", is_flag=True, help="Every image, instead of a filter.")
@click.option(
    "--undo", type=int, metavar="CHANGE", help="Instead, reverse the tag edits of an earlier change."
)
@with_session
@with_filter
def retag(
    session: Session,
    collection: str,
    wanted: Filter | None,
    add: tuple[str, ...],
    remove: tuple[str, ...],
    facet: str | None,
    everything: bool,
    undo: int | None,
) -> None:
    """Add and remove tags on the images that a filter selects, in one step that can be undone."""
    if undo is not None:
        if add or remove or wanted or everything:
            raise InvalidInput("--undo reverses a whole change, and goes with no other option")
        undone = session.client.undo_tag_edits(collection, undo)
        return session.output.result(undone, [f"Undid {counted(undone.undone, 'tag edit')}."])
    if everything == (wanted is not None):
        raise InvalidInput("select the images with a filter such as --tag, or else with --all")
    added, removed = ([TagSpec(path=path, facet=facet) for path in paths] for paths in (add, remove))
    return report_retagging(
        session, collection, session.client.retag(collection, wanted or Filter(), add=added, remove=removed)
    )


@click.command()
@click.argument("collection")
@click.argument("image_id", metavar="ID", type=int)
@click.option(
    "--draw", metavar="X,Y,W,H", callback=parse_box, help="Add this box, in pixels of the upright image."
)
@click.option("--tag", "paths", multiple=True, metavar="PATH", help="A tag for the box that is drawn.")
@facet_option
@click.option("--delete", multiple=True, type=int, metavar="BOX", help="Delete the box with this number.")
@with_session
def boxes(
    session: Session,
    collection: str,
    image_id: int,
    draw: Box | None,
    paths: tuple[str, ...],
    facet: str | None,
    delete: tuple[int, ...],
) -> None:
    """List the boxes on an image, after drawing or deleting any."""
    if paths and not draw:
        raise InvalidInput("--tag goes with --draw; draw the same box again to add a tag to it")
    if draw:
        session.client.add_region(
            collection, image_id, draw, [TagSpec(path=path, facet=facet) for path in paths]
        )
    for region_id in delete:
        session.client.delete_region(collection, image_id, region_id)
    items = list(session.client.regions(collection, image_id))
    rows = ([one.id, *vars(one.box).values(), ", ".join(tag.path for tag in one.tags)] for one in items)
    session.output.listing(
        items, table(["box", "x", "y", "width", "height", "tags"], rows, empty="No boxes.")
    )
