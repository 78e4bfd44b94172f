import itertools
from typing import Any, get_args

import click

from deeptag.cli.output import table
from deeptag.cli.session import Session, with_session
from deeptag.core.access import NewKey
from deeptag.core.scope import Role


@click.group()
def keys() -> None:
    """Issue, list or revoke API keys."""


@keys.command()
@click.argument("holder")
@click.option(
    "--role",
    type=click.Choice(get_args(Role)),
    default="read",
    show_default=True,
    help="Each may do what the one before it may.",
)
@click.option(
    "--collection", "collections", multiple=True, help="Limit it to this collection; repeat for several."
)
@click.option("--sees-restricted", is_flag=True, help="Let it see restricted images.")
@with_session
def issue(session: Session, collections: tuple[str, ...], **fields: Any) -> None:
    """Issue a key for HOLDER, a person or a system. It is shown this once."""
    issued = session.client.issue_key(NewKey(collections=list(collections) or None, **fields))
    session.output.result(issued, [issued.key])


@keys.command("list")
@with_session
def list_keys(session: Session) -> None:
    """List the issued keys."""
    items = sorted(session.client.keys(), key=lambda key: key.created_at)
    rows = (
        [
            key.id,
            key.holder,
            key.role,
            ", ".join(key.collections or ["all"]),
            "revoked" if key.revoked_at else "",
        ]
        for key in items
    )
    session.output.listing(
        items, table(["id", "holder", "role", "collections", ""], rows, empty="No keys issued.")
    )


@keys.command()
@click.argument("key_id", metavar="ID")
@with_session
def revoke(session: Session, key_id: str) -> None:
    """Revoke a key, at once and for good."""
    session.client.revoke_key(key_id)
    session.output.result({"revoked": key_id}, [f"Revoked {key_id}."])


@click.command()
@click.option("-n", "count", default=50, show_default=True, type=click.IntRange(1), help="How many entries.")
@with_session
def audit(session: Session, count: int) -> None:
    """Show the latest changes, with who made them."""
    items = list(itertools.islice(session.client.audit(), count))
    rows = (
        [f"{entry.at:%Y-%m-%d %H:%M:%S}", entry.holder, entry.action, len(entry.images) or ""]
        for entry in items
    )
    session.output.listing(items, table(["UTC", "holder", "action", "images"], rows, empty="No changes yet."))
