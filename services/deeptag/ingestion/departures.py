"""Telling a file that has left its place from one whose drive is unplugged: both are absent."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path

from deeptag.core.sources import BUCKET_SCHEME, path_from
from deeptag.ingestion.import_sources import SourceFile, is_under
from deeptag.storage.placements import Placement


class Departures:
    """Goes by the nearest folder above the absent file that is still there."""

    def __init__(self, roots: Collection[str]) -> None:
        self._roots = roots
        self._remains_of = cache(_remains_of)

    def may_have_gone(self, place: Placement, to: SourceFile) -> bool:
        # A bucket that is out of reach says so.
        if place.source.startswith(BUCKET_SCHEME):
            return True
        try:
            return self._left_its_drive_behind(place, to)
        except OSError:
            return False

    def _left_its_drive_behind(self, place: Placement, to: SourceFile) -> bool:
        folder = path_from(place.source).parent
        remains, status, is_empty = self._remains_of(folder)
        # A mount point without its drive is empty too, but was not emptied since the import.
        if is_empty and status.st_ctime <= place.created_at.timestamp():
            return False
        if remains == folder:
            return True
        # A folder is gone. Desktops remove a mount point with its drive, so this must look like a renaming.
        if (
            to.source.startswith(BUCKET_SCHEME)
            or (path := path_from(to.source)).stat().st_dev != status.st_dev
        ):
            return False
        is_near = path.parts[:2] == remains.parts[:2]
        return is_under(place.source, self._roots) or (is_near and to.stamp == place.stamp)


def _remains_of(folder: Path) -> tuple[Path, os.stat_result, bool]:
    remains = next((above for above in (folder, *folder.parents) if above.is_dir()), folder)
    with os.scandir(remains) as entries:
        return remains, remains.stat(), next(entries, None) is None
