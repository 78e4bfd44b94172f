"""Finding the images that a row speaks of. A name that could mean several is never guessed at."""

from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from pathlib import PurePosixPath

import sqlalchemy as sa

from deeptag.core.errors import InvalidInput
from deeptag.core.sources import base_name, folders_of
from deeptag.imaging.formats import IMAGE_SUFFIXES
from deeptag.ingestion.sheets.entries import Entry
from deeptag.storage import images, tables
from deeptag.storage.catalogue import View
from deeptag.storage.images import StoredPicture

_NAMESAKES_NAMED = 5

_Index = dict[str, list[StoredPicture]]


class Matcher:
    def __init__(self, view: View, *, by_object: bool) -> None:
        """With `by_object`, a row speaks of every image of its object."""
        self._by_id = {picture.image_id: picture for picture in images.current_pictures(view)}
        self._by_external_id = {one.external_id: one for one in self._by_id.values() if one.external_id}
        self._by_source = {one.source: one for one in self._by_id.values() if one.source}
        self._by_object: _Index | None = None
        if by_object:
            self._by_object = defaultdict(list)
            shown = sa.select(tables.image_objects).join(tables.images).where(view.visible)
            for image_id, name in view.connection.execute(shown):
                self._by_object[name].append(self._by_id[image_id])

    def find(self, entry: Entry) -> list[StoredPicture]:
        """Empty only if the row gives a URL that has not been fetched."""
        if self._by_object is not None and entry.objects:
            return self._of_objects(entry.objects, self._by_object)
        said = entry.single
        if picture := self._identified(said) or self._named(said):
            if said.get("external_id", picture.external_id) != picture.external_id and picture.external_id:
                raise InvalidInput(f"{picture.filename} has another external id, '{picture.external_id}'")
            return [picture]
        if "url" in said:
            return []
        asked = [
            f"the {kind.replace('_', ' ')} '{said[kind]}'"
            for kind in ("external_id", "filename")
            if kind in said
        ]
        asked += [f"the id {said['id']}"] if "id" in said and not asked else []
        raise InvalidInput(f"no image has {' or '.join(asked)}" if asked else "it names no image")

    def _identified(self, said: dict[str, str]) -> StoredPicture | None:
        number = said.get("id", "")
        picture = self._by_id.get(int(number)) if number.isdecimal() and len(number) < 19 else None
        # The table may have been exported from another deployment, whose ids mean nothing here.
        if picture and all(
            said.get(name) in (None, getattr(picture, name)) for name in ("filename", "sha256")
        ):
            return picture
        if picture := self._by_external_id.get(said.get("external_id", "")):
            namesakes = self._called(said.get("filename", ""))
            if namesakes and picture not in namesakes:
                raise InvalidInput(
                    f"its external id belongs to {picture.filename}, but it names {said['filename']}"
                )
            return picture
        return self._by_source.get(said.get("url") or said.get("source", ""))

    def _named(self, said: dict[str, str]) -> StoredPicture | None:
        if "filename" in said:
            found = self._called(said["filename"])
        else:
            # Files are often named after the museum's number.
            found = self._stems.get(said.get("external_id", "").casefold(), []) if "url" not in said else []
        if "url" in said:
            found = [one for one in found if not (one.source or "").startswith("http")]
        if len(found) > 1 and "sha256" in said:
            found = [one for one in found if one.sha256 == said["sha256"]] or found
        if len(found) > 1 and (folders := written_folders(said)):
            nearest = max(shared_folders(one, folders) for one in found)
            found = [one for one in found if shared_folders(one, folders) == nearest]
        if len(found) > 1:
            places = (
                "/".join([*folders_of(one.source)[-2:], one.filename]) for one in found[:_NAMESAKES_NAMED]
            )
            raise InvalidInput(
                f"'{said.get('filename') or said['external_id']}' could mean {len(found)} images "
                f"({', '.join(places)}); write its folder and extension, or join by external id"
            )
        return found[0] if found else None

    def _called(self, path: str) -> list[StoredPicture]:
        name = base_name(path)
        alike = self._names.get(name.casefold()) or self._stems.get(name.casefold(), []) if path else []
        return [one for one in alike if one.filename == name] or alike

    def _of_objects(self, objects: list[str], shown: _Index) -> list[StoredPicture]:
        found: dict[int, StoredPicture] = {}
        for name in objects:
            own = [self._by_external_id[name]] if name in self._by_external_id else []
            found |= {
                one.image_id: one
                for one in [*own, *shown.get(name, ()), *self._stems.get(name.casefold(), ())]
            }
        if not found:
            raise InvalidInput(f"no image shows the object '{objects[0]}', or has that external id or name")
        return list(found.values())

    @cached_property
    def _names(self) -> _Index:
        index: _Index = defaultdict(list)
        for picture in self._by_id.values():
            index[picture.filename.casefold()].append(picture)
        return index

    @cached_property
    def _stems(self) -> _Index:
        index: _Index = defaultdict(list)
        for name, pictures in self._names.items():
            if (suffix := PurePosixPath(name).suffix) in IMAGE_SUFFIXES:
                index[name.removesuffix(suffix)] += pictures
        return index


def written_folders(said: dict[str, str]) -> tuple[str, ...]:
    parts = said.get("filename", "").casefold().replace("\\", "/").split("/")[:-1]
    return tuple(part for part in parts if part not in ("", ".", ".."))


def shared_folders(picture: StoredPicture, folders: tuple[str, ...]) -> int:
    """How many folders, from the file upward, its path has in common with a written one."""
    pairs = zip(reversed(folders), reversed(folders_of(picture.source)), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1].casefold(), pairs))
