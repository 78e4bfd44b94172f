import io
import subprocess
import sys

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image

from deeptag.core.box import Box
from deeptag.imaging.readers import tiff
from tests.imaging.pictures import (
    SRGB_PRIMARIES,
    assert_close,
    deepen,
    linear_grey_profile,
    linear_profile,
    pixels_of,
    save,
    save_tiff,
    scene,
    srgb_profile,
    srgb_to_linear,
)

RGB = scene()
GREY = RGB[..., 0]
PLANES = np.moveaxis(RGB, 2, 0)
INKS = np.dstack([255 - RGB, np.zeros_like(GREY)])
HALF = np.full_like(GREY, 128)

COLOUR_FORMS = {
    "bigtiff": (RGB, {"bigtiff": True}),
    "big-endian bigtiff": (deepen(RGB), {"bigtiff": True, "byteorder": ">"}),
    "tiled": (RGB, {"tile": (32, 32), "compression": "zlib"}),
    "planar": (PLANES, {"planarconfig": "separate"}),
    "tiled planar": (deepen(PLANES), {"planarconfig": "separate", "tile": (32, 32)}),
    "tiled planar with alpha": (
        np.stack([*PLANES, GREY | 255]),
        {"planarconfig": "separate", "tile": (32, 32), "extrasamples": ["unassalpha"]},
    ),
    "predictor": (deepen(RGB), {"compression": "zlib", "predictor": True}),
    "12 bits in 16": (deepen(RGB) >> 4, {}),
    "12 bits in 16 with sRGB": (deepen(RGB) >> 4, {"iccprofile": srgb_profile()}),
    "12 bits in 16 with full alpha": (np.dstack([deepen(RGB) >> 4, deepen(GREY | 255)]), {}),
    "lzma": (RGB, {"compression": "lzma"}),
    "10 bits in 16": (deepen(RGB) >> 6, {}),
    "8 bits in 16": (RGB.astype(np.uint16), {}),
    "32 bits": (RGB.astype(np.uint32) * 0x01010101, {}),
    "float": (RGB / np.float32(255), {}),
    "linear float": (srgb_to_linear(RGB / 255).astype(np.float32), {"iccprofile": linear_profile()}),
    "cmyk": (INKS, {"photometric": "separated"}),
    "deep cmyk": (deepen(INKS), {"photometric": "separated"}),
    "infrared channel": (np.dstack([RGB, HALF]), {"extrasamples": ["unspecified"]}),
    "damaged profile": (RGB, {"iccprofile": b"not a profile" * 20}),
    "profile for grey": (RGB, {"iccprofile": linear_grey_profile()}),
}
GREY_FORMS = {
    "white is zero": (255 - GREY, {"photometric": "miniswhite"}),
    "deep white is zero": (deepen(255 - GREY), {"photometric": "miniswhite"}),
    "12 bits in 16": (deepen(GREY) >> 4, {}),
    "palette": (255 - GREY, {"photometric": "palette", "colormap": deepen(np.mgrid[:3, 255:-1:-1][1])}),
    "linear": ((srgb_to_linear(GREY / 255) * 65535).astype(np.uint16), {"iccprofile": linear_grey_profile()}),
}


@pytest.mark.parametrize("form", COLOUR_FORMS)
def test_colour_forms(tmp_path, form):
    samples, options = COLOUR_FORMS[form]
    assert_close(pixels_of(save_tiff(tmp_path / "a", samples, **options)), RGB, 0.5)


@pytest.mark.parametrize("form", GREY_FORMS)
def test_grey_forms(tmp_path, form):
    samples, options = GREY_FORMS[form]
    path = save_tiff(tmp_path / "a", samples, **{"photometric": "minisblack", **options})
    assert_close(pixels_of(path), np.dstack([GREY] * 3), 0.5)


def test_bilevel_either_way_round(tmp_path):
    light = GREY > 100
    expected = np.dstack([light * 255] * 3)
    assert_close(pixels_of(save(tmp_path / "fax.tif", light, compression="group4")), expected)
    assert_close(pixels_of(save_tiff(tmp_path / "inverse", ~light, "miniswhite")), expected)


