import random
from contextlib import suppress

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from deeptag.core.keywords import merged, sidecars_by_owner
from deeptag.imaging.keywords.blocks import Damaged
from deeptag.imaging.keywords.reading import embedded_keywords, sidecar_keywords
from deeptag.imaging.keywords.writing import copy_of, splices_for
from tests.exiftool import exiftool, facts_of, keywords_in, sidecar

PIXELS = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
LONG = "พระพุทธรูปปางมารวิชัยประทับนั่งขัดสมาธิ"
OURS = ["Architecture|เจดีย์|Bell-shaped", "1962", "AC/DC & <Co>", "Café", LONG]
WRITABLE = ["a.jpg", "a.mpo", "a.png", "a.tif", "big.tif", "a.jp2", "a.webp", "lossless.webp"]


def save(path, **options):
    if path.name == "big.tif":
        tifffile.imwrite(path, np.stack([PIXELS, ~PIXELS]), bigtiff=True, byteorder=">", photometric="rgb")
    elif path.suffix == ".heic":
        pillow_heif.from_pillow(Image.fromarray(PIXELS)).save(path)
    elif path.suffix == ".mpo":
        Image.fromarray(PIXELS).save(path, save_all=True, append_images=[Image.fromarray(~PIXELS)])
    else:
        Image.fromarray(PIXELS).save(path, lossless=path.stem == "lossless", **options)
    return path


def frames(path):
    if path.suffix == ".tif":
        return tifffile.imread(path).tobytes()
    with Image.open(path) as image:
        return [image.seek(frame) or image.tobytes() for frame in range(getattr(image, "n_frames", 1))]


def tags_in(path):
    keywords = embedded_keywords(path)
    assert keywords.faults == []
    return set(merged([keywords]))


@pytest.fixture(scope="module")
def catalogued(tmp_path_factory):
    """Every format, as ExifTool writes keywords into it. It cannot write BigTIFF."""
    folder = tmp_path_factory.mktemp("catalogued")
    files = [save(folder / name) for name in (*WRITABLE, "a.heic", "a.avif", "a.gif")]
    exiftool(
        *("-overwrite_original", "-XMP-dc:Subject=1962", "-XMP-dc:Subject=Bell", "-XMP-dc:Subject=B/W"),
        *(
            "-XMP-lr:HierarchicalSubject=เจดีย์|Bell",
            "-XMP-digiKam:TagsList=Medium/B/W",
            "-XMP-dc:Rights=© Musée",
        ),
        *("-IPTC:Keywords=Café", "-IPTC:By-line=Zoë", "-EXIF:Artist=Malee"),
        *(file for file in files if file.name != "big.tif"),
    )
    return folder


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.jp2", "a.webp", "a.heic", "a.avif", "a.gif"])
def test_every_place_for_keywords_is_read_and_merged(catalogued, name):
    only_in_iptc = {"Café"} if name.endswith(("jpg", "png", "tif", "jp2")) else set()
    assert tags_in(catalogued / name) == {"1962", "เจดีย์|Bell", "Medium|B/W"} | only_in_iptc


@pytest.mark.parametrize("bare", [False, True], ids=["catalogued", "bare"])
def test_exiftool_reads_a_copy_back_equal_and_all_else_survives(catalogued, tmp_path, bare):
    (tmp_path / "copies").mkdir()
    masters = [save(tmp_path / name) if bare else catalogued / name for name in WRITABLE]
    copies = [tmp_path / "copies" / master.name for master in masters]
    for master, copy in zip(masters, copies, strict=True):
        copy.write_bytes(b"".join(copy_of(master, splices_for(master, OURS))))
        assert (frames(copy), tags_in(copy)) == (frames(master), set(OURS)), copy.name
    before, after = facts_of(*masters), facts_of(*copies)
    names = sorted(path.split("|")[-1] for path in OURS)
    for name, facts in after.items():
        has_iptc = name.endswith(("jpg", "mpo", "tif")) or "IPTC:By-line" in before[name]
        assert keywords_in(facts) == {"flat": names, "paths": sorted(OURS), "iptc": names * has_iptc}, name
        assert "ExifTool:Warning" not in facts and "XMP-digiKam:TagsList" not in facts, name
        for field in ("XMP-dc:Rights", "IPTC:By-line", "IFD0:Artist"):
            assert facts.get(field) == before[name].get(field), (name, field)
    assert bare or after["a.jpg"]["IPTC:By-line"] == "Zoë"


