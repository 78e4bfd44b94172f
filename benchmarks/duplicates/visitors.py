"""Visitors' photos of paintings, real and made up, and how often the right entry comes first."""

import shutil
from collections import defaultdict
from random import Random

import numpy as np
from PIL import ImageFilter

from benchmarks.duplicates import edits, props
from deeptag.search.verification.reranking import (
    CANDIDATES,
    WORD_CANDIDATES,
    match_strength,
    words_to_look_up,
)
from deeptag.search.verification.words import WordIndex, words_of

ON_A_WALL = 4
DETAILS = 2


def write_photos(data, sources, folder, seed):
    """Each file is named KIND-NUMBER-ENTRY. The catalogue holds all the paintings, of both halves."""
    shutil.copytree(data / "paintings", folder / "catalogue")
    photos = folder / "photos"
    photos.mkdir()
    for number, path in enumerate(sorted((data / "paintings-on-wall").iterdir())):
        shutil.copyfile(path, photos / f"real-{number}-{path.name.split('-')[-1]}")
    rng = Random(seed)
    for source in (source for source in sources if source.kind == "painting"):
        for kind, view, count in ("wall", on_a_wall, ON_A_WALL), ("detail", detail, DETAILS):
            for number in range(count):
                photo = through_a_phone(view(source.open(), rng), rng)
                photo.save(photos / f"{kind}-{number}-{source.path.name}", quality=rng.randint(60, 90))


def on_a_wall(painting, rng):
    if rng.random() < 0.5:
        painting = props.framed(painting, rng, rng.uniform(0.03, 0.15))
    size = rng.choice([(900, 675), (675, 900)])
    wall = props.surface(
        size, rng.choice([(205, 200, 190), (235, 232, 225), props.colour(rng, 60, 170)]), 1.5, rng
    )
    props.write(wall, (size[0] * 0.9, size[1] * 0.7), rng.choice(props.CAPTIONS), 110, "black")
    painting.thumbnail(np.multiply(size, rng.uniform(0.45, 0.9)).tolist())
    place = np.subtract(size, painting.size) * (rng.uniform(0.25, 0.75), rng.uniform(0.25, 0.75))
    corners = edits.corners_of(painting)
    # Seen from one side, the far edge is shorter.
    far, lean = rng.choice([[0, 3], [1, 2]]), rng.uniform(0, 0.12)
    corners[far] += lean * (painting.size - 2 * corners[far])
    return edits.warped(painting, edits.jittered(corners, 0.04, rng) + place, wall)


def detail(painting, rng):
    part = edits.cropped(painting, rng, rng.uniform(0.15, 0.4))
    part = part.resize((part.width * 2, part.height * 2))
    corners = edits.corners_of(part)
    larger = edits.jittered(corners, 0.04, rng) * 1.1 - corners[2] * 0.05
    return edits.warped(part, larger, part)


def through_a_phone(view, rng):
    y, x = np.ogrid[: view.height, : view.width]
    distance = np.hypot(x - view.width * rng.uniform(0.2, 0.8), y - view.height * rng.uniform(0.2, 0.8))
    glare = rng.uniform(0, 0.75) * np.exp(-((distance / rng.uniform(40, 140)) ** 2))[..., None]
    light = rng.uniform(0.65, 1.15) * (1 + 0.1 * props.noise(view.size, 500, rng))[..., None]
    lit = np.asarray(view) * light * (rng.uniform(0.95, 1.12), 1, rng.uniform(0.8, 1.05))
    soft = props.picture_of(lit + glare * (255 - lit)).filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1.5)))
    return props.picture_of(np.asarray(soft) + rng.uniform(1, 5) * props.noise(view.size, 1, rng)[..., None])


def report(photos, catalogue):
    index = WordIndex([words_of(fingerprint) for fingerprint in catalogue.fingerprints])
    outcomes, missed = defaultdict(list), []
    for name, vector, query in zip(photos.names, photos.vectors, photos.fingerprints, strict=True):
        kind, _, wanted = name.split("-")
        nearest = np.argsort(-catalogue.vectors @ vector)[:CANDIDATES].tolist()
        entries = list(dict.fromkeys(nearest + index.nearest(words_to_look_up(query), WORD_CANDIDATES)))
        strengths = np.array([match_strength(query, catalogue.fingerprints[entry]) for entry in entries])
        right = np.array(catalogue.names)[entries] == wanted
        first = right[strengths.argmax()]
        outcomes[kind].append(
            (right[0], right[strengths[:CANDIDATES].argmax()], first, strengths[~right].any())
        )
        if not first:
            missed.append(name)
    columns = (
        "first_by_cosine",
        "first_when_verified_without_words",
        "first_when_verified",
        "a_wrong_entry_verified",
    )
    return {
        kind: {"photos": len(rows), **dict(zip(columns, np.mean(rows, axis=0).tolist(), strict=True))}
        for kind, rows in outcomes.items()
    } | {"missed": missed}