@pytest.mark.parametrize("widen", [np.asarray, deepen])
def test_premultiplied_alpha(tmp_path, widen):
    path = save_tiff(tmp_path / "a", widen(np.dstack([RGB // 2, HALF])), extrasamples=["assocalpha"])
    assert_close(pixels_of(path), RGB // 2 + 127, 1)


@pytest.mark.parametrize(("dtype", "scales"), [("u1", (2.55, 1, 1)), ("u2", (655.35, 256, 256))])
@pytest.mark.parametrize(("encoding", "centre"), [("cielab", 0), ("icclab", 128)])
def test_lab_is_relative_to_d50(tmp_path, dtype, scales, encoding, centre):
    xyz = srgb_to_linear(RGB / 255) @ SRGB_PRIMARIES.T / SRGB_PRIMARIES.sum(axis=1)
    x, y, z = np.moveaxis(np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116), 2, 0)
    lab = np.dstack([116 * y - 16, 500 * (x - y) + centre, 200 * (y - z) + centre])
    path = save_tiff(
        tmp_path / "a", np.rint(lab * scales).astype(int).astype(dtype), encoding, compression="zlib"
    )
    assert_close(pixels_of(path), RGB, 1.5)


def test_a_linear_master_keeps_its_shadows(tmp_path):
    dark = RGB // 6
    linear = np.rint(srgb_to_linear(dark / 255) * 65535).astype(np.uint16)
    assert_close(pixels_of(save_tiff(tmp_path / "a", linear, iccprofile=linear_profile())), dark, 0.6)


def test_a_dark_part_of_a_deep_picture_stays_dark(tmp_path):
    samples = np.full((600, 50, 3), 8 * 257, np.uint16)
    samples[-1, -1] = 65535
    assert (pixels_of(save_tiff(tmp_path / "a", samples), Box(0, 0, 40, 40)) == 8).all()


@pytest.mark.parametrize("suffix", [".tif", ".jpg"])
def test_a_press_profile_is_applied(tmp_path, suffix):
    muted, path = RGB // 3 + 90, tmp_path / f"a{suffix}"
    pyvips.Image.new_from_array(muted, interpretation="srgb").colourspace("cmyk").write_to_file(path, Q=95)
    assert_close(pixels_of(path), muted, 8)
    with Image.open(path) as inks:
        assert np.abs(np.asarray(inks.convert("RGB"), float) - muted).mean() > 12


@pytest.mark.parametrize("compression", ["tiff_lzw", "jpeg", None])
def test_luma_and_chroma(tmp_path, compression):
    path = save(tmp_path / "a.tif", Image.fromarray(RGB).convert("YCbCr"), compression=compression)
    assert_close(pixels_of(path), RGB, 2)


def test_old_style_jpeg(tmp_path):
    jpeg = save(io.BytesIO(), RGB, format="JPEG", quality=95).getvalue()
    tags = [(65001, "I", 1, 0), (65002, "I", 1, len(jpeg))]
    options = {"shape": RGB.shape, "dtype": "u1", "compression": "zlib", "extratags": tags, "byteorder": "<"}
    path = save_tiff(tmp_path / "a", iter([jpeg]), rowsperstrip=64, **options)
    with tifffile.TiffFile(path, mode="r+") as file:
        page = file.pages.first
        for name, value in {259: 6, 262: 6, 65001: page.dataoffsets[0]}.items():
            page.tags[name].overwrite(value)
        for placeholder, code in {65001: 513, 65002: 514}.items():  # tifffile will not write these itself
            file.filehandle.seek(page.tags[placeholder].offset)
            file.filehandle.write(code.to_bytes(2, "little"))
    assert_close(pixels_of(path), RGB, 4)


@pytest.mark.parametrize("options", [{}, {"compression": "zlib", "rowsperstrip": 20}, {"byteorder": ">"}])
def test_large_planes_read_one_by_one_give_the_same_picture(tmp_path, monkeypatch, options):
    monkeypatch.setattr(tiff, "_LARGE_STRIP_BYTES", 0)
    assert_close(
        pixels_of(save_tiff(tmp_path / "a", deepen(PLANES), planarconfig="separate", **options)), RGB
    )


def layered(path, sizes, subfiletypes, **first):
    """Each picture is a flat grey of 50 times its number, which shows which one was read."""
    with tifffile.TiffWriter(path) as writer:
        for index, (size, subfiletype) in enumerate(zip(sizes, subfiletypes, strict=True)):
            options = {"subfiletype": subfiletype, "tile": (256, 256), **(first if index == 0 else {})}
            writer.write(np.full(size, 50 * index, np.uint8), metadata=None, **options)
    return path


@pytest.mark.parametrize("first", [{}, {"subifds": 3}])
def test_a_pyramid_is_read_at_the_smallest_level_that_is_enough(tmp_path, first):
    path = layered(
        tmp_path / "a", [(2001, 2401), (1000, 1200), (500, 600), (250, 300)], [0, 1, 1, 1], **first
    )
    assert_close(pixels_of(path), np.full((448, 538, 3), 100))
    assert (pixels_of(path, Box(100, 100, 1000, 1000)) == 50).all()
    assert (pixels_of(path, Box(100, 100, 500, 500)) == 0).all()


def test_a_smaller_second_page_is_not_a_level(tmp_path):
    assert (pixels_of(layered(tmp_path / "a", [(1000, 1200), (500, 600)], [0, 0])) == 0).all()


def test_a_thumbnail_that_comes_first_is_passed_over(tmp_path):
    assert_close(
        pixels_of(layered(tmp_path / "a", [(10, 12), (100, 120)], [1, 0])), np.full((100, 120, 3), 50)
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(("shape", "layout"), [((27000, 4000, 3), "contig"), ((3, 27000, 4000), "separate")])
def test_a_large_master_is_streamed(tmp_path, shape, layout):
    path = save_tiff(tmp_path / "a", None, shape=shape, dtype="u1", planarconfig=layout)  # 324 MB, sparse
    script = (
        "import sys, pathlib; from deeptag.imaging.decoding import decode, pixel_digest;"
        "[read(pathlib.Path(sys.argv[1]), max_pixels=10**9) for read in (decode, pixel_digest)];"
        "print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script, path])) < 200_000
