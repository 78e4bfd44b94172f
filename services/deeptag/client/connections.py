from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from deeptag.client.calls import Calls, Tags, in_collection
from deeptag.client.connection import FilePath
from deeptag.core import limits
from deeptag.core.connections import Changes, Delivery, IssuedWebhook, Publication, Rescan, Webhook
from deeptag.core.fetching import UrlEntry
from deeptag.core.jobs import Job


class ConnectionCalls(Calls):
    """`options` are the other fields of each route's request."""

    # Importing from the web

    def import_urls(
        self,
        collection: str,
        urls: Sequence[str | UrlEntry | Mapping[str, Any]],
        *,
        tags: Tags = (),
        again: bool = False,
    ) -> Job:
        body = {"urls": urls, "tags": tags, "again": again}
        return self._connection.call(Job, "POST", in_collection(collection, "imports", "urls"), body)

    def import_iiif(self, collection: str, url: str, **options: Any) -> Job:
        return self._connection.call(
            Job, "POST", in_collection(collection, "imports", "iiif"), {"url": url, **options}
        )

    def import_iiif_file(self, collection: str, file: FilePath, **options: Any) -> Job:
        path = in_collection(collection, "imports", "iiif", "upload")
        return self._connection.send_files(Job, path, "file", [file], **options)

    def import_commons(self, collection: str, category: str, **options: Any) -> Job:
        body = {"category": category, **options}
        return self._connection.call(Job, "POST", in_collection(collection, "imports", "commons"), body)

    # Publications

    def publish(self, collection: str, title: str, **options: Any) -> Publication:
        """Give one of `cluster`, `duplicates_of`, `search`, `filter` and `image_ids`."""
        body = {"title": title, **options}
        return self._connection.call(Publication, "POST", in_collection(collection, "publications"), body)

    def publications(self, collection: str) -> Iterator[Publication]:
        return self._connection.pages(Publication, in_collection(collection, "publications"))

    def resume_publication(self, collection: str, publication_id: int) -> Publication:
        path = in_collection(collection, "publications", publication_id, "resume")
        return self._connection.call(Publication, "POST", path)

    def withdraw_publication(self, collection: str, publication_id: int) -> None:
        self._connection.send("DELETE", in_collection(collection, "publications", publication_id))

    # Staying in step

    def changes(
        self, collection: str, cursor: str | None = None, *, limit: int = limits.PAGE_SIZE
    ) -> Iterator[Changes]:
        """Pages, up to the present. Store each one's `resume_cursor` once its items are applied."""
        while True:
            page = self._connection.call(
                Changes, "GET", in_collection(collection, "changes"), cursor=cursor, limit=limit
            )
            yield page
            if (cursor := page.next_cursor) is None:
                return

    def add_webhook(self, collection: str, url: str, **options: Any) -> IssuedWebhook:
        body = {"url": url, **options}
        return self._connection.call(IssuedWebhook, "POST", in_collection(collection, "webhooks"), body)

    def webhooks(self, collection: str) -> Iterator[Webhook]:
        return self._connection.pages(Webhook, in_collection(collection, "webhooks"))

    def deliveries(self, collection: str, webhook_id: int) -> Iterator[Delivery]:
        return self._connection.pages(
            Delivery, in_collection(collection, "webhooks", webhook_id, "deliveries")
        )

    def ping_webhook(self, collection: str, webhook_id: int) -> Delivery:
        return self._connection.call(
            Delivery, "POST", in_collection(collection, "webhooks", webhook_id, "pings")
        )

    def resume_webhook(self, collection: str, webhook_id: int) -> Webhook:
        return self._connection.call(
            Webhook, "POST", in_collection(collection, "webhooks", webhook_id, "resume")
        )

    def delete_webhook(self, collection: str, webhook_id: int) -> None:
        self._connection.send("DELETE", in_collection(collection, "webhooks", webhook_id))

    def schedule_rescan(
        self, collection: str, paths: Sequence[FilePath], every_seconds: int, **options: Any
    ) -> Rescan:
        body = {"paths": list(map(str, paths)), "every_seconds": every_seconds, **options}
        return self._connection.call(Rescan, "POST", in_collection(collection, "rescans"), body)

    def rescans(self, collection: str) -> Iterator[Rescan]:
        return self._connection.pages(Rescan, in_collection(collection, "rescans"))

    def resume_rescan(self, collection: str, rescan_id: int) -> Rescan:
        return self._connection.call(
            Rescan, "POST", in_collection(collection, "rescans", rescan_id, "resume")
        )

    def delete_rescan(self, collection: str, rescan_id: int) -> None:
        self._connection.send("DELETE", in_collection(collection, "rescans", rescan_id))
