"""Finding the image that each row of a label table is about."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

import sqlalchemy as sa

from deeptag.core.classification_requests import LabelRow
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import composed
from deeptag.core.sources import UPLOAD_SCHEME
from deeptag.storage.catalogue import View
from deeptag.storage.tables import images

_NAMED_AT_MOST = 3
_FOLDERS = 3


def images_of_rows(view: View, rows: Sequence[LabelRow]) -> tuple[list[tuple[int, LabelRow]], list[str]]:
    """The rows that match an image, and a note on those that do not."""
    finder = _Finder(view)
    matched = [(finder.image_of(row), row) for row in rows]
    found = [(image_id, row) for image_id, row in matched if image_id]
    lost = [str(row.filename or row.external_id or row.image_id) for image_id, row in matched if not image_id]
    such_as = ", ".join(lost[:_NAMED_AT_MOST])
    if not found:
        raise InvalidInput(f"no row of the table names an image of '{view.name}'; it names {such_as}")
    note = f"{len(lost):,} of the table's rows, which name no image here, such as {such_as}"
    return found, [note] if lost else []


class _Finder:
    def __init__(self, view: View) -> None:
        query = sa.select(images.c.id, images.c.filename, images.c.external_id, images.c.source)
        rows = view.connection.execute(query.where(view.visible)).all()
        self._filenames = {row.id: row.filename for row in rows}
        self._external: dict[str, int] = {row.external_id: row.id for row in rows}
        # Each ending of each path, so that a name that thousands of images share is still one look-up.
        self._endings: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for row in rows:
            folders = _parts(unquote(row.source or "").removeprefix(UPLOAD_SCHEME))[:-1]
            for name in {*_parts(row.filename)[-1:], *_parts(PurePosixPath(row.filename).stem)[-1:]}:
                for start in range(max(0, len(folders) - _FOLDERS), len(folders) + 1):
                    self._endings[(*folders[start:], name)].append(row.id)

    def image_of(self, row: LabelRow) -> int | None:
        # An id beside another image's filename is some other system's.
        if row.image_id in self._filenames and row.filename in (None, self._filenames[row.image_id]):
            return row.image_id
        if row.external_id and row.external_id in self._external:
            return self._external[row.external_id]
        parts = _parts(row.filename or "")
        for length in range(1, len(parts) + 1):
            candidates = self._endings.get(parts[-length:], [])
            if len(candidates) == 1:
                return candidates[0]
            if not candidates:
                break
        if parts[-1:] in self._endings and (len(parts) == 1 or candidates):
            raise InvalidInput(
                f"several images are named '{row.filename}'; add their folders to the table's names, or use ids"
            )
        return None


def _parts(path: str) -> tuple[str, ...]:
    return tuple(
        part
        for part in " ".join(composed(path).casefold().split()).replace("\\", "/").split("/")
        if part not in ("", ".")
    )
