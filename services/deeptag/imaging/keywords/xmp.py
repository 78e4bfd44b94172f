"""The keyword properties of an XMP packet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from xml.parsers import expat

from deeptag.core.tags import SEPARATOR, terms_of
from deeptag.imaging.keywords.blocks import Damaged

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
FLAT = "http://purl.org/dc/elements/1.1/ subject"
_LIGHTROOM = "http://ns.adobe.com/lightroom/1.0/ hierarchicalSubject"
WITH_BARS = (_LIGHTROOM, "http://ns.iview-multimedia.com/mediapro/1.0/ CatalogSets")
WITH_SLASHES = (
    "http://www.digikam.org/ns/1.0/ TagsList",
    "http://ns.microsoft.com/photo/1.0/ LastKeywordXMP",
    "http://ns.microsoft.com/photo/1.0 LastKeywordXMP",
)
_READ = {FLAT, *WITH_BARS, *WITH_SLASHES}
# Programs prefer their own property, so any that stayed would bring the old keywords back.
_REPLACED = _READ | {
    "http://ns.acdsee.com/iptc/1.0/ categories",
    "http://ns.microsoft.com/photo/1.0/ LastKeywordIPTC",
}
_DEPTH = 64
_PADDING = re.compile(rb"\A(?:\xef\xbb\xbf|\s)+")
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
_NEW = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}">{{}}</rdf:RDF></x:xmpmeta>'

Properties = defaultdict[str, list[str]]


class _Finished(Exception):
    """What follows the root element is padding, and often not XML."""


class _Reader:
    def __init__(self, found: Properties) -> None:
        self._found = found
        self._open: list[str] = []
        self._text: list[str] = []
        self._has_rdf = False
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end
        self.parser.CharacterDataHandler = self._text.append
        self.parser.StartDoctypeDeclHandler = self._refuse

    def _refuse(self, *declaration: object) -> None:
        raise Damaged("it declares a document type, which XMP forbids")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append(name)
        self._text.clear()
        self._has_rdf |= name == f"{_RDF} RDF"
        if len(self._open) > _DEPTH:
            raise Damaged(f"it is nested more than {_DEPTH} levels deep")
        if self._below_root() == 1:
            for key in _READ.intersection(attributes):
                self._found[key].append(attributes[key])

    def _end(self, name: str) -> None:
        # Deeper descriptions are of other files, such as the ingredients of a montage.
        depth = self._below_root()
        if depth >= 2 and (key := self._open[1 - depth]) in _READ:
            self._found[key].append("".join(self._text))
        self._text.clear()
        self._open.pop()
        if not self._open:
            raise _Finished if self._has_rdf else Damaged("it is not XMP")

    def _below_root(self) -> int:
        root = f"{_RDF} RDF"
        return len(self._open) - 1 - self._open.index(root) if root in self._open else 0


def read(packet: bytes, found: Properties) -> None:
    """Keywords that come before any damage are in `found` when it is raised."""
    reader = _Reader(found)
    try:
        reader.parser.Parse(_PADDING.sub(b"", packet), True)
    except _Finished:
        pass
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise Damaged(str(error)) from None


def with_keywords(packet: bytes | None, paths: Sequence[str]) -> bytes:
    """The packet with these in place of its keywords, and every other property as it was."""
    body = _replaced(packet, paths) if packet else _NEW.format(_description("", paths))
    return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n{body}\n<?xpacket end="w"?>'.encode()


def _replaced(packet: bytes, paths: Sequence[str]) -> str:
    from xml.dom import minidom

    packet = _PADDING.sub(b"", packet)
    read(packet, defaultdict(list))
    try:
        document = minidom.parseString(re.sub(rb"(?s)<\?xpacket end.*|\0+\Z", b"", packet))
    except expat.ExpatError as error:
        raise Damaged(str(error)) from None
    root = document.getElementsByTagNameNS(_RDF, "RDF")[0]
    descriptions = [node for node in root.childNodes if isinstance(node, minidom.Element)]
    for description in descriptions:
        _strip(description)
    about = descriptions[0].getAttributeNS(_RDF, "about") if descriptions else ""
    root.appendChild(minidom.parseString(_description(about, paths)).firstChild)  # type: ignore[type-var]
    assert document.documentElement
    return document.documentElement.toxml()


def names_of(paths: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(_NOT_IN_XML.sub(" ", terms_of(path)[-1]) for path in paths))


def _strip(description: Any) -> None:
    for node in list(description.childNodes):
        if f"{node.namespaceURI} {node.localName}" in _REPLACED:
            description.removeChild(node)
    for space, name in list(description.attributes.keysNS()):
        if f"{space} {name}" in _REPLACED:
            description.removeAttributeNS(space, name)


def _description(about: str, paths: Sequence[str]) -> str:
    from xml.sax.saxutils import escape, quoteattr

    def bag(prefix: str, key: str, words: Sequence[str]) -> str:
        space, name = key.split()
        items = "".join(f"\n   <rdf:li>{escape(_NOT_IN_XML.sub(' ', word))}</rdf:li>" for word in words)
        return f'\n <{prefix}:{name} xmlns:{prefix}="{space}">\n  <rdf:Bag>{items}\n  </rdf:Bag>\n </{prefix}:{name}>'

    bags = bag("dc", FLAT, names_of(paths)) + bag("lr", _LIGHTROOM, paths) if paths else ""
    return f'<rdf:Description xmlns:rdf="{_RDF}" rdf:about={quoteattr(about)}>{bags}\n</rdf:Description>'


def split_at_slashes(path: str, whole_terms: set[str]) -> str:
    """digiKam does not escape a slash within a term; the file's other properties tell which are."""
    pieces, terms = path.split("/", _DEPTH), []
    while pieces:
        ends = range(len(pieces), 1, -1)
        end = next((end for end in ends if "/".join(pieces[:end]).strip() in whole_terms), 1)
        # No program puts spaces around a slash that separates.
        while end < len(pieces) and pieces[end - 1].endswith(" ") and pieces[end].startswith(" "):
            end += 1
        terms.append("/".join(pieces[:end]))
        del pieces[:end]
    return SEPARATOR.join(terms)
