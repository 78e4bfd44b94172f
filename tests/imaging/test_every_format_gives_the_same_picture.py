import os
import subprocess
import sys

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

from deeptag.core.box import Box
from deeptag.imaging.decoding import decode
from deeptag.imaging.formats import IMAGE_SUFFIXES, has_image_signature, suffix_for
from tests.imaging.pictures import (
    NO_LIMIT,
    assert_close,
    deepen,
    pixels_of,
    rotated_profile,
    save,
    save_dng,
    scene,
)

pillow_heif.register_heif_opener()

# Options for Pillow, the media type, and the mean error that the format's own losses explain.
FORMATS = {
    "jpeg": ({"format": "JPEG", "quality": 95}, "image/jpeg", 2),
    "progressive": ({"format": "JPEG", "quality": 95, "progressive": True}, "image/jpeg", 2),
    "png": ({"format": "PNG", "compress_level": 1}, "image/png", 0),
    "tiff": ({"format": "TIFF", "compression": "tiff_lzw"}, "image/tiff", 0),
    "webp": ({"format": "WEBP", "lossless": True, "method": 0}, "image/webp", 0),
    "jp2": ({"format": "JPEG2000"}, "image/jp2", 0),
    "j2c": ({"format": "JPEG2000", "no_jp2": True}, "image/j2c", 0),
    "avif": ({"format": "AVIF", "quality": 95, "speed": 10}, "image/avif", 2),
    "heic": ({"format": "HEIF", "quality": 90, "enc_params": {"preset": "ultrafast"}}, "image/heic", 2.5),
    "gif": ({"format": "GIF"}, "image/gif", 6),
    "bmp": ({"format": "BMP"}, "image/bmp", 0),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_is_read_by_its_signature_under_any_name(tmp_path, name, capfd):
    options, media_type, tolerance = FORMATS[name]
    path = save(tmp_path / "a", scene(), **options).rename(tmp_path / os.fsdecode(b"caf\xe9.txt[page=1]"))
    picture = decode(path, max_pixels=NO_LIMIT)
    assert_close(picture.pixels, scene(), tolerance)
    assert (picture.width, picture.height, picture.media_type) == (96, 64, media_type)
    assert picture.pixels.flags.c_contiguous and picture.pixels.dtype == np.uint8
    assert has_image_signature(path) and suffix_for(media_type) in IMAGE_SUFFIXES
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["jpeg", "png", "tiff", "webp", "jp2", "bmp"])
def test_reduction_gives_the_same_picture_in_every_format(tmp_path, name):
    large = scene(1301, 901)
    large[300:500, 400:700] = 250
    path = save(tmp_path / "a", large, **FORMATS[name][0])
    assert_close(pixels_of(path), cv2.resize(large, (647, 448), interpolation=cv2.INTER_AREA), 1.2)
    assert_close(pixels_of(path, Box(391, 283, 200, 100)), large[283:383, 391:591], 1.2)
    part = cv2.resize(large[3:900, 350:1250], (449, 448), interpolation=cv2.INTER_AREA)
    assert_close(pixels_of(path, Box(350, 3, 900, 897)), part, 1.2)


