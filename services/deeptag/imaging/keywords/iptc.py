"""IPTC's older binary records, alone or among Photoshop's image resources."""

import codecs
import struct
from collections.abc import Iterator, Sequence

from deeptag.imaging.keywords.blocks import Damaged

_CHARACTER_SET, _VERSION, _KEYWORD = (1, 90), (2, 0), (2, 25)
_BINARY = {_VERSION, (2, 125), (2, 200), (2, 201), (2, 202)}
_UTF8 = b"\x1b%G"
# By the last byte of the ISO 2022 escape sequence.
_SETS = {b"B": "iso8859-2", b"F": "iso8859-7", b"L": "iso8859-5", b"M": "iso8859-9", b"T": "cp874"}
_RECORDS, _DIGEST = 0x0404, 0x0425

_Dataset = tuple[tuple[int, int], bytes]


def keywords(records: bytes) -> Iterator[str]:
    declared = b""
    for name, value in _datasets(records):
        if name == _CHARACTER_SET:
            declared = value
        elif name == _KEYWORD:
            yield _text(value, declared)


def with_keywords(records: bytes | None, words: Sequence[str]) -> bytes:
    """One character set holds for all fields, so the others become UTF-8 too."""
    old = list(_datasets(records or b""))
    declared = dict(old).get(_CHARACTER_SET, b"")
    kept = [
        (name, _text(value, declared).encode() if name[0] == 2 and name not in _BINARY else value)
        for name, value in old
        if name not in (_CHARACTER_SET, _VERSION, _KEYWORD)
    ]
    new = [(_CHARACTER_SET, _UTF8), (_VERSION, b"\0\4"), *((_KEYWORD, word.encode()) for word in words)]
    return b"".join(map(_packed, sorted(kept + new, key=lambda dataset: dataset[0])))


def records_in(resources: bytes) -> Iterator[bytes]:
    return (data for number, _, data in _resources(resources) if number == _RECORDS)


def resources_with_keywords(resources: bytes | None, words: Sequence[str]) -> bytes:
    old = list(_resources(resources or b""))
    records = with_keywords(next((data for number, _, data in old if number == _RECORDS), None), words)
    # The digest would no longer fit the records, and programs would then distrust the XMP.
    parts = [(head, data) for number, head, data in old if number not in (_RECORDS, _DIGEST)]
    parts.append((b"8BIM" + struct.pack(">H", _RECORDS) + b"\0\0", records))
    return b"".join(head + struct.pack(">I", len(data)) + data + bytes(len(data) % 2) for head, data in parts)


def _text(value: bytes, declared: bytes) -> str:
    """The Metadata Working Group's rule: undeclared text is UTF-8 if it can be, and else Windows-1252."""
    if declared[1:2] in (b"-", b".") and (encoding := _SETS.get(declared[2:3])):
        return value.decode(encoding, "replace")
    try:
        # A keyword that fills its 64 bytes may have been cut within a character.
        return codecs.getincrementaldecoder("utf-8")().decode(value, final=len(value) != 64)
    except UnicodeDecodeError:
        return value.decode("cp1252", "replace")


def _datasets(records: bytes) -> Iterator[_Dataset]:
    at = 0
    while records[at : at + 1] == b"\x1c":
        start, length = at + 5, int.from_bytes(records[at + 3 : at + 5])
        if length & 0x8000:
            start += length & 0x7FFF
            length = int.from_bytes(records[at + 5 : start])
        if start + length > len(records):
            raise Damaged("a record is cut short")
        yield (records[at + 1], records[at + 2]), records[start : start + length]
        at = start + length
    if len(records[at:].strip(b"\0")) > 3:
        raise Damaged("its records are out of step")


def _packed(dataset: _Dataset) -> bytes:
    name, value = dataset
    length = struct.pack(">H", len(value)) if len(value) < 0x8000 else struct.pack(">HI", 0x8004, len(value))
    return bytes([0x1C, *name]) + length + value


def _resources(resources: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each one's number, its bytes up to the length, and its data."""
    at = 0
    while len(resources) - at >= 12 and resources[at]:
        named = at + 6 + (resources[at + 6] + 2) // 2 * 2
        length = int.from_bytes(resources[named : named + 4])
        if named + 4 + length > len(resources):
            raise Damaged("a Photoshop resource is cut short")
        yield (
            int.from_bytes(resources[at + 4 : at + 6]),
            resources[at:named],
            resources[named + 4 : named + 4 + length],
        )
        at = named + 4 + length + length % 2
