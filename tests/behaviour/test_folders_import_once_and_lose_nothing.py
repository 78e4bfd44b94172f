import os
import shutil

import pytest

from deeptag.client import BackfillResult, Box, ImageChange, ImportResult
from deeptag.core.errors import Forbidden, InvalidInput, NotFound
from tests.photos import save_photo, save_photos
from tests.processes import eventually


def test_bad_files_are_listed_and_the_rest_go_on(client, collection, folder, import_folder):
    whole = save_photo(folder / "sub" / "GOOD.JPG").read_bytes()
    (folder / "no-suffix").write_bytes(whole)
    (folder / os.fsdecode(b"latin-\xe9.jpg")).write_bytes(whole)
    (folder / "cut.jpg").write_bytes(whole[:9000])
    (folder / "empty.png").touch()
    (folder / "gone.jpg").symlink_to(folder / "nowhere.jpg")
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.jpg")
    for name in ("text.tif", "notes.txt", "Thumbs.db", "._GOOD.JPG"):
        (folder / name).write_text("words")

    result = import_folder()

    assert {image.filename for image in client.images(collection)} == {
        "GOOD.JPG",
        "no-suffix",
        "latin-\ufffd.jpg",
    }
    reasons = {failure.filename: failure.reason for failure in result.failed}
    assert set(reasons) == {"cut.jpg", "empty.png", "gone.jpg", "pipe.jpg", "text.tif"}
    assert "truncated" in reasons["cut.jpg"]
    assert "empty" in reasons["empty.png"]
    assert (result.added, [skipped.filename for skipped in result.skipped]) == (3, ["notes.txt"])


def test_a_second_import_does_not_read_unchanged_files(folder, import_folder):
    (file,) = save_photos(folder, 1)
    import_folder()
    before = file.stat()
    file.write_bytes(bytes(before.st_size))  # Reading this would fail.
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert import_folder() == ImportResult(added=0, unchanged=1, failed=[])


def test_a_touched_file_is_unchanged_and_an_edited_one_is_a_new_version(
    client, collection, folder, import_folder, ids
):
    touched, edited = save_photos(folder, 2)
    import_folder()
    before = ids()
    client.update_image(collection, before[1], ImageChange(add_tags=["Kept"]))
    os.utime(touched, (1, 1))
    save_photo(edited, "flower")

    assert import_folder() == ImportResult(added=1, replaced=1, unchanged=1, failed=[])
    assert ids() == before
    best = client.search(collection, file=edited).hits[0]
    assert (best.id, best.version, best.tags[0].name, best.score > 0.999) == (before[1], 2, "Kept", True)


def test_an_absent_drive_deletes_nothing(client, collection, folder, import_folder, ids, tmp_path):
    save_photos(folder, 2)
    import_folder()
    before = ids()
    shutil.rmtree(folder)

    (failure,) = import_folder().failed
    assert failure.filename == folder.name
    assert ids() == before
    assert client.thumbnail(collection, before[0]).startswith(b"\xff\xd8")
    assert client.search(collection, image_id=before[0], box=Box(0, 0, 200, 200)).hits[0].id == before[1]
    with pytest.raises(NotFound, match="no longer where"):
        client.download_original(collection, before[0], tmp_path / "a.jpg")
    assert client.result(client.add_model(collection, "resnet50"), BackfillResult).embedded == 2


def test_copied_masters_outlive_their_folder(client, collection, folder, import_folder, ids, tmp_path):
    master = save_photo(folder / "a.jpg").read_bytes()
    import_folder()
    assert import_folder(copy_originals=True).unchanged == 1
    shutil.rmtree(folder)
    client.download_original(collection, ids()[0], tmp_path / "a.jpg")
    assert (tmp_path / "a.jpg").read_bytes() == master


def test_folders_become_tags_but_a_removed_tag_stays_removed(client, collection, folder, import_folder, ids):
    for path in ("Stupa/Bell/a.jpg", "Stupa/b.jpg", "c.jpg"):
        save_photo(folder / path)
    import_folder()
    import_folder(label_folders="type")
    tags = {
        image.filename: [(tag.facet, tag.path) for tag in image.tags] for image in client.images(collection)
    }
    assert tags == {"a.jpg": [("type", "Stupa|Bell")], "b.jpg": [("type", "Stupa")], "c.jpg": []}

    client.update_image(collection, ids({"filename": "b.jpg"})[0], ImageChange(tags=[]))
    import_folder(label_folders="type")
    assert ids({"tags": ["stupa"]}) == ids({"filename": "a.jpg"})


def test_a_cancelled_import_keeps_its_work_and_resumes(client, collection, folder, ids):
    save_photos(folder, 90)
    job = client.import_folders(collection, [folder])
    eventually(lambda: client.job(job.id).done)
    with pytest.raises(NotFound):
        client.cancel_job(job.id + 1)  # In a cluster, one of its parts.
    cancelled = client.wait(client.cancel_job(job.id))
    assert cancelled.status == "cancelled"
    assert 0 < cancelled.result.added == len(ids()) < 90

    assert client.result(client.resume_job(job.id), ImportResult) == ImportResult(
        added=90, unchanged=0, failed=[]
    )
    assert (len(ids()), client.job(job.id).done, client.job(job.id).total) == (90, 90, 90)


def test_a_backbone_added_during_an_import_misses_no_image(client, collection, folder):
    files = save_photos(folder, 40)
    importing = client.import_folders(collection, [folder])
    eventually(lambda: client.job(importing.id).done)
    client.add_model(collection, "resnet50")
    eventually(lambda: all(job.status == "succeeded" for job in client.jobs(collection)))
    assert len(client.search(collection, file=files[0], model="resnet50", k=100).hits) == 40


def test_imports_stay_inside_the_import_roots(client, collection, folder, import_folder, ids, tmp_path):
    outside = save_photo(tmp_path / "private" / "a.jpg")
    for path in (outside.parent, folder / ".." / ".." / tmp_path.name):
        with pytest.raises(Forbidden, match="import roots"):
            client.import_folders(collection, [path])
    with pytest.raises(InvalidInput, match="absolute"):
        client.import_folders(collection, ["photos"])
    (folder / "file.jpg").symlink_to(outside)
    (folder / "folder").symlink_to(outside.parent)
    assert [failure.filename for failure in import_folder().failed] == ["file.jpg", "folder"]
    assert ids() == []


def test_a_master_swapped_for_a_link_serves_nothing_else(
    client, collection, folder, import_folder, ids, tmp_path
):
    master, private = save_photo(folder / "a.jpg"), tmp_path / "private"
    import_folder()
    private.write_bytes(bytes(master.stat().st_size))
    shutil.copystat(master, private)
    master.unlink()
    master.symlink_to(private)
    with pytest.raises(NotFound):
        client.download_original(collection, ids()[0], tmp_path / "got")
