"""Finding the images that a row speaks of. A name that could mean several is never guessed at."""

from collections import defaultdict
from functools import cache, cached_property
from itertools import product, takewhile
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


class _Namesakes:
    """An archive may have a `front.tif` in each of 20,000 folders, so a row must not look through them all."""

    def __init__(self, pictures: list[StoredPicture]) -> None:
        self.pictures = pictures

    def likeliest(self, sha256: str | None, folders: tuple[str, ...]) -> list[StoredPicture]:
        """Those with these bytes if there are any, and of them those whose paths end most like this one."""
        if len(self.pictures) < 2:
            return self.pictures
        sha256 = sha256 if (sha256, ()) in self._index else None
        ends = ((sha256, folders[start:]) for start in range(len(folders) + 1))
        return next(self._index[end] for end in ends if end in self._index)

    @cached_property
    def ids(self) -> set[int]:
        return {picture.image_id for picture in self.pictures}

    @cached_property
    def _index(self) -> dict[tuple[str | None, tuple[str, ...]], list[StoredPicture]]:
        index = defaultdict(list)
        for picture in self.pictures:
            folders = tuple(folder.casefold() for folder in folders_of(picture.source))
            for sha256, start in product({None, picture.sha256}, range(len(folders) + 1)):
                index[sha256, folders[start:]].append(picture)
        return index


class Matcher:
    def __init__(self, view: View, *, by_object: bool) -> None:
        """With `by_object`, a row speaks of every image of its object."""
        self._by_id = {picture.image_id: picture for picture in images.current_pictures(view)}
        self._by_external_id = {one.external_id: one for one in self._by_id.values() if one.external_id}
        self._by_source = {one.source: one for one in self._by_id.values() if one.source}
        self._called = cache(self._namesakes)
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
            namesakes = self._called(base_name(said["filename"])).ids if "filename" in said else ()
            if namesakes and picture.image_id not in namesakes:
                raise InvalidInput(
                    f"its external id belongs to {picture.filename}, but it names {said['filename']}"
                )
            return picture
        return self._by_source.get(said.get("url") or said.get("source", ""))

    def _named(self, said: dict[str, str]) -> StoredPicture | None:
        if "filename" in said:
            namesakes = self._called(base_name(said["filename"]), unfetched="url" in said)
        else:
            # Files are often named after the museum's number.
            stem = said.get("external_id", "").casefold()
            namesakes = _Namesakes(self._stems.get(stem, []) if "url" not in said else [])
        found = namesakes.likeliest(said.get("sha256"), written_folders(said))
        if len(found) > 1:
            places = (
                "/".join([*folders_of(one.source)[-2:], one.filename]) for one in found[:_NAMESAKES_NAMED]
            )
            raise InvalidInput(
                f"'{said.get('filename') or said['external_id']}' could mean {len(found)} images "
                f"({', '.join(places)}); write its folder and extension, or join by external id"
            )
        return found[0] if found else None

    def _namesakes(self, name: str, *, unfetched: bool = False) -> _Namesakes:
        alike = self._names.get(name.casefold()) or self._stems.get(name.casefold(), [])
        alike = [one for one in alike if one.filename == name] or alike
        return _Namesakes([one for one in alike if not (unfetched and (one.source or "").startswith("http"))])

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
