import itertools
from collections.abc import Iterable, Sequence
from typing import get_args

import click

from deeptag.cli.output import table
from deeptag.cli.session import Command, Session, with_session
from deeptag.core.connections import Event, Webhook


def _of_one(command: Command) -> Command:
    return click.argument("collection")(
        click.argument("webhook_id", metavar="ID", type=int)(with_session(command))
    )


@click.group()
def webhooks() -> None:
    """Tell another system about finished jobs and new duplicates. Messages go out while a server runs."""


@webhooks.command()
@click.argument("collection")
@click.argument("receiver", metavar="RECEIVER_URL")
@click.option("--event", "events", multiple=True, type=click.Choice(get_args(Event)), help="Default: all.")
@click.option("--include-restricted", is_flag=True, help="Also tell of duplicates among restricted images.")
@with_session
def add(
    session: Session, collection: str, receiver: str, events: tuple[str, ...], include_restricted: bool
) -> None:
    """Post the events of COLLECTION to a URL. Prints the signing secret, which is shown this once."""
    hook = session.client.add_webhook(
        collection, receiver, events=events or None, include_restricted=include_restricted
    )
    session.output.note(f"Added webhook {hook.id}. Keep its secret, which is shown this once.")
    session.output.result(hook, [hook.secret])


@webhooks.command("list")
@click.argument("collection")
@with_session
def list_webhooks(session: Session, collection: str) -> None:
    """List the webhooks of COLLECTION."""
    items = list(session.client.webhooks(collection))
    session.output.listing(items, _lines(items))


@webhooks.command()
@click.option("-n", "count", default=50, show_default=True, type=click.IntRange(1), help="How many messages.")
@_of_one
def deliveries(session: Session, collection: str, webhook_id: int, count: int) -> None:
    """Show a webhook's latest messages, and how each fared."""
    items = list(itertools.islice(session.client.deliveries(collection, webhook_id), count))
    rows = (
        [f"{item.happened_at:%Y-%m-%d %H:%M:%S}", item.event, item.status, item.attempts, item.error]
        for item in items
    )
    lines = table(["UTC", "event", "status", "attempts", ""], rows, empty="No messages yet.")
    session.output.listing(items, lines)


@webhooks.command()
@_of_one
def ping(session: Session, collection: str, webhook_id: int) -> None:
    """Queue a message to try the receiver."""
    queued = session.client.ping_webhook(collection, webhook_id)
    session.output.result(
        queued, [f"Queued {queued.message_id}; `deeptag webhooks deliveries` shows how it fares."]
    )


@webhooks.command()
@_of_one
def resume(session: Session, collection: str, webhook_id: int) -> None:
    """Let a paused webhook tell of what happens from now on."""
    hook = session.client.resume_webhook(collection, webhook_id)
    session.output.result(hook, _lines([hook]))


@webhooks.command()
@_of_one
def delete(session: Session, collection: str, webhook_id: int) -> None:
    """Delete a webhook, and the messages that wait for it."""
    session.client.delete_webhook(collection, webhook_id)
    session.output.result({"deleted": webhook_id}, [f"Deleted webhook {webhook_id}."])


def _lines(items: Sequence[Webhook]) -> Iterable[str]:
    rows = ([item.id, item.url, ", ".join(item.events), item.paused] for item in items)
    return table(["id", "url", "events", "paused"], rows, empty="No webhooks.")
