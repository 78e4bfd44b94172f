import os

from deeptag.ingestion.folder_walk import FolderWalk


def test_a_files_uri_is_the_one_that_earlier_imports_stored(tmp_path):
    folder = tmp_path.resolve() / "box 1 #ü"
    folder.mkdir()
    names = ["plain.jpg", "a b+c%20~&?.JPG", "เจดีย์.tif", os.fsdecode(b"latin-\xe9.jpg")]
    for name in names:
        (folder / name).touch()
    found = FolderWalk().images([tmp_path], [], [])
    assert {file.uri for file in found} == {(folder / name).as_uri() for name in names}
