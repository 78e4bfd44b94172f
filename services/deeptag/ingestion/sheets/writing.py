"""Giving images what their rows say. An empty cell changes nothing, and nothing is taken away."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from deeptag.core.box import Box
from deeptag.core.errors import Conflict, InvalidInput, TooLarge
from deeptag.core.images import Image, ImageChange
from deeptag.core.regions import NewRegion
from deeptag.core.sheet_imports import SheetResult
from deeptag.core.tags import TagSpec
from deeptag.ingestion.sheets.boxes import box_on
from deeptag.ingestion.sheets.entries import Entry
from deeptag.jobs.running import RunningJob
from deeptag.storage import image_edits, images, regions, tags
from deeptag.storage.catalogue import Edit
from deeptag.storage.image_edits import Description
from deeptag.storage.statements import batches

# Few enough that other writers soon get their turn.
_IMAGES_A_COMMIT = 1000

_Sound = list[tuple[Entry, Box | None]]


class _Rehearsed(Exception):
    pass


class SheetWriter:
    def __init__(self, job: RunningJob, result: SheetResult) -> None:
        self._job = job
        self._result = result
        self._tags: list[tuple[int, TagSpec]] = []
        self._claims: dict[str, int] = {}
        """The image that each external id was given to."""

    def write(self, entries: Mapping[int, list[Entry]]) -> None:
        for batch in batches(entries, _IMAGES_A_COMMIT):
            with self._edit() as edit:
                self._write_batch(edit, {image_id: entries[image_id] for image_id in batch})
            self._job.advance(len(batch))
        # In one change, so that one step undoes them.
        with self._edit() as edit:
            present = set(images.matching_ids(edit, None))
            self._result.tags_added = tags.give(edit, [given for given in self._tags if given[0] in present])
            if self._result.tags_added and not self._result.dry_run:
                self._result.change = edit.change

    @contextmanager
    def _edit(self) -> Iterator[Edit]:
        """A dry run does all the same and takes it back, so that it meets the same errors."""
        with suppress(_Rehearsed), self._job.edit() as edit:
            yield edit
            if self._result.dry_run:
                raise _Rehearsed

    def _write_batch(self, edit: Edit, entries: Mapping[int, list[Entry]]) -> None:
        stored = images.by_ids(edit, entries)
        named = {entry.single.get("external_id", "") for rows in entries.values() for entry in rows}
        self._claims |= image_edits.holders_of(edit, named)
        described, joined = {}, {}
        for image_id, rows in entries.items():
            sound = self._sound(stored.get(image_id), rows)
            try:
                if sound and (new := _described(stored[image_id], [entry for entry, _ in sound])):
                    described[image_id] = new
                joined[image_id] = sound
            except InvalidInput as error:
                for entry, _ in sound:
                    self._result.fail(entry.row, error)
        image_edits.describe_all(edit, described, stored)
        updated = set(described)
        for image_id, sound in joined.items():
            self._result.images += bool(sound)
            if any(entry.restricts for entry, _ in sound) and not stored[image_id].restricted:
                image_edits.update(edit, image_id, ImageChange(restricted=True))
                updated.add(image_id)
            for entry, box in sound:
                self._draw_and_tag(edit, image_id, entry, box)
        self._result.updated += len(updated)

    def _sound(self, image: Image | None, rows: list[Entry]) -> _Sound:
        sound: _Sound = []
        own_id = image.external_id if image else None
        for entry in rows:
            try:
                if image is None:
                    raise Conflict("its image was deleted meanwhile")
                box = box_on(image, entry.single)
                own_id = self._claimed(image, own_id, entry.single.get("external_id"))
                sound.append((entry, box))
            except (Conflict, InvalidInput) as error:
                self._result.fail(entry.row, error)
        return sound

    def _claimed(self, image: Image, own_id: str | None, given: str | None) -> str | None:
        if given and own_id not in (None, given):
            raise Conflict(f"{image.filename} has another external id, '{own_id}'")
        if given and self._claims.setdefault(given, image.id) != image.id:
            raise Conflict(
                f"another image has the external id '{given}'; if it names an object, map it as one"
            )
        return given or own_id

    def _draw_and_tag(self, edit: Edit, image_id: int, entry: Entry, box: Box | None) -> None:
        self._tags += [(image_id, tag) for tag in entry.tags]
        if box:
            try:
                regions.add(edit, image_id, NewRegion.model_construct(box=box, tags=entry.tags))
                self._result.boxes += 1
            except TooLarge as error:
                self._result.fail(entry.row, error)


def _described(image: Image, rows: Sequence[Entry]) -> Description | None:
    """None if the image is already so. Where its rows differ on a key, it gets a list of their values."""
    values: dict[str, dict[str, Any]] = {}
    for entry in rows:
        for key, value in entry.metadata.items():
            values.setdefault(key, {})[repr(value)] = value
    patch = {
        key: next(iter(all_.values())) if len(all_) == 1 else list(all_.values())
        for key, all_ in values.items()
    }
    external_id = next(filter(None, (entry.single.get("external_id") for entry in rows)), image.external_id)
    objects = sorted({*image.objects, *(name for entry in rows for name in entry.objects)})
    new = Description(external_id, image_edits.merged_metadata(image, patch), objects)
    return None if new == Description(image.external_id, image.metadata, image.objects) else new
