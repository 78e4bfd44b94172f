"""The source photographs, what each shows, and their split into a tuning and a reporting half."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from random import Random

from PIL import Image, ImageOps

HALVES = "tuning", "reporting"
TINY_PHOTOS = 120
LABELS = Path(__file__).with_name("natural_duplicates.json")


@dataclass(frozen=True)
class Source:
    path: Path
    kind: str
    photograph: str
    subject: str

    def open(self):
        image = ImageOps.exif_transpose(Image.open(self.path)).convert("RGB")
        image.thumbnail((900, 900))
        return image


def sources_in(data, half):
    """All shots of one subject fall in one half."""
    labels = json.loads(LABELS.read_text())
    photographs, subjects = (
        {name: group[0] for group in labels[key] for name in group}
        for key in ("same_photograph", "same_subject")
    )
    sources = []
    for kind, path in _files(data):
        name = path.relative_to(data).as_posix()
        photograph = photographs.get(name, name)
        subject = (
            f"building {path.parent.name}" if kind == "building" else subjects.get(photograph, photograph)
        )
        if _half_of(subject) == half:
            sources.append(Source(path, kind, photograph, subject))
    return sources


def _half_of(subject):
    return HALVES[zlib.crc32(subject.encode()) >> 8 & 1]


def _files(data):
    patterns = {"statuette": "buddha-statuettes/*/*", "painting": "paintings/*", "building": "buildings/*/*"}
    for kind, pattern in patterns.items():
        yield from ((kind, path) for path in sorted(data.glob(pattern)))
    tiny = sorted(data.glob("heritage-elements/*/*"))
    yield from (("tiny", path) for path in Random(0).sample(tiny, 2 * TINY_PHOTOS))
