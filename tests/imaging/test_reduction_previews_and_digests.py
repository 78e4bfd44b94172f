import io

import numpy as np
import pytest
from PIL import Image

from deeptag.core.box import Box
from deeptag.imaging.previews import encode_preview, read_preview, thumbnail
from deeptag.imaging.readers import jpeg
from tests.imaging.pictures import (
    assert_close,
    deepen,
    digest_of,
    pixels_of,
    rotated_profile,
    save,
    save_tiff,
    scene,
    srgb_profile,
    textured,
)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp", "jp2"])
@pytest.mark.parametrize(
    ("size", "reduced"),
    [((1, 1), (1, 1)), ((600, 900), (448, 672)), ((4000, 400), (1792, 179)), ((1, 9000), (1, 1792))],
)
def test_sizes_are_bounded_and_never_enlarged(tmp_path, suffix, size, reduced):
    pixels = pixels_of(save(tmp_path / f"a.{suffix}", Image.new("RGB", size, (200, 100, 50))))
    assert pixels.shape[1::-1] == reduced
    assert np.abs(pixels - np.array([200, 100, 50])).max() <= 3


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp"])
@pytest.mark.parametrize("side", [850, 1300, 2000])
def test_fine_lines_average_to_grey(tmp_path, suffix, side):
    lines = np.zeros((side, side), np.uint8)
    lines[:, ::2] = 255
    assert pixels_of(save(tmp_path / f"a.{suffix}", lines))[:, 2:-2].std() < 30  # point samples give 127


def test_a_preview_keeps_the_picture():
    pixels = scene(672, 448)
    assert_close(read_preview(encode_preview(pixels)), pixels, 1.5)
    assert_close(read_preview(encode_preview(pixels[:, ::-1])), pixels[:, ::-1], 1.5)


@pytest.mark.parametrize(
    ("size", "expected"), [(1, (1, 1)), (96, (96, 64)), (300, (300, 200)), (999, (672, 448))]
)
def test_a_thumbnail_fits_its_size(size, expected):
    small = Image.open(io.BytesIO(thumbnail(encode_preview(scene(672, 448)), size)))
    assert (small.format, small.size) == ("JPEG", expected)
    assert_close(np.asarray(small), np.asarray(Image.fromarray(scene(672, 448)).resize(expected)), 5)


@pytest.mark.parametrize("profile", [None, rotated_profile()], ids=["plain", "profiled"])
def test_lossless_conversions_of_a_jpeg_share_its_digest(tmp_path, profile):
    original = save(tmp_path / "a.jpg", textured(601, 523), icc_profile=profile)
    with Image.open(original) as image:
        copies = [save(tmp_path / f"b.{suffix}", image, icc_profile=profile) for suffix in ("png", "tif")]
        copies.append(save(tmp_path / "opaque.png", image.convert("RGBA"), icc_profile=profile))
    copies.append(save(tmp_path / "noted.jpg", textured(601, 523), icc_profile=profile, comment="1985.20"))
    assert {digest_of(copy) for copy in copies} == {digest_of(original)}


def test_depth_and_a_named_srgb_profile_do_not_change_the_digest(tmp_path):
    deep = save_tiff(tmp_path / "deep", deepen(scene()), iccprofile=srgb_profile())
    assert digest_of(deep) == digest_of(save(tmp_path / "a.bmp", scene()))


@pytest.mark.parametrize("orientation", range(2, 9))
def test_the_digest_is_of_the_upright_picture(tmp_path, orientation):
    stored = textured(601, 300)
    turned = save_tiff(tmp_path / "turned", stored, extratags=[(274, "H", 1, orientation)])
    with Image.open(
        save(tmp_path / "b.tif", stored, compression="packbits", tiffinfo={274: orientation})
    ) as image:
        upright = save(tmp_path / "upright.bmp", np.asarray(image))
    assert digest_of(turned) == digest_of(upright) != digest_of(save(tmp_path / "stored.bmp", stored))


def test_one_level_of_one_pixel_or_another_shape_changes_the_digest(tmp_path):
    flat = np.zeros((20, 30, 3), np.uint8)
    changed = flat.copy()
    changed[-1, -1, 2] = 1
    pictures = [flat, changed, flat.reshape(30, 20, 3)]
    assert len({digest_of(save(tmp_path / "a.png", pixels)) for pixels in pictures}) == 3


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_too_large_to_hold_is_streamed_to_the_same_pixels(tmp_path, monkeypatch, mode):
    path = save(tmp_path / "a.jpg", Image.fromarray(textured(601, 523)).convert(mode))
    digest, part = digest_of(path), pixels_of(path, Box(50, 300, 100, 90))
    monkeypatch.setattr(jpeg, "_MOST_PIXELS_HELD", 1000)
    assert digest_of(path) == digest
    assert_close(pixels_of(path, Box(50, 300, 100, 90)), part)
