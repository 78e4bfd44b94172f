"""Things that archives put in, on and around their pictures."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

CAPTIONS = (
    "Photographic Archive, negative no. 4471",
    "Courtesy of the Provincial Museum. All rights reserved.",
    "Plate XII. General view, before restoration",
)
MARKS = ("© MUSEUM ARCHIVE", "SAMPLE", "heritage-images.example")


def noise(size, grain, rng):
    """Smooth noise of about unit deviation, with blobs of `grain` pixels: one number, or (across, down)."""
    across, down = np.broadcast_to(grain, 2)
    shape = int(size[1] / down) + 2, int(size[0] / across) + 2
    coarse = np.random.default_rng(rng.getrandbits(32)).standard_normal(shape, np.float32)
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))


def picture_of(values):
    return Image.fromarray(np.clip(values, 0, 255).astype(np.uint8))


def colour(rng, low=0, high=255):
    return tuple(rng.randint(low, high) for _ in range(3))


def surface(size, base, roughness, rng, grains=(2, 6, 20, 70)):
    """Paper, card, cloth or plaster."""
    return picture_of(
        np.array(base) + roughness * sum(noise(size, grain, rng) for grain in grains)[..., None]
    )


def write(image, position, text, width, fill, anchor="mm"):
    """Draw text that is `width` pixels wide."""
    size = max(6, 100 * width / ImageFont.load_default(100).getlength(text))
    font = ImageFont.load_default(size)
    ImageDraw.Draw(image).text(position, text, fill, font, anchor, stroke_width=int(size / 30))


def captioned(image, rng):
    width, height = image.size
    text, strip = rng.choice(CAPTIONS), round(height * rng.uniform(0.08, 0.18))
    ink, ground = rng.sample(["white", "black"], 2)
    style = rng.choice(["below", "bar", "bare"])
    result = Image.new("RGB", (width, height + strip * (style == "below")), ground)
    result.paste(image)
    if style == "bar":
        result.paste(ground, (0, height - strip, width, height))
    write(result, (width / 2, result.height - strip / 2), text, width * rng.uniform(0.6, 0.95), ink)
    return result


def watermarked(image, rng):
    width, height = image.size
    text, style = rng.choice(MARKS), rng.choice(["across", "diagonal", "tiled", "corner", "seal"])
    opacity = 255 if style == "corner" else rng.randint(70, 190)
    mask = Image.new("L", image.size)
    if style == "tiled":
        for row in range(6):
            for column in range(3):
                write(
                    mask, (width * (column + 0.5) / 3, height * (row + 0.5) / 6), text, width / 3.6, opacity
                )
    elif style == "corner":
        _seal(mask, (width * 0.84, height * 0.84), min(image.size) * 0.13, text, opacity)
    elif style == "seal":
        _seal(mask, (width / 2, height / 2), min(image.size) * rng.uniform(0.15, 0.3), text, opacity)
    else:
        write(mask, (width / 2, height / 2), text, width * rng.uniform(0.6, 0.9), opacity)
    if style in ("diagonal", "tiled"):
        mask = mask.rotate(rng.uniform(20, 40), Image.Resampling.BILINEAR)
    return Image.composite(Image.new("RGB", image.size, rng.choice(["white", "white", "black"])), image, mask)


def _seal(mask, centre, radius, text, opacity):
    for ring in 1, 0.8:
        ImageDraw.Draw(mask).circle(centre, radius * ring, outline=opacity, width=max(1, round(radius / 14)))
    write(mask, (centre[0], centre[1] - radius * 0.2), "MA", radius * 0.8, opacity)
    write(mask, (centre[0], centre[1] + radius * 0.3), text, radius * 1.2, opacity)


def mounted(image, rng):
    width, height = image.size
    left, top = round(width * rng.uniform(0.05, 0.3)), round(height * rng.uniform(0.05, 0.25))
    below = top + round(height * rng.uniform(0, 0.2))
    base = rng.choice([(228, 218, 192), (245, 245, 240), (150, 145, 135), (35, 33, 30)])
    card = surface((width + 2 * left, height + top + below), base, rng.uniform(0, 2.5), rng)
    ink = "black" if base[0] > 100 else "white"
    if rng.random() < 0.5:
        rule = left * 0.6, top * 0.6, width + left * 1.4, height + top * 1.4
        ImageDraw.Draw(card).rectangle(rule, outline=ink, width=2)
    if rng.random() < 0.6:
        write(card, (card.width / 2, card.height - below * 0.35), rng.choice(CAPTIONS), width * 0.8, ink)
    card.paste(image, (left, top))
    return card


def framed(image, rng, border=None):
    """In a carved frame, whose width is a share of the picture's short side."""
    side = round(min(image.size) * (border or rng.uniform(0.12, 0.28)))
    size = image.width + 2 * side, image.height + 2 * side
    y, x = np.ogrid[: size[1], : size[0]]
    depth = np.minimum(np.minimum(x, size[0] - x), np.minimum(y, size[1] - y)) / side
    relief = 28 * np.sin(depth * rng.uniform(10, 25)) + rng.uniform(8, 25) * noise(size, 7, rng)
    frame = picture_of(np.array(rng.choice([(170, 130, 55), (85, 55, 35)])) + relief[..., None])
    frame.paste(image, (side, side))
    return frame


def with_chart_and_scale(image, rng):
    """A colour chart in one bottom corner and a scale bar in the other."""
    result = image.copy()
    draw, patch = ImageDraw.Draw(result), round(image.width * rng.uniform(0.04, 0.06))
    top = image.height - 4 * patch - 8
    for index in range(24):
        x, y = 8 + index % 6 * patch, top + index // 6 * patch
        draw.rectangle((x, y, x + patch, y + patch), colour(rng), "black", 2)
    for index in range(6):
        x, y = image.width - (7 - index) * patch, image.height - patch - 8
        draw.rectangle((x, y, x + patch, y + patch / 2), "white" if index % 2 else "black", "black")
        write(result, (x, y - patch / 3), f"{index}0", patch / 2, "black")
    return result
