import subprocess
import sys

import pytest

from deeptag.imaging.formats import format_of, has_image_signature, is_litter, suffix_for


@pytest.mark.parametrize("name", ["Thumbs.db", "._a.jpg", ".DS_Store", "Desktop.ini", "@eaDir", "__MACOSX"])
def test_litter(name):
    assert is_litter(name)


@pytest.mark.parametrize("name", ["thumbs", "Thumbs.db.jpg", "_DSC0001.NEF", ".a.jpg", "a._b.jpg", "Icon"])
def test_not_litter(name):
    assert not is_litter(name)


@pytest.mark.parametrize(
    ("start", "suffix"),
    [
        (b"II*\0\x10\0\0\0CR\x02\0", ".raw"),
        (b"\0\0\0\x18ftypcrx ", ".raw"),
        (b"II*\0\x08\0\0\0", ".tif"),
        (b"\0\0\0\x18ftypmif1\0\0\0\0mif1heic", ".heic"),
        (b"\0\0\0\x18ftypmif1\0\0\0\0mif1avif", ".avif"),
    ],
)
def test_formats_that_share_a_container_are_told_apart(start, suffix):
    assert suffix_for(format_of(start).media_type) == suffix


def test_a_video_a_folder_and_a_missing_file_are_not_images(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom")
    assert not any(map(has_image_signature, [tmp_path / "a.jpg", tmp_path, tmp_path / "gone.jpg"]))


def test_recognising_files_loads_no_library():
    script = "import sys, deeptag.imaging.formats; print(*{'numpy', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"\n"
