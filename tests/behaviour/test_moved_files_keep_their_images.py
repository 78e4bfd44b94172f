import shutil

import pytest

from deeptag.client import Client, ImageChange, ImportResult, NewKey
from tests.photos import save_photo, save_photos


@pytest.fixture
def placed(client, collection, folder):
    return lambda: {
        image.source.removeprefix(f"{folder.as_uri()}/"): (image.id, image.version)
        for image in client.images(collection)
    }


def test_a_moved_file_is_followed_a_copy_is_new_and_a_missing_one_is_reported(
    client, collection, folder, import_folder, placed, tmp_path
):
    moved, copied, lost, deleted = save_photos(folder / "in", 4)
    import_folder()
    first, second, third, fourth = placed().values()
    client.update_image(collection, first[0], ImageChange(add_tags=["Kept"]))
    client.delete_image(collection, fourth[0])
    (folder / "out").mkdir()
    shutil.copy(moved, folder / "out" / "renamed.jpg")
    shutil.copy2(copied, folder / "out")
    deleted.rename(folder / "out" / deleted.name)
    moved.unlink()
    lost.unlink()

    result = import_folder()

    assert (result.added, result.unchanged, result.moved, len(result.skipped)) == (1, 2, 1, 1)
    assert [(file.id, file.path) for file in result.missing] == [(third[0], str(lost))]
    now = placed()
    assert now.pop(f"out/{copied.name}") not in (first, second, third)
    assert now == {"out/renamed.jpg": first, f"in/{copied.name}": second, f"in/{lost.name}": third}
    image = client.image(collection, first[0])
    assert (image.filename, image.tags[0].name) == ("renamed.jpg", "Kept")
    client.download_original(collection, first[0], tmp_path / "master")

    (folder / "out").rename(folder / "elsewhere")
    result = client.result(client.import_folders(collection, [folder / "elsewhere"]), ImportResult)
    assert (result.added, result.moved, result.missing) == (0, 2, [])


def test_a_copy_does_not_take_the_image_of_a_drive_that_is_unplugged(client, collection, folder, placed):
    def imported(name):
        result = client.result(client.import_folders(collection, [folder / name]), ImportResult)
        return result.added, result.moved

    (folder / "mount point").mkdir()
    for number, name in enumerate(("drive/scans", "stick", "inbox")):
        (folder / name).mkdir(parents=True)
        save_photo(folder / name / "a.jpg", number=number)
        imported(name)
    before = placed()
    shutil.copytree(folder / "drive", folder / "backup")
    shutil.copytree(folder / "stick", folder / "copy", copy_function=shutil.copy)
    for name in ("drive", "stick"):
        shutil.rmtree(folder / name)
    # As after unmounting, the path leads to an empty folder that is older than the import.
    (folder / "drive").symlink_to("mount point")
    (folder / "filed").mkdir()
    (folder / "inbox" / "a.jpg").rename(folder / "filed" / "a.jpg")

    assert [imported(name) for name in ("backup", "copy", "filed")] == [(1, 0), (1, 0), (0, 1)]
    before["filed/a.jpg"] = before.pop("inbox/a.jpg")
    assert before.items() < placed().items()


def test_a_renumbered_series_moves_but_an_edited_master_stays(folder, import_folder, placed):
    for number, name in enumerate(("1", "2", "edited", "left", "right")):
        save_photo(folder / f"{name}.jpg", number=number)
    import_folder()
    before = placed()
    for old, new in (
        ("2", "3"),
        ("1", "2"),
        ("edited", "backup"),
        ("left", "_"),
        ("right", "left"),
        ("_", "right"),
    ):
        (folder / f"{old}.jpg").rename(folder / f"{new}.jpg")
    save_photo(folder / "1.jpg", "flower")
    save_photo(folder / "edited.jpg", "flower", 1)

    result = import_folder()

    assert (result.moved, result.added, result.replaced, result.missing) == (4, 3, 1, [])
    now = placed()
    for old, new in (("1", "2"), ("2", "3"), ("left", "right"), ("right", "left")):
        assert now[f"{new}.jpg"] == before[f"{old}.jpg"]
    assert now["edited.jpg"] == (before["edited.jpg"][0], 2)


def test_a_restricted_image_stays_hidden_wherever_its_file_goes(
    gateway, client, collection, folder, import_folder, placed, ids
):
    moved, lost, _ = save_photos(folder, 3)
    import_folder()
    for image_id in ids():
        client.update_image(collection, image_id, ImageChange(restricted=True))
    moved.rename(folder / "renamed.jpg")
    lost.unlink()
    with Client(gateway.url, client.issue_key(NewKey(holder="Volunteer", role="curate")).key) as volunteer:
        result = volunteer.result(volunteer.import_folders(collection, [folder]), ImportResult)
        assert (result, list(volunteer.images(collection))) == (
            ImportResult(added=0, unchanged=0, failed=[]),
            [],
        )
    assert placed()["renamed.jpg"] == (ids()[0], 1)
