from collections.abc import Iterable, Sequence
from typing import Any, get_args

import click

from deeptag.cli.options import precision_option
from deeptag.cli.output import counted, table
from deeptag.cli.session import Session, with_session
from deeptag.core.collections import Collection, CollectionChange, DuplicatePolicy

_policy_option = click.option(
    "--duplicate-policy",
    type=click.Choice(get_args(DuplicatePolicy)),
    help="What happens to a new image that duplicates a stored one.",
)


@click.group()
def collections() -> None:
    """List, create, change or delete collections."""


@collections.command("list")
@with_session
def list_collections(session: Session) -> None:
    """List the collections."""
    items = list(session.client.collections())
    session.output.listing(items, _lines(items))


@collections.command()
@click.argument("name")
@click.option(
    "--model", "models", multiple=True, help="A backbone; repeat for several. Default: dinov2-small."
)
@precision_option
@_policy_option
@with_session
def create(session: Session, name: str, models: tuple[str, ...], **options: Any) -> None:
    """Create an empty collection."""
    made = session.client.create_collection(name, models or None, **options)
    session.output.result(made, _lines([made]))


@collections.command()
@click.argument("name")
@precision_option
@_policy_option
@with_session
def update(session: Session, name: str, **options: Any) -> None:
    """Change a collection's settings."""
    changed = session.client.update_collection(name, CollectionChange(**options))
    session.output.result(changed, _lines([changed]))


@collections.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask.")
@with_session
def delete(session: Session, name: str, yes: bool) -> None:
    """Delete a collection with its tags and runs. Imported files stay where they are."""
    if not yes:
        size = counted(session.client.collection(name).image_count, "image")
        click.confirm(f"Delete '{name}' and its {size}?", abort=True, err=True)
    session.client.delete_collection(name)
    session.output.result({"deleted": name}, [f"Deleted '{name}'."])


def _lines(items: Sequence[Collection]) -> Iterable[str]:
    rows = (
        [
            item.name,
            item.image_count,
            ", ".join(dict.fromkeys(model.name for model in item.models)),
            item.precision,
            item.duplicate_policy,
        ]
        for item in items
    )
    header = ["collection", "images", "models", "precision", "duplicates"]
    return table(header, rows, empty="No collections yet; `deeptag add NAME FOLDER` makes one.")
