"""Families of pictures that share something conspicuous and are still no duplicates."""

from random import Random
from string import ascii_lowercase

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from benchmarks.duplicates import props

SIZE = 600, 480
BACKDROP_GRAINS = (3, 9, 30), ((40, 2), (90, 7)), ((2, 9), (9, 2), 14)


def _fitted(image):
    return ImageOps.fit(image, SIZE)


def _small_in_frame(image, rng):
    return props.framed(props.mounted(ImageOps.fit(image, (360, 300)), rng), rng)


def _backdrop(rng, roughness):
    return props.surface(SIZE, props.colour(rng, 90, 190), roughness, rng, rng.choice(BACKDROP_GRAINS))


def _with_object(backdrop, image, rng, size=1.0, stray=25):
    """A vessel of a shape of its own, 7 to 35% of the frame at size 1, decorated with the picture."""
    width, height = (round(size * side) for side in (rng.uniform(150, 360), rng.uniform(170, 360)))
    profile = 0.38 + 0.07 * props.noise((1, height), (1, height / 3), rng)
    mask = np.abs(np.linspace(-0.5, 0.5, width)) < profile
    position = [
        (whole - side) // 2 + rng.randint(-stray, stray)
        for whole, side in zip(SIZE, (width, height), strict=True)
    ]
    result = backdrop.copy()
    middle = ImageOps.crop(image, min(image.size) // 5)
    result.paste(ImageOps.fit(middle, (width, height)), position, Image.fromarray(mask))
    return result


def _on_textured_backdrop(image, shared, own):
    return _with_object(_backdrop(shared, shared.uniform(5, 16)), image, own)


def _small_on_backdrop(image, shared, own):
    return _with_object(_backdrop(shared, shared.uniform(5, 16)), image, own, size=0.55, stray=80)


def _plain_on_backdrop(image, shared, own):
    glaze = props.surface((200, 200), props.colour(own, 40, 220), 12, own, grains=[60])
    return _with_object(_backdrop(shared, shared.uniform(3, 12)), glaze, own, size=0.8)


def _beside_chart(image, shared, own):
    return _with_object(props.with_chart_and_scale(_backdrop(shared, 0.5), shared), image, own)


def _page(shared, own):
    """A leaf of a book on a scanner's bed, with a paper of its own and a page number."""
    page = props.surface((420, 580), props.colour(shared, 215, 240), shared.choice([0, 0.6, 1.5]), own)
    props.write(page, (210, 545), str(own.randint(10, 99)), 16, "black")
    for _ in range(own.randint(0, 3)):
        ImageDraw.Draw(page).circle((own.randint(0, 420), own.randint(0, 580)), own.uniform(1, 3), "tan")
    return ImageOps.expand(page, shared.choice([0, 12, 30]), "black")


def _line_of_text(page, y, width, rng):
    text = " ".join("".join(rng.choices(ascii_lowercase, k=rng.randint(2, 8))) for _ in range(20))
    ImageDraw.Draw(page).text((200 - width // 2, y), text[: width // 6], "black", font_size=14)


def _printed(image, shared, own):
    page = _page(shared, own)
    for y in range(70, 520, 18):
        _line_of_text(page, y, 300, own)
    return page


def _ruled(image, shared, own):
    page = _page(shared, own)
    for y in range(70, 520, shared.randint(20, 40)):
        ImageDraw.Draw(page).line((40, y, 400, y), "steelblue")
    ImageDraw.Draw(page).line((80, 40, 80, 560), "firebrick")
    return page


def _form(image, shared, own):
    """The same print on all, and three entries of its own on each."""
    page = _ruled(image, shared, own)
    for y in range(75, 500, 40):
        _line_of_text(page, y, 280, shared)
    for y in 135, 255, 375:
        _line_of_text(page, y, 140, own)
    return page


def _same_on_all(decorate):
    return lambda image, shared, own: decorate(_fitted(image), shared)


def _on_blank_page(decorate):
    return lambda image, shared, own: decorate(_page(shared, own), shared)


WITH_SUBJECT = {
    "watermark": _same_on_all(props.watermarked),
    "caption": _same_on_all(props.captioned),
    "card": _same_on_all(props.mounted),
    "frame": _same_on_all(props.framed),
    "mat-and-frame": lambda image, shared, own: _small_in_frame(image, shared),
    "backdrop": _on_textured_backdrop,
    "backdrop-small": _small_on_backdrop,
    "chart": _beside_chart,
}
WITHOUT_SUBJECT = {
    "backdrop-plain": _plain_on_backdrop,
    "printed": _printed,
    "form": _form,
    "blank-ruled": _ruled,
    "blank": lambda image, shared, own: _page(shared, own),
    "blank-watermark": _on_blank_page(props.watermarked),
    "blank-caption": _on_blank_page(props.captioned),
    "blank-chart": _on_blank_page(props.with_chart_and_scale),
}


def family(make, images, rng):
    """One picture for each of the images. What they share comes from one seed."""
    seed = rng.getrandbits(32)
    for image in images:
        picture = make(image, Random(seed), rng).filter(ImageFilter.GaussianBlur(0.5))
        yield props.picture_of(np.asarray(picture) + 1.5 * props.noise(picture.size, 1, rng)[..., None])
