"""Tags as keywords: in sidecars, or in copies of the masters. No source file is opened for writing."""

import os
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import sqlalchemy as sa

from deeptag.core.archives import Entry, safe_name, zip_chunks
from deeptag.core.errors import MissingBytes
from deeptag.core.keywords import MANIFEST, SIDECAR_SUFFIX, SidecarNames
from deeptag.core.sources import FILE_SCHEME, folders_of, path_from
from deeptag.core.spreadsheets import Cell, csv_chunks
from deeptag.imaging.formats import RAW
from deeptag.imaging.keywords import xmp
from deeptag.imaging.keywords.blocks import Damaged, Splice
from deeptag.imaging.keywords.reading import sidecar_bytes, sidecars_beside
from deeptag.imaging.keywords.writing import copy_of, splices_for
from deeptag.ingestion.exports.tables import Selection
from deeptag.storage import filtering, images, masters, tables
from deeptag.storage.blobs import BlobStore
from deeptag.storage.images import StoredPicture

_COLUMNS = ("id", "filename", "external_id", "keywords", "copy", "sidecar", "note")
_STEM_BYTES = 200


@dataclass(frozen=True)
class KeywordExport:
    blobs: BlobStore
    selection: Selection
    copies: bool
    names: SidecarNames

    def chunks(self) -> Iterator[bytes]:
        return zip_chunks(self._entries())

    def _entries(self) -> Iterator[Entry]:
        with self.selection.view() as view:
            selected = [filtering.matching(view, self.selection.wanted)]
            places = _places(images.current_pictures(view, *selected))
            # An image that never had a tag needs no sidecar, but one that has lost its last does.
            selected += (
                [] if self.copies else [sa.exists().where(tables.tag_edits.c.image_id == tables.images.c.id)]
            )
            pictures = {picture.image_id: picture for picture in images.current_pictures(view, *selected)}
        sidecars = _sidecar_places(places, self.names)
        manifest: list[Sequence[Cell]] = []
        for image in (
            image for image in self.selection.images() if image.id in pictures and image.id in places
        ):
            picture, paths = pictures[image.id], list(dict.fromkeys(tag.path for tag in image.tags))
            copy, note = (
                (yield from self._copy(picture, paths, places[image.id])) if self.copies else (None, None)
            )
            sidecar = None if copy and not note else sidecars[image.id]
            if sidecar:
                yield sidecar, [_sidecar(picture, paths)]
            manifest.append([image.id, image.filename, image.external_id, len(paths), copy, sidecar, note])
        yield MANIFEST, csv_chunks(_COLUMNS, manifest)

    def _copy(
        self, picture: StoredPicture, paths: list[str], place: str
    ) -> Generator[Entry, None, tuple[str | None, str | None]]:
        """Returns the copy's name, and why the keywords are not in it."""
        with suppress(MissingBytes), masters.original_file(self.blobs, picture) as master:
            if master:
                splices, note = _splices(master, picture, paths)
                yield place, copy_of(master, splices)
                return place, note
        return None, "its master is out of reach, or has changed since it was imported"


def _splices(master: Path, picture: StoredPicture, paths: list[str]) -> tuple[list[Splice], str | None]:
    if picture.media_type == RAW.media_type:
        return [], "a camera's own RAW format is never written into"
    try:
        return splices_for(master, paths), None
    except Damaged as error:
        return [], f"the keywords cannot go into the copy: {error}"


def _sidecar(picture: StoredPicture, paths: list[str]) -> bytes:
    """Made from the master's own sidecar, if there is one, so that it can take that one's place."""
    in_place = (picture.source or "").startswith(FILE_SCHEME)
    for own in sidecars_beside(path_from(picture.source or "")) if in_place else ():
        with suppress(Damaged, OSError):
            # A link could lead to any file on the server.
            if own.is_file() and Path(os.path.realpath(own)) == own:
                return xmp.with_keywords(sidecar_bytes(own), paths)
    return xmp.with_keywords(None, paths)


def _places(pictures: list[StoredPicture]) -> dict[int, str]:
    """In the masters' own folders, below the one that they all share. Namesakes get their ids."""
    folders = {picture.image_id: folders_of(picture.source) for picture in pictures}
    shared = len(os.path.commonprefix([parts for parts in folders.values() if parts]))  # noqa: RUF071
    wanted = {
        picture.image_id: PurePosixPath(
            *map(safe_name, [*folders[picture.image_id][shared:], picture.filename])
        )
        for picture in pictures
    }
    uses = Counter([MANIFEST, *(str(path).casefold() for path in wanted.values())])

    def unique(image_id: int, path: PurePosixPath) -> str:
        stem = path.stem.encode()[:_STEM_BYTES].decode(errors="ignore")
        is_free = uses[str(path).casefold()] == 1 and stem == path.stem
        return str(path if is_free else path.with_name(f"{stem}__{image_id}{path.suffix[:16]}"))

    return {image_id: unique(image_id, path) for image_id, path in wanted.items()}


def _sidecar_places(places: dict[int, str], names: SidecarNames) -> dict[int, str]:
    """`a.tif` and `a.jpg` cannot share `a.xmp`, so both keep their extensions."""
    stems = {image_id: place.removesuffix(PurePosixPath(place).suffix) for image_id, place in places.items()}
    uses = Counter(name.casefold() for image_id in places for name in {stems[image_id], places[image_id]})
    short = {image_id for image_id, stem in stems.items() if names == "a.xmp" and uses[stem.casefold()] == 1}
    return {
        image_id: (stems if image_id in short else places)[image_id] + SIDECAR_SUFFIX for image_id in places
    }
