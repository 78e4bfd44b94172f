from collections.abc import Iterator, Sequence

from deeptag.client.calls import Calls, FilterLike, Tags, in_collection
from deeptag.core.box import Box
from deeptag.core.jobs import Job
from deeptag.core.regions import Region
from deeptag.core.tagging import Action, ImageCount, Queue, Retagged, Status, Suggestion


class TaggingCalls(Calls):
    def count_images(self, collection: str, filter: FilterLike | None = None) -> int:
        return self._connection.call(
            ImageCount, "GET", in_collection(collection, "image-count"), filter=filter
        ).count

    def retag(self, collection: str, filter: FilterLike, *, add: Tags = (), remove: Tags = ()) -> Retagged:
        body = {"filter": filter, "add": add, "remove": remove}
        return self._connection.call(Retagged, "POST", in_collection(collection, "tag-edits"), body)

    def audit_tags(self, collection: str, facet: str | None = None, model: str | None = None) -> Job:
        return self._connection.call(
            Job, "POST", in_collection(collection, "tag-audits"), {"facet": facet, "model": model}
        )

    def queues(self, collection: str) -> Iterator[Queue]:
        return self._connection.pages(Queue, in_collection(collection, "suggestions", "queues"))

    def suggestions(
        self,
        collection: str,
        *,
        status: Status = "open",
        action: Action | None = None,
        source: str | None = None,
    ) -> Iterator[Suggestion]:
        path = in_collection(collection, "suggestions")
        return self._connection.pages(Suggestion, path, status=status, action=action, source=source)

    def decide_suggestions(
        self,
        collection: str,
        *,
        accept: Sequence[int] = (),
        dismiss: Sequence[int] = (),
        reopen: Sequence[int] = (),
    ) -> Retagged:
        body = {"accept": accept, "dismiss": dismiss, "reopen": reopen}
        return self._connection.call(
            Retagged, "POST", in_collection(collection, "suggestions", "decisions"), body
        )

    def regions(self, collection: str, image_id: int, version: int | None = None) -> Iterator[Region]:
        return self._connection.pages(
            Region, in_collection(collection, "images", image_id, "regions"), version=version
        )

    def add_region(self, collection: str, image_id: int, box: Box, tags: Tags = ()) -> Region:
        path = in_collection(collection, "images", image_id, "regions")
        return self._connection.call(Region, "POST", path, {"box": box, "tags": tags})

    def replace_region(
        self, collection: str, image_id: int, region_id: int, box: Box, tags: Tags = ()
    ) -> Region:
        path = in_collection(collection, "images", image_id, "regions", region_id)
        return self._connection.call(Region, "PUT", path, {"box": box, "tags": tags})

    def delete_region(self, collection: str, image_id: int, region_id: int) -> None:
        self._connection.send("DELETE", in_collection(collection, "images", image_id, "regions", region_id))
