"""Writes the benchmark's pictures into a folder, and the truth about them beside it."""

import json
from dataclasses import asdict, dataclass, replace
from random import Random

from benchmarks.duplicates import edits, traps

COPIES = {"statuette": 150, "painting": 110, "building": 80, "tiny": 30}
COPIED_TRAPS = {"printed": "page", "chart": "studio"}
"""Each picture of these traps gets a copy too, which must be found although its family must not."""
FAMILIES = 3
FAMILY_SIZE = 4


@dataclass(frozen=True)
class Truth:
    kind: str
    photograph: str
    subject: str
    original: str | None = None
    """For an edited copy, the file that it was made from."""
    edits: tuple[str, ...] = ()


def write_dataset(sources, folder, seed):
    (folder / "images").mkdir(parents=True, exist_ok=True)
    truth = {}
    for name, image, facts in _pictures(sources, Random(seed)):
        image.save(folder / "images" / name, quality=92)
        truth[name] = asdict(facts)
    (folder / "truth.json").write_text(json.dumps(truth, indent=1))


def read_truth(folder):
    return {name: Truth(**facts) for name, facts in json.loads((folder / "truth.json").read_text()).items()}


def _pictures(sources, rng):
    for source in sources:
        yield _name(source), source.open(), Truth(source.kind, source.photograph, source.subject)
    for kind, count in COPIES.items():
        yield from _copies([source for source in sources if source.kind == kind], count, rng)
    yield from _traps([source for source in sources if source.kind == "painting"], rng)


def _name(source):
    return f"{source.kind}-{source.path.parent.name}-{source.path.stem}.jpg".replace(" ", "_")


def _copies(sources, count, rng):
    order = rng.sample(sources, len(sources))
    for index in range(count):
        source = order[index % len(order)]
        facts = Truth(source.kind, source.photograph, source.subject)
        yield f"copy-{source.kind}-{index}.jpg", *_copy(source.open(), _name(source), facts, rng)


def _copy(image, original, facts, rng):
    chosen = edits.some_edits(rng)
    if facts.kind == "tiny":
        chosen = rng.choice([[edits.resized], [edits.recompressed], [edits.mirrored], [edits.toned]])
    for edit in chosen:
        image = edit(image, rng)
    return image, replace(facts, original=original, edits=tuple(edit.__name__ for edit in chosen))


def _traps(paintings, rng):
    for kind, make in (traps.WITH_SUBJECT | traps.WITHOUT_SUBJECT).items():
        for number in range(FAMILIES):
            members = rng.sample(paintings, FAMILY_SIZE)
            pictures = traps.family(make, [source.open() for source in members], rng)
            for index, (source, picture) in enumerate(zip(members, pictures, strict=True)):
                name = f"trap-{kind}-{number}-{index}.jpg"
                shown = (name, name) if kind in traps.WITHOUT_SUBJECT else (source.photograph, source.subject)
                yield name, picture, Truth("trap", *shown)
                if kind in COPIED_TRAPS:
                    yield f"copy-{name}", *_copy(picture, name, Truth(COPIED_TRAPS[kind], *shown), rng)