@pytest.mark.parametrize("name", ["jpeg", "png", "tiff", "webp", "avif", "heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_turned_upright(tmp_path, name, orientation):
    options, _, tolerance = FORMATS[name]
    stored = Image.fromarray(scene())
    exif = stored.getexif()
    exif[274] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    path = save(tmp_path / "a", scene(), exif=exif.tobytes(), **options)
    picture = decode(path, max_pixels=NO_LIMIT)
    assert (picture.height, picture.width) == upright.shape[:2]
    assert_close(picture.pixels, upright, tolerance)
    assert_close(pixels_of(path, Box(5, 9, 30, 20)), upright[9:29, 5:35], tolerance * 1.5)


@pytest.mark.parametrize("name", ["jpeg", "png", "tiff", "webp", "avif", "heic"])
def test_an_embedded_profile_is_applied(tmp_path, name):
    options, _, tolerance = FORMATS[name]
    path = save(tmp_path / "a", scene()[..., [1, 2, 0]], icc_profile=rotated_profile(), **options)
    assert_close(pixels_of(path), scene(), tolerance + 0.5)


def test_jpeg_2000_that_starts_off_its_grids_origin(tmp_path):
    path = save(tmp_path / "a.jp2", scene(901, 901), offset=(5, 7), tile_size=(512, 512), tile_offset=(0, 0))
    assert_close(pixels_of(path), scene(448, 448), 1)


def test_a_profile_in_jpeg_2000_is_applied(tmp_path):
    data = save(tmp_path / "a.jp2", scene()[..., [1, 2, 0]]).read_bytes()
    header, colour, profile = data.index(b"jp2h") - 4, data.index(b"colr") - 4, rotated_profile()
    box = (11 + len(profile)).to_bytes(4) + b"colr\2\0\0" + profile
    length = (int.from_bytes(data[header : header + 4]) + len(box) - 15).to_bytes(4)
    (tmp_path / "b").write_bytes(
        data[:header] + length + data[header + 4 : colour] + box + data[colour + 15 :]
    )
    assert_close(pixels_of(tmp_path / "b"), scene(), 0.5)


@pytest.mark.parametrize("name", ["png", "tiff", "webp", "jp2", "avif", "heic"])
def test_transparency_is_laid_over_white(tmp_path, name):
    options, _, tolerance = FORMATS[name]
    alpha = np.broadcast_to(np.repeat(np.uint8([0, 128, 255]), 32)[:, None], (64, 96, 1))
    expected = scene() * (alpha / 255) + (255 - alpha)
    assert_close(
        pixels_of(save(tmp_path / "a", np.dstack([scene(), alpha]), **options)), expected, tolerance + 0.5
    )


@pytest.mark.parametrize("name", ["png", "gif"])
def test_a_transparent_palette_entry_is_white(tmp_path, name):
    image = Image.frombytes("P", (2, 1), b"\0\1")
    image.putpalette([0, 0, 0, 200, 10, 10])
    path = save(tmp_path / "a", image, transparency=0, **FORMATS[name][0])
    assert pixels_of(path).tolist() == [[[255, 255, 255], [200, 10, 10]]]


@pytest.mark.parametrize("name", ["jpeg", "png", "tiff", "jp2", "gif", "bmp"])
def test_grey_becomes_three_equal_channels(tmp_path, name):
    grey = scene()[..., 2]
    assert_close(pixels_of(save(tmp_path / "a", grey, **FORMATS[name][0])), np.dstack([grey] * 3), 0.5)


@pytest.mark.parametrize("name", ["jpeg", "tiff", "jp2"])
def test_inks_without_a_profile_are_complements(tmp_path, name):
    path = save(tmp_path / "a", Image.fromarray(scene()).convert("CMYK"), **FORMATS[name][0])
    assert_close(pixels_of(path), scene(), 1)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jp2"])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("bits", [12, 16])
def test_deep_samples_keep_their_black_and_white(tmp_path, suffix, channels, bits):
    if (suffix, channels, bits) == (".jp2", 4, 12):
        pytest.skip("JPEG 2000 with alpha is taken at the depth that it declares")
    plain = scene()
    plain[:20, :20], plain[:20, 20:40] = 255, 0
    plain = np.dstack([plain[..., 0]] * 3) if channels == 1 else plain
    samples = deepen(np.dstack([plain[..., ::-1], np.full((64, 96), 255)])[..., :channels]) >> (16 - bits)
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] if suffix == ".jp2" else []
    cv2.imwrite(str(tmp_path / f"a{suffix}"), samples, lossless)
    assert np.abs(pixels_of(tmp_path / f"a{suffix}") - plain.astype(int)).max() <= 1


@pytest.mark.parametrize("name", ["MPO", "GIF", "TIFF", "WEBP", "PNG"])
def test_the_first_of_several_frames_is_the_picture(tmp_path, name):
    red, blue = Image.new("RGB", (32, 32), "red"), Image.new("RGB", (32, 32), "blue")
    path = save(tmp_path / "a", red, format=name, save_all=True, append_images=[blue])
    assert_close(pixels_of(path), np.asarray(red), 2)


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_a_dng_is_developed_upright(tmp_path, orientation, turns):
    plain = scene()
    plain[:16, :16] = 255  # developing takes the brightest hundredth for white
    picture = decode(save_dng(tmp_path / "a.tif", plain, orientation), max_pixels=NO_LIMIT)
    assert picture.media_type == "image/x-adobe-dng"
    assert_close(picture.pixels, np.rot90(plain, turns), 4)


def test_a_small_jpeg_loads_no_other_decoder(tmp_path):
    script = (
        "import sys, pathlib; from deeptag.imaging.decoding import decode;"
        "decode(pathlib.Path(sys.argv[1]), max_pixels=10**6);"
        "print(*{'cv2', 'pyvips', 'rawpy', 'tifffile', 'pillow_heif'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, save(tmp_path / "a.jpg", scene())]) == b"\n"
