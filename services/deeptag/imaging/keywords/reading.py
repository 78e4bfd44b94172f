"""All the keywords of a file or its sidecars. What cannot be read is named, and never stops the rest."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from deeptag.core import limits
from deeptag.core.errors import UnreadableImage
from deeptag.core.fields import composed
from deeptag.core.keywords import SIDECAR_SUFFIX, Keywords
from deeptag.core.sources import printable
from deeptag.core.tags import terms_of
from deeptag.imaging.keywords import iptc, xmp
from deeptag.imaging.keywords.blocks import Block, Damaged, read_at, size_of
from deeptag.imaging.keywords.containers import container_of

_DIGIKAMS_OWN = "_Digikam_Internal_Tags_"
_FAULTS_NAMED = 10


class KeywordReader:
    def __init__(self) -> None:
        self._properties = xmp.Properties(list)
        self._legacy: list[str] = []
        self._faults: list[str] = []

    def read_picture(self, path: Path) -> None:
        with self.noting("its metadata"), path.open("rb") as file:
            container = container_of(file)
            for block in container.blocks(file) if container else ():
                with self.noting("its XMP" if block.kind == "xmp" else "its IPTC"):
                    self._read_block(block)

    def read_sidecar(self, path: Path, name: str) -> None:
        with self.noting(f"its sidecar {name}"):
            xmp.read(sidecar_bytes(path), self._properties)

    @contextmanager
    def noting(self, part: str) -> Iterator[None]:
        try:
            yield
        except (Damaged, UnreadableImage, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            self._faults.append(f"{part} cannot be read ({cause}), so keywords may be missing")

    def keywords(self) -> Keywords:
        flat = self._words(self._properties[xmp.FLAT])
        paths = self._words(path for key in xmp.WITH_BARS for path in self._properties[key])
        legacy = self._words(self._legacy)
        whole_terms = {term for words in (flat, paths, legacy) for word in words for term in terms_of(word)}
        slashed = self._words(path for key in xmp.WITH_SLASHES for path in self._properties[key])
        paths = self._words([*paths, *(xmp.split_at_slashes(path, whole_terms) for path in slashed)])
        faults = [fault[-limits.TEXT_LENGTH :] for fault in dict.fromkeys(self._faults)][:_FAULTS_NAMED]
        return Keywords.model_construct(paths=paths, flat=flat, legacy=legacy, faults=faults)

    def _read_block(self, block: Block) -> None:
        if block.kind == "xmp":
            if block.data.strip(b"\0 \n"):
                xmp.read(block.data, self._properties)
            return
        for records in iptc.records_in(block.data) if block.kind == "photoshop" else [block.data]:
            self._legacy.extend(iptc.keywords(records))

    def _words(self, found: Iterable[str]) -> list[str]:
        tidied = dict.fromkeys(composed(word.replace("\x00", "").strip()) for word in found)
        words = [word for word in tidied if word and not word.startswith(_DIGIKAMS_OWN)]
        fitting = [word for word in words if len(word) <= limits.TEXT_LENGTH][: limits.LABELS_PER_IMAGE]
        if len(fitting) < len(words):
            self._faults.append(
                f"{len(words) - len(fitting):,} of its keywords were left out: an image may have "
                f"{limits.LABELS_PER_IMAGE:,}, of up to {limits.TEXT_LENGTH} characters each"
            )
        return fitting


def embedded_keywords(path: Path) -> Keywords:
    reader = KeywordReader()
    reader.read_picture(path)
    return reader.keywords()


def sidecar_keywords(sidecars: Iterable[tuple[Path, str]]) -> Keywords:
    """Of these files, each with its name."""
    reader = KeywordReader()
    for path, name in sidecars:
        reader.read_sidecar(path, name)
    return reader.keywords()


def keywords_beside(picture: Path) -> Keywords | None:
    """Of the sidecars of one file, without listing its folder."""
    found = [path for path in sidecars_beside(picture) if os.path.isfile(path)]  # noqa: PTH113 (the name may be too long)
    return sidecar_keywords((path, printable(path.name)) for path in found) if found else None


def sidecars_beside(picture: Path) -> list[Path]:
    """The names that they may have, its own first."""
    suffixes = (SIDECAR_SUFFIX, SIDECAR_SUFFIX.upper())
    return [picture.parent / (name + suffix) for name in (picture.name, picture.stem) for suffix in suffixes]


def sidecar_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return read_at(file, 0, size_of(file))
