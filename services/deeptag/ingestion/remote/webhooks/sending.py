"""Sending the messages that are due, signed as Standard Webhooks describes."""

import base64
import hmac
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from pydantic_core import to_json

from deeptag.core.errors import NotFound
from deeptag.core.settings import Settings
from deeptag.ingestion.remote.addresses import FetchFailed
from deeptag.ingestion.remote.fetcher import Fetcher, Refused
from deeptag.ingestion.remote.patience import TryLater
from deeptag.storage import images, standing
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.standing import Row
from deeptag.storage.statements import now
from deeptag.storage.tables.connections import deliveries, webhooks
from deeptag.storage.webhooks import SECRET_PREFIX, listener

_HOUR = 3600
_PAUSES = (2, 10, 60, 300, 1800, 2 * _HOUR, 5 * _HOUR, 10 * _HOUR, 24 * _HOUR, 24 * _HOUR)
_ANSWER_SECONDS = 15
# An attempt whose process died is made again after this.
_LEASE = timedelta(seconds=4 * _ANSWER_SECONDS)
_RECEIVERS_AT_ONCE = 8
_TURN_SECONDS = 5
_GONE = 410


def signed(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256"))
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{signature.decode()}",
    }


class Sender:
    def __init__(self, settings: Settings, catalogue: Catalogue) -> None:
        self._settings = settings
        self._catalogue = catalogue

    def send_due(self) -> None:
        waited_for = sa.select(deliveries.c.webhook_id).where(deliveries.c.next_attempt_at <= now())
        with self._catalogue.database.read() as connection:
            hooks = connection.execute(standing.active(webhooks).where(webhooks.c.id.in_(waited_for))).all()
        with ThreadPoolExecutor(_RECEIVERS_AT_ONCE, "webhook") as threads:
            list(threads.map(self._serve, hooks))

    def _serve(self, hook: Row) -> None:
        """A turn is short and ends at a failure, so that a slow receiver holds up no other for long."""
        turn_ends = time.monotonic() + _TURN_SECONDS
        with Fetcher(self._settings, seconds=_ANSWER_SECONDS) as fetcher, suppress(NotFound):
            while time.monotonic() < turn_ends and (message := self._claim(hook)):
                if not self._attempt(fetcher, hook, message):
                    return

    def _claim(self, hook: Row) -> Row | None:
        """Of replicas that claim one message, the second finds that it is no longer due."""
        due = (deliveries.c.webhook_id == hook.id) & (deliveries.c.next_attempt_at <= now())
        with self._catalogue.database.write() as connection:
            first = connection.scalar(sa.select(sa.func.min(deliveries.c.id)).where(due))
            claim = deliveries.update().where(deliveries.c.id == first, due)
            claim = claim.values(attempts=deliveries.c.attempts + 1, next_attempt_at=now() + _LEASE)
            return connection.execute(claim.returning(deliveries)).first()

    def _attempt(self, fetcher: Fetcher, hook: Row, message: Row) -> bool:
        if (data := self._still_true(hook, message.data)) is None:
            self._record(message, status="withdrawn")
            return True
        body = to_json({"type": message.event, "timestamp": message.happened_at, "data": data})
        headers = signed(hook.secret, message.message_id, body) | {"Content-Type": "application/json"}
        try:
            fetcher.post(hook.url, body, headers)
        except FetchFailed as error:
            self._failed(hook, message, error)
            return False
        self._record(message, status="delivered", error=None)
        return True

    def _still_true(self, hook: Row, data: dict[str, Any]) -> dict[str, Any] | None:
        """An image that was restricted while its message waited is not named."""
        pairs = data.get("pairs", [])
        with self._catalogue.view(listener(hook.include_restricted), hook.collection_id) as view:
            visible = images.pictures_by_id(view, {pair[side]["id"] for pair in pairs for side in "ab"})
        kept = [pair for pair in pairs if pair["a"]["id"] in visible and pair["b"]["id"] in visible]
        if pairs and not kept:
            return None
        return {"collection": view.name} | data | ({"pairs": kept} if kept else {})

    def _failed(self, hook: Row, message: Row, error: FetchFailed) -> None:
        gone = isinstance(error, Refused) and error.status == _GONE
        if gone:
            with self._catalogue.database.write() as connection:
                stop = webhooks.update().where(webhooks.c.id == hook.id)
                connection.execute(stop.values(stopped="its receiver answered 410 Gone"))
        if gone or message.attempts > len(_PAUSES):
            return self._record(message, status="failed", error=str(error))
        asked = min(error.seconds or 0, _PAUSES[-1]) if isinstance(error, TryLater) else 0
        pause = timedelta(seconds=max(_PAUSES[message.attempts - 1], asked))
        return self._record(message, error=str(error), next_attempt_at=now() + pause)

    def _record(self, message: Row, **values: Any) -> None:
        with self._catalogue.database.write() as connection:
            this = deliveries.update().where(deliveries.c.id == message.id)
            connection.execute(this.values({"next_attempt_at": None} | values))