def test_a_cut_or_garbled_copy_in_iptc_is_no_second_keyword(tmp_path):
    cut, garbled = save(tmp_path / "cut.jpg"), save(tmp_path / "garbled.jpg")
    for file, declared in ((cut, ["-IPTC:CodedCharacterSet=UTF8"]), (garbled, [])):
        word = LONG if declared else "เจดีย์"
        exiftool(*declared, f"-IPTC:Keywords={word}", "-IPTC:Keywords=Été", f"-XMP-dc:Subject={word}", file)
        assert tags_in(file) == {word, "Été"}


def test_keywords_that_overflow_a_jpeg_segment_are_read_and_never_left_stale(tmp_path):
    words = {f"{number} {LONG}" for number in range(600)}
    exiftool(*(f"-XMP-dc:Subject={word}" for word in words), file := save(tmp_path / "a.jpg"))
    assert tags_in(file) == words
    with pytest.raises(Damaged, match="segment"):
        splices_for(file, OURS)


@pytest.mark.parametrize(
    ("packet", "read", "fault"),
    [
        (sidecar(["Stupa"]).decode().encode("utf-16"), ["Stupa"], None),
        (
            b"\xef\xbb\xbf\n" + sidecar(["Temple", "Stupa"], ["Temple|Stupa"]) + b"\0\0",
            ["Temple|Stupa", "Temple"],
            None,
        ),
        (sidecar(["Places|Siam", "Siam"]), ["Places|Siam"], None),
        (sidecar(["Stupa", "R&D"]), ["Stupa"], "not well-formed"),
        (sidecar(["Stupa", "x" * 600]), ["Stupa"], "1 of its keywords were left out"),
        (b'<!DOCTYPE x [<!ENTITY a "b">]>' + sidecar(["&a;"]), [], "document type"),
        (b"<a>" * 100, [], "nested"),
    ],
    ids=["utf-16", "padded", "bridge", "broken", "long", "entities", "deep"],
)
def test_a_sidecar_gives_what_it_can_and_names_what_it_cannot(tmp_path, packet, read, fault):
    (file := tmp_path / "a.xmp").write_bytes(packet)
    keywords = sidecar_keywords([(file, "a.xmp")])
    assert merged([keywords]) == read
    assert [fault in found for found in keywords.faults] == [True] * bool(fault)


def test_sidecars_belong_to_their_pictures_under_either_name():
    names = ["a.TIF", "a.jpg", "a.XMP", "a.tif.xmp", "A.png", "v1.2/b.jpg", "v1.2/b.xmp", "lost.xmp"]
    assert sidecars_by_owner(names) == {
        "a.TIF": ["a.tif.xmp", "a.XMP"],
        "a.jpg": ["a.XMP"],
        "v1.2/b.jpg": ["v1.2/b.xmp"],
    }


def test_damage_anywhere_is_a_fault_and_never_a_crash(catalogued, tmp_path):
    chance, faults = random.Random(0), 0
    for name in WRITABLE * 60:
        data = bytearray((catalogued / name).read_bytes())
        for _ in range(4):
            data[chance.randrange(min(len(data), chance.choice([64, 1500, len(data)])))] = chance.randrange(
                256
            )
        (file := tmp_path / name).write_bytes(
            data[: chance.choice([len(data), len(data), chance.randrange(len(data))])]
        )
        faults += len(embedded_keywords(file).faults)
        with suppress(Damaged):
            splices_for(file, OURS)
    assert faults > 50
