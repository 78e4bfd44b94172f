"""Finding the image files under some paths. They are held as text: `Path` would double a rescan's walk."""

# ruff: noqa: PTH112, PTH116, PTH118, PTH122, PTH208

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from deeptag.core import limits
from deeptag.core.ingestion import Failure
from deeptag.core.keywords import ORPHANED_SIDECAR, is_sidecar, sidecars_by_owner
from deeptag.core.sources import DATA_FOLDERS, DATA_MARKER, printable, stamp_of
from deeptag.core.tags import SEPARATOR, TagSpec, as_term
from deeptag.imaging.formats import IMAGE_SUFFIXES, has_image_signature, is_litter


@dataclass(frozen=True, slots=True)
class FoundFile:
    location: str
    folders: tuple[str, ...]
    """Between the folder that was named and the file."""
    size: int
    stamp: str
    named: bool
    """It was given by its own path, not found in a folder."""
    sidecars: tuple[tuple[Path, str], ...] = ()
    """Each with its stamp."""

    @property
    def path(self) -> Path:
        return Path(self.location)

    @property
    def uri(self) -> str:
        """As `Path.as_uri` spells it."""
        folder, name = os.path.split(self.location)
        return f"{_folder_uri(folder)}/{quote(os.fsencode(name))}"


@dataclass(frozen=True, slots=True)
class _PassedOver:
    location: str
    reason: str
    is_failure: bool = True


class _Listing:
    """A folder's names, and which of them are sidecars of which."""

    def __init__(self, folder: str) -> None:
        names = os.listdir(folder)
        if DATA_MARKER in names:
            names = [name for name in names if name not in DATA_FOLDERS]
        self.names = sorted(name for name in names if not is_litter(name))
        self.sidecars = sidecars_by_owner(self.names)
        self.owned = {sidecar for sidecars in self.sidecars.values() for sidecar in sidecars}


def resolved(root: Path) -> Path:
    """So that every spelling of a folder gives its files the same source."""
    real = Path(os.path.realpath(root))
    return real if os.path.isdir(real) else Path(os.path.realpath(root.parent), root.name)


class FolderWalk:
    """Walks in order of name, follows links, and meets each folder once."""

    def __init__(self, *, permitted: Callable[[Path], bool] = lambda path: True) -> None:
        self._permitted = permitted
        self._folders_seen: set[tuple[int, int]] = set()
        self._listed = lru_cache(maxsize=256)(_Listing)

    def images(
        self, roots: Iterable[Path], failed: list[Failure], skipped: list[Failure]
    ) -> Iterator[FoundFile]:
        """What is not yielded is added to `failed`, or to `skipped` if nothing suggested that it was an image."""
        paths_seen: set[str] = set()
        for root in roots:
            for found in self._walk(str(resolved(root))):
                if found.location in paths_seen:
                    continue
                paths_seen.add(found.location)
                if isinstance(found, FoundFile):
                    yield found
                else:
                    notes = failed if found.is_failure else skipped
                    notes.append(Failure.at(Path(found.location), found.reason))

    def _walk(self, root: str) -> Iterator[FoundFile | _PassedOver]:
        # Links wait until last, so that a folder is known by its real name where it has one in the tree.
        waiting: list[tuple[str, tuple[str, ...]]] = [(root, ())]
        linked: list[tuple[str, tuple[str, ...]]] = []
        while waiting or linked:
            is_link = not waiting
            path, parts = waiting.pop() if waiting else linked.pop()
            try:
                status = os.lstat(path)
                if stat.S_ISLNK(status.st_mode):
                    if not self._permitted(Path(path)):
                        yield _PassedOver(path, "it is a link that leads outside the server's import roots")
                        continue
                    status = os.stat(path)
                    if stat.S_ISDIR(status.st_mode) and not is_link:
                        linked.append((path, parts))
                        continue
                if stat.S_ISDIR(status.st_mode):
                    inside = os.path.join(path, "")
                    waiting += [(inside + name, (*parts, name)) for name in self._names_in(path, status)]
                elif not is_sidecar(path):
                    yield self._judged(path, parts, status)
                elif not (stat.S_ISREG(status.st_mode) and self._is_owned(path)):
                    yield _PassedOver(path, ORPHANED_SIDECAR, is_failure=not parts)
            except OSError as error:
                yield _PassedOver(path, f"it cannot be read: {error.strerror}")

    def _names_in(self, folder: str, status: os.stat_result) -> list[str]:
        """Last first, for the stack."""
        identity = (status.st_dev, status.st_ino)
        if status.st_ino and identity in self._folders_seen:
            return []
        self._folders_seen.add(identity)
        return self._listed(folder).names[::-1]

    def _is_owned(self, sidecar: str) -> bool:
        folder, name = os.path.split(sidecar)
        return name in self._listed(folder).owned

    def _judged(self, path: str, parts: tuple[str, ...], status: os.stat_result) -> FoundFile | _PassedOver:
        expected = not parts or os.path.splitext(path)[1].lower() in IMAGE_SUFFIXES
        if not stat.S_ISREG(status.st_mode):
            return _PassedOver(path, "it is not a regular file", is_failure=expected)
        if not (expected or has_image_signature(Path(path))):
            return _PassedOver(path, "it is not an image", is_failure=False)
        sidecars = tuple(self._sidecars_of(path))
        return FoundFile(path, _printable(parts[:-1]), status.st_size, stamp_of(status), not parts, sidecars)

    def _sidecars_of(self, path: str) -> Iterator[tuple[Path, str]]:
        """The walk reports one that cannot be used when it comes to it."""
        folder, name = os.path.split(path)
        with suppress(OSError):
            for sidecar_name in self._listed(folder).sidecars.get(name, ()):
                sidecar = Path(folder, sidecar_name)
                with suppress(OSError):
                    status = sidecar.lstat()
                    if stat.S_ISLNK(status.st_mode) and self._permitted(sidecar):
                        status = sidecar.stat()
                    if stat.S_ISREG(status.st_mode):
                        yield sidecar, stamp_of(status)


@lru_cache(maxsize=1024)
def folder_tags(folders: tuple[str, ...], facet: str | None) -> list[TagSpec]:
    """A file's folders as one tag, broadest first."""
    path = SEPARATOR.join(as_term(name) for name in folders if name.strip())
    return [TagSpec(path=path[-limits.TEXT_LENGTH :], facet=facet)] if path and facet else []


@lru_cache(maxsize=1024)
def _folder_uri(folder: str) -> str:
    return Path(folder).as_uri().removesuffix("/")


@lru_cache(maxsize=1024)
def _printable(folders: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(printable, folders))
