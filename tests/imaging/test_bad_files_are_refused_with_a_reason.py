import zlib

import pillow_heif
import pytest

from deeptag.core.box import Box
from deeptag.core.errors import InvalidInput, TooLarge, UnreadableImage
from deeptag.imaging.decoding import decode
from tests.imaging.pictures import (
    assert_close,
    digest_of,
    pixels_of,
    save,
    save_dng,
    save_tiff,
    scene,
    textured,
)

pillow_heif.register_heif_opener()

SUFFIXES = ["jpg", "png", "tif", "webp", "jp2", "avif", "heic", "gif", "bmp", "dng"]
JPEGS = [{}, {"progressive": True}, {"subsampling": 0, "restart_marker_rows": 1}]


def sample(folder, suffix):
    return (save_dng if suffix == "dng" else save)(folder / f"sample.{suffix}", textured(200, 160))


def rewritten(path, change):
    path.write_bytes(change(path.read_bytes()))
    return path


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "the file is empty"),
        (b"BMW catalogue, spring edition", "not an image"),
        (b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>', "not an image"),
        (b"P5 1 1 255 a", "not an image"),
        (b"%PDF-1.4", "not an image"),
        (b"\x89PNG\r\n\x1a\n" + b"junk" * 50, "the PNG data"),
    ],
)
def test_what_is_not_an_image(tmp_path, content, reason):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(UnreadableImage, match=reason):
        pixels_of(tmp_path / "a.jpg")


def test_a_missing_file(tmp_path):
    with pytest.raises(UnreadableImage, match=r"^the file cannot be read \(No such file or directory\)$"):
        pixels_of(tmp_path / "gone.jpg")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kept", [0.5, 0.9])
@pytest.mark.parametrize("read", [pixels_of, digest_of])
def test_a_truncated_file(tmp_path, suffix, kept, read, capfd):
    path = rewritten(sample(tmp_path, suffix), lambda data: data[: int(len(data) * kept)])
    with pytest.raises(UnreadableImage, match=r"^the [\w ]+ data ends early \(truncated file\)$"):
        read(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_cut_inside_its_header_is_refused_without_its_path(tmp_path, suffix):
    with pytest.raises(UnreadableImage) as refusal:
        pixels_of(rewritten(sample(tmp_path, suffix), lambda data: data[:30]))
    assert "sample" not in str(refusal.value)


def test_damage_inside_compressed_data(tmp_path):
    path = save_tiff(tmp_path / "a", textured(200, 160), compression="zlib")
    with pytest.raises(UnreadableImage, match="the TIFF data is damaged"):
        pixels_of(rewritten(path, lambda data: data[:5000] + bytes(20000) + data[25000:]))


@pytest.mark.parametrize("options", JPEGS)
@pytest.mark.parametrize("lost", [1, 2, 7])
def test_a_jpeg_that_lacks_only_its_last_bytes_is_accepted(tmp_path, options, lost):
    path = save(tmp_path / "a.jpg", textured(1000, 900), **options)
    whole = pixels_of(path)
    assert_close(pixels_of(rewritten(path, lambda data: data[:-lost])), whole, 0.05)


@pytest.mark.parametrize("options", JPEGS)
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9", bytes(100_000)], ids=["cut", "closed", "zeroed"])
@pytest.mark.parametrize("kept", [0.2, 0.6, 0.98])
def test_a_jpeg_that_lacks_picture_is_refused_however_it_ends(tmp_path, options, ending, kept):
    path = save(tmp_path / "a.jpg", textured(400, 300), **options)
    with pytest.raises(UnreadableImage, match="the JPEG data ends early"):
        pixels_of(rewritten(path, lambda data: data[: int(len(data) * kept)] + ending))


@pytest.mark.parametrize(
    "flaw",
    [
        lambda data: data + b"a maker's trailer",
        lambda data: data.replace(b"\xff\xdb", b"stray\xff\xdb", 1),
        lambda data: data[:2] + b"\xff\xe1\0\x14Exif\0\0II*\0\xff\xff\xff\x7fjunk" + data[2:],
    ],
)
def test_harmless_flaws_in_a_jpeg_are_passed_over(tmp_path, flaw, recwarn):
    path = save(tmp_path / "a.jpg", textured(1000, 900))
    whole = pixels_of(path)
    assert_close(pixels_of(rewritten(path, flaw)), whole)
    assert not recwarn


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_pixel_limit_is_exact(tmp_path, suffix):
    path = sample(tmp_path, suffix)
    assert decode(path, max_pixels=32_000).width == 200
    with pytest.raises(TooLarge, match=r"32,000 pixels \(200 x 160\); the limit is 31,999"):
        decode(path, max_pixels=31_999)


def test_the_pixel_limit_needs_only_the_header(tmp_path):
    header = b"IHDR" + (90_000).to_bytes(4) * 2 + b"\x08\x02\0\0\0"
    path = save(tmp_path / "a.png", scene())
    with pytest.raises(TooLarge, match="8,100,000,000 pixels"):
        pixels_of(
            rewritten(path, lambda data: data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:])
        )


@pytest.mark.parametrize(
    "box", [Box(0, 0, 0, 5), Box(-1, 0, 5, 5), Box(90, 0, 7, 5), Box(0, 60, 5, 5), Box(9, 9, 5, -5)]
)
def test_a_box_that_is_empty_or_outside(tmp_path, box):
    with pytest.raises(InvalidInput, match="96 x 64"):
        pixels_of(save(tmp_path / "a.png", scene()), box)
