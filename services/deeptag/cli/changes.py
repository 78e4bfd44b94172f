import click

from deeptag.cli.output import table
from deeptag.cli.session import Session, with_session
from deeptag.core.connections import Change


@click.command()
@click.argument("collection")
@click.option("--cursor", help="The cursor that an earlier call printed. Default: the start.")
@with_session
def changes(session: Session, collection: str, cursor: str | None) -> None:
    """List the images of COLLECTION that were added, changed or deleted, and the cursor to go on from."""
    latest: dict[int, Change] = {}
    for page in session.client.changes(collection, cursor):
        latest |= {change.image_id: change for change in page.items}
        cursor = page.resume_cursor
    items = list(latest.values())
    rows = ([change.kind, change.image_id, change.image and change.image.filename] for change in items)
    lines = table(["change", "image", "filename"], rows, empty="No changes.")
    session.output.result(
        {"items": items, "resume_cursor": cursor}, [*lines, f"Go on with --cursor {cursor}"]
    )
