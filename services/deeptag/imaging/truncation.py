"""Whether a file that failed to decode was cut short, which few decoders say plainly."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from deeptag.imaging.formats import Format
from deeptag.imaging.source import Truncated

_SAYS_SO = re.compile(r"truncat|premature|end of file|not enough (image )?data", re.IGNORECASE)


def ends_early(path: Path, known: Format, error: Exception) -> bool:
    if isinstance(error, Truncated) or _SAYS_SO.search(str(error).replace(str(path), "")):
        return True
    try:
        with path.open("rb") as file:
            return known.name in _CHECKS and _CHECKS[known.name](file)
    except OSError:
        return False


def _lacks(ending: bytes) -> Callable[[BinaryIO], bool]:
    def check(file: BinaryIO) -> bool:
        file.seek(-len(ending), io.SEEK_END)
        return file.read() != ending

    return check


def _riff_is_short(file: BinaryIO) -> bool:
    return 8 + int.from_bytes(file.read(8)[4:], "little") > file.seek(0, io.SEEK_END)


def _last_box_is_short(file: BinaryIO) -> bool:
    end = 0
    while (length := int.from_bytes(file.read(4))) >= 8:
        end = file.seek(end + length)
    return end > file.seek(0, io.SEEK_END)


_CHECKS = {
    "PNG": _lacks(b"IEND\xaeB`\x82"),
    "JPEG 2000": _lacks(b"\xff\xd9"),
    "WebP": _riff_is_short,
    "AVIF": _last_box_is_short,
    "HEIC": _last_box_is_short,
}
