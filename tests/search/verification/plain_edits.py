"""A second, separately written set of edits, so that the rules are not fitted to one way of editing."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

NOTICES = "© MUSEUM ARCHIVE", "SAMPLE", "DO NOT COPY", "PREVIEW", "www.example.org"
FILTERS = Image.Resampling.NEAREST, Image.Resampling.BILINEAR, Image.Resampling.BICUBIC


def _font(size):
    return ImageFont.load_default(max(8, round(size)))


def quartered(image, rng):
    side = rng.choice([0.5, 0.5, 0.6, 0.75])
    x, y = (rng.choice([0, 0.5, 1, rng.random()]) * (1 - side) for _ in range(2))
    return image.crop(
        (x * image.width, y * image.height, (x + side) * image.width, (y + side) * image.height)
    )


def flipped(image, rng):
    return ImageOps.mirror(image)


def rotated(image, rng):
    if rng.random() < 0.4:
        return image.rotate(rng.choice([90, 180, 270]), expand=True)
    degrees, corners = rng.uniform(2, 20) * rng.choice([-1, 1]), rng.choice(["black", "white"])
    return image.rotate(degrees, rng.choice(FILTERS), rng.random() < 0.5, fillcolor=corners)


def sheared(image, rng):
    slant, corners = rng.uniform(0.08, 0.25) * rng.choice([-1, 1]), rng.choice(["black", "white"])
    matrix = 1, slant, -slant * image.height / 2, 0, 1, 0
    return image.transform(image.size, Image.Transform.AFFINE, matrix, rng.choice(FILTERS), fillcolor=corners)


def keystoned(image, rng):
    frame = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
    ours, theirs = (
        frame * image.size,
        (frame + [[rng.uniform(-0.1, 0.1) for _ in "xy"] for _ in frame]) * image.size,
    )
    if rng.random() < 0.3:  # Pillow's easy way, which is bilinear and so bends straight lines.
        return image.transform(image.size, Image.Transform.QUAD, theirs.ravel().tolist(), FILTERS[2])
    rows = [
        row
        for (x, y), (u, v) in zip(ours, theirs, strict=True)
        for row in ((x, y, 1, 0, 0, 0, -u * x, -u * y), (0, 0, 0, x, y, 1, -v * x, -v * y))
    ]
    matrix = np.linalg.solve(rows, theirs.ravel()).tolist()
    return image.transform(image.size, Image.Transform.PERSPECTIVE, matrix, FILTERS[2])


def retoned(image, rng):
    grey, gamma = ImageOps.grayscale(image), rng.choice([0.5, 0.7, 1.5, 2])
    return rng.choice(
        [
            grey.convert("RGB"),
            ImageOps.colorize(grey, (45, 25, 10), (255, 240, 200)),
            image.point(lambda level: 255 * (level / 255) ** gamma),
            ImageEnhance.Contrast(image).enhance(rng.choice([0.5, 0.7, 1.4, 1.8])),
            ImageEnhance.Brightness(image).enhance(rng.choice([0.6, 1.4])),
        ]
    )


def overprinted(image, rng):
    side, notice = 2 * max(image.size), rng.choice(NOTICES)
    mask, opacity = Image.new("L", (side, side)), rng.randint(70, 160)
    pen, bold = ImageDraw.Draw(mask), rng.choice([0, side // 600])
    if rng.random() < 0.5:
        font = _font(1.4 * image.width / len(notice))
        pen.text((side / 2, side / 2), notice, opacity, font, "mm", stroke_width=bold)
    else:
        font = _font(image.width / rng.uniform(10, 20))
        for y in range(0, side, round(font.size * rng.uniform(2, 4))):
            pen.text((0, y), f"{notice}    " * 12, opacity, font, stroke_width=bold // 2)
    left, top = (side - image.width) // 2, (side - image.height) // 2
    mask = mask.rotate(rng.choice([0, 30, 45]), FILTERS[1]).crop(
        (left, top, left + image.width, top + image.height)
    )
    return Image.composite(
        Image.new("RGB", image.size, rng.choice(["white"] * 3 + ["grey", "red"])), image, mask
    )


def on_a_card(image, rng):
    margin = round(max(image.size) * rng.uniform(0.06, 0.3))
    card = rng.choice(["white", "black", (230, 220, 195), (120, 120, 120)])
    return ImageOps.expand(image, (margin, margin, margin, margin * rng.choice([1, 2])), card)


def with_a_bar(image, rng):
    bar, (paper, ink) = round(image.height * rng.uniform(0.08, 0.2)), rng.sample(["black", "white"], 2)
    result = ImageOps.expand(image, (0, 0, 0, rng.choice([0, bar])))
    pen, font = ImageDraw.Draw(result), _font(min(bar / 2, image.width / 20))
    pen.rectangle((0, result.height - bar, *result.size), paper)
    pen.text((10, result.height - bar / 2), "Plate 12. Collection of the museum, 1931", ink, font, "lm")
    return result


def shrunk(image, rng):
    factor = rng.uniform(0.25, 0.5)
    return image.resize((round(image.width * factor), round(image.height * factor)))


def degraded(image, rng):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=rng.randint(20, 50))
    return Image.open(file).convert("RGB")


EDITS = (
    quartered,
    flipped,
    retoned,
    sheared,
    keystoned,
    rotated,
    overprinted,
    on_a_card,
    with_a_bar,
    shrunk,
    degraded,
)


def some_edits(rng):
    return sorted(rng.sample(EDITS, rng.randint(2, 4)), key=EDITS.index)
