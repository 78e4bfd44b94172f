"""The keywords that a file carries, and the tags that they amount to."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated, Literal

from pydantic import Field

from deeptag.core import limits
from deeptag.core.fields import Label, Request, Text, composed
from deeptag.core.tags import SEPARATOR, terms_of

GIVER = "file keywords"
"""In `given_by` and the history of a tag that came from a file."""
SIDECAR_SUFFIX = ".xmp"
MANIFEST = "manifest.csv"
ORPHANED_SIDECAR = "it is a sidecar, and no picture beside it has its name"

SidecarNames = Literal["a.tif.xmp", "a.xmp"]
Words = Annotated[list[Label], Field(max_length=limits.LABELS_PER_IMAGE)]

# IPTC allows 64 bytes, and a writer may leave out a character that would not fit, or put dots for it.
_CUT_BYTES = 61
_SUFFIX = re.compile(r"\.[^./]*\Z")


class Keywords(Request):
    paths: Words = Field(default=[], examples=[["Architecture|Stupa"]])
    """Hierarchical keywords, their terms joined by `|`."""
    flat: Words = []
    """Each is the term of that name in one of the paths, or else stands alone."""
    legacy: Words = []
    """From IPTC, which may hold a cut or garbled copy of one of the others."""
    faults: list[Text] = Field(default=[], max_length=20)
    """What could not be read."""


def merged(sources: Iterable[Keywords]) -> list[str]:
    """One tag path for each keyword, however many places it is written in."""
    sources = list(sources)
    paths = [terms for source in sources for terms in map(terms_of, source.paths) if terms]
    flat = [word for source in sources for word in source.flat]
    sure = {*flat, *(term for terms in paths for term in terms)}
    if legacy := [word for source in sources for word in source.legacy if word not in sure]:
        outlines = {_outline(word) for word in sure if not word.isascii()}
        flat += [word for word in legacy if not (_is_cut(word, sure) or _is_garbled(word, outlines))]
    flat += [word for source in sources for word in source.legacy if word in sure]
    # Bridge can write whole paths as flat keywords.
    paths += [terms for terms in map(terms_of, flat) if len(terms) > 1]
    places = {terms[end].casefold(): terms[: end + 1] for terms in paths for end in range(len(terms))}
    leaves = {terms[-1].casefold() for terms in paths}
    alone = [terms[0] for terms in map(terms_of, flat) if len(terms) == 1]
    paths += [places.get(word.casefold(), [word]) for word in alone if word.casefold() not in leaves]
    spelt: dict[str, str] = {}
    for path in map(SEPARATOR.join, paths):
        spelt.setdefault(path.casefold(), path)
    return list(spelt.values())


def _is_cut(word: str, sure: set[str]) -> bool:
    start = word.rstrip(".?")
    return len(word.encode()) >= _CUT_BYTES and any(other.startswith(start) for other in sure)


def _is_garbled(word: str, outlines: set[str]) -> bool:
    """Written in a code page that lacks its letters, or that is not the one it was read in."""
    is_western = len(word.encode("cp1252", "ignore")) == len(word.replace("\ufffd", ""))
    return is_western and _outline(word) in outlines


def _outline(word: str) -> str:
    return re.sub(r"[^\x00-\x7f]", "?", word)


def is_sidecar(name: str) -> bool:
    return name[-4:].lower() == SIDECAR_SUFFIX


def sidecars_by_owner(names: Collection[str]) -> dict[str, list[str]]:
    """Which of these files have a sidecar among them: `a.tif` has `a.xmp` and `a.tif.xmp`."""
    by_key: dict[str, list[str]] = {}
    for name in sorted(filter(is_sidecar, names)):
        by_key.setdefault(_key(_SUFFIX.sub("", name)), []).append(name)
    if not by_key:
        return {}
    keys = {
        name: dict.fromkeys((_key(name), _key(_SUFFIX.sub("", name))))
        for name in names
        if not is_sidecar(name)
    }
    found = {name: [sidecar for key in keys[name] for sidecar in by_key.get(key, ())] for name in keys}
    return {name: sidecars for name, sidecars in found.items() if sidecars}


def _key(name: str) -> str:
    return _SUFFIX.sub(lambda suffix: suffix[0].lower(), composed(name))
