import click

from deeptag.cli.following import follow
from deeptag.cli.options import with_filter
from deeptag.cli.output import counted
from deeptag.cli.session import Session, with_session
from deeptag.core.filters import Filter
from deeptag.core.maps import MapResult


@click.command("map")
@click.argument("collection")
@click.option("--model", help="A backbone of the collection. Default: its first.")
@with_session
@with_filter
def map(session: Session, collection: str, wanted: Filter | None, model: str | None) -> None:
    """Lay COLLECTION out in two dimensions, for the web app. --json prints where each image lies."""
    made = follow(session, session.client.make_map(collection, model, wanted), MapResult, "Mapping", "steps")
    points = session.client.map(made.map_id)
    session.output.result(
        points, [f"Map {points.id} has {counted(len(points.ids), 'image')}; `deeptag serve` shows it."]
    )
