"""Finding the image files under some paths."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from deeptag.core import limits
from deeptag.core.ingestion import Failure
from deeptag.core.sources import DATA_FOLDERS, DATA_MARKER, printable, stamp_of
from deeptag.core.tags import SEPARATOR, TagSpec
from deeptag.imaging.formats import IMAGE_SUFFIXES, has_image_signature, is_litter


@dataclass(frozen=True, slots=True)
class FoundFile:
    path: Path
    folders: tuple[str, ...]
    """Between the folder that was named and the file."""
    size: int
    stamp: str
    named: bool
    """It was given by its own path, not found in a folder."""


@dataclass(frozen=True, slots=True)
class _PassedOver:
    path: Path
    reason: str
    is_failure: bool = True


class FolderWalk:
    """Walks in order of name, follows links, and meets each folder once."""

    def __init__(self, *, permitted: Callable[[Path], bool] = lambda path: True) -> None:
        self._permitted = permitted
        self._folders_seen: set[tuple[int, int]] = set()

    def images(
        self, roots: Iterable[Path], failed: list[Failure], skipped: list[Failure]
    ) -> Iterator[FoundFile]:
        """What is not yielded is added to `failed`, or to `skipped` if nothing suggested that it was an image."""
        paths_seen: set[Path] = set()
        for root in roots:
            # Resolved, so that every spelling of a folder gives its files the same source.
            real = Path(os.path.realpath(root))
            start = real if os.path.isdir(real) else Path(os.path.realpath(root.parent), root.name)  # noqa: PTH112
            for found in self._walk(start):
                if found.path in paths_seen:
                    continue
                paths_seen.add(found.path)
                if isinstance(found, FoundFile):
                    yield found
                else:
                    (failed if found.is_failure else skipped).append(Failure.at(found.path, found.reason))

    def _walk(self, root: Path) -> Iterator[FoundFile | _PassedOver]:
        # Links wait until last, so that a folder is known by its real name where it has one in the tree.
        waiting: list[tuple[Path, tuple[str, ...]]] = [(root, ())]
        linked: list[tuple[Path, tuple[str, ...]]] = []
        while waiting or linked:
            is_link = not waiting
            path, parts = waiting.pop() if waiting else linked.pop()
            try:
                status = path.lstat()
                if stat.S_ISLNK(status.st_mode):
                    if not self._permitted(path):
                        yield _PassedOver(path, "it is a link that leads outside the server's import roots")
                        continue
                    status = path.stat()
                    if stat.S_ISDIR(status.st_mode) and not is_link:
                        linked.append((path, parts))
                        continue
                if stat.S_ISDIR(status.st_mode):
                    waiting += [(path / name, (*parts, name)) for name in self._names_in(path, status)]
                else:
                    yield _judged(path, parts, status)
            except OSError as error:
                yield _PassedOver(path, f"it cannot be read: {error.strerror}")

    def _names_in(self, folder: Path, status: os.stat_result) -> list[str]:
        """Last first, for the stack."""
        identity = (status.st_dev, status.st_ino)
        if status.st_ino and identity in self._folders_seen:
            return []
        self._folders_seen.add(identity)
        names = os.listdir(folder)  # noqa: PTH208
        if DATA_MARKER in names:
            names = [name for name in names if name not in DATA_FOLDERS]
        return sorted((name for name in names if not is_litter(name)), reverse=True)


@lru_cache(maxsize=1024)
def folder_tags(folders: tuple[str, ...], facet: str | None) -> list[TagSpec]:
    """A file's folders as one tag, broadest first."""
    # A separator in a folder's name is text, not another level.
    path = SEPARATOR.join(name.replace(SEPARATOR, "\N{BROKEN BAR}") for name in folders if name.strip())
    return [TagSpec(path=path[-limits.TEXT_LENGTH :], facet=facet)] if path and facet else []


def _judged(path: Path, parts: tuple[str, ...], status: os.stat_result) -> FoundFile | _PassedOver:
    expected = not parts or path.suffix.lower() in IMAGE_SUFFIXES
    if not stat.S_ISREG(status.st_mode):
        return _PassedOver(path, "it is not a regular file", is_failure=expected)
    if expected or has_image_signature(path):
        return FoundFile(
            path, tuple(map(printable, parts[:-1])), status.st_size, stamp_of(status), named=not parts
        )
    return _PassedOver(path, "it is not an image", is_failure=False)
