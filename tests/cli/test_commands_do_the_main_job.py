import shutil

import numpy as np
import pytest

from tests.photos import save_photos
from tests.processes import KEY, run, run_json, server


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    save_photos(folder / "Temple", 3)
    save_photos(folder / "Flower", 2, "flower")
    (folder / "empty.jpg").touch()
    return folder


@pytest.fixture(scope="module", params=["--data", "--url"])
def deeptag(request, tmp_path_factory, photos):
    """Runs a command, once on a served data directory and once through its URL. The collection `c` holds the photos."""
    data = tmp_path_factory.mktemp("data")

    def filled(*where):
        def command(*arguments, status=0):
            return run_json(*arguments, *where, status=status, api_key=KEY)

        added = command("add", "c", photos, "--label-folders", "subject", status=1)
        assert (added["added"], added["unchanged"]) == (5, 0)
        assert [(failure["filename"], failure["reason"]) for failure in added["failed"]] == [
            ("empty.jpg", "the file is empty")
        ]
        return command

    with server(data) as running:
        yield filled(request.param, data if request.param == "--data" else running.url)


def test_adding_again_changes_nothing(deeptag, photos):
    again = deeptag("add", "c", photos / "Flower" / ".." / "Temple")
    assert (again["added"], again["unchanged"], again["failed"]) == (0, 3, [])
    listed = deeptag("images", "c", "--tag", "flower")["items"]
    assert [(item["filename"], item["width"], item["tags"][0]["name"]) for item in listed] == [
        ("flower-000.jpg", 440, "Flower"),
        ("flower-001.jpg", 440, "Flower"),
    ]


def test_search_answers_each_picture_and_reports_the_bad_ones(deeptag, photos):
    queries = [
        photos / "Temple" / "china-001.jpg",
        photos / "empty.jpg",
        photos / "Flower" / "flower-000.jpg",
    ]
    answer = deeptag("search", "c", *queries, "-k", 2, status=1)
    assert [
        (result["filename"], result["hits"][0]["filename"], len(result["hits"]))
        for result in answer["results"]
    ] == [
        ("china-001.jpg", "china-001.jpg", 2),
        ("flower-000.jpg", "flower-000.jpg", 2),
    ]
    assert [failure["filename"] for failure in answer["failed"]] == ["empty.jpg"]


def test_cluster_exports_a_folder_a_cluster_and_never_overwrites(deeptag, photos, tmp_path):
    (made,) = deeptag("cluster", "c", "-k", 2, "--export", tmp_path)["runs"]
    for number, found in enumerate(made["clusters"], 1):
        names = {f"{member['filename'][:-4]}__{member['id']}.jpg" for member in found["members"]}
        assert {file.name for file in (tmp_path / f"cluster-0{number}").iterdir()} == names
    (copy,) = tmp_path.glob("cluster-02/flower-000__*")
    assert copy.read_bytes() == (photos / "Flower" / "flower-000.jpg").read_bytes()
    assert (
        "not an empty folder" in deeptag("runs", "export", made["id"], tmp_path, status=1)["error"]["detail"]
    )

    assert [
        run["k"] for run in deeptag("cluster", "c", "-k", "2,3", "--export", tmp_path / "more")["runs"]
    ] == [2, 3]
    assert len(list(tmp_path.glob("more/run-*/cluster-*"))) == 5


def test_duplicates_are_listed_and_a_table_is_never_overwritten_unasked(deeptag, tmp_path):
    table = tmp_path / "pairs.csv"
    pairs = deeptag("duplicates", "c", "--csv", table)["pairs"]
    assert [(pair["a"]["filename"][:5] == pair["b"]["filename"][:5], pair["relation"]) for pair in pairs] == [
        (True, "copy")
    ] * 4
    assert len(table.read_text().splitlines()) == 5
    table.write_text("my notes")
    assert "--force" in deeptag("duplicates", "c", "--csv", table, status=1)["error"]["detail"]
    assert table.read_text() == "my notes"
    deeptag("decide", "c", "not-duplicate", pairs[0]["a"]["id"], pairs[0]["b"]["id"])
    assert len(deeptag("duplicates", "c")["pairs"]) == 3


def test_a_deleted_image_stays_deleted_until_its_file_is_named(deeptag, photos):
    deeptag("add", "tidied", photos / "Flower")
    deeptag("image", "delete", "tidied", deeptag("images", "tidied")["items"][0]["id"])
    again = deeptag("add", "tidied", photos / "Flower")
    assert (again["added"], again["unchanged"], again["skipped"][0]["filename"]) == (0, 1, "flower-000.jpg")
    assert deeptag("add", "tidied", photos / "Flower" / "flower-000.jpg")["added"] == 1


def test_embedded_vectors_load_into_another_collection(deeptag, photos, tmp_path):
    deeptag("embed", photos / "Temple", photos / "Flower", "--model", "resnet50", "--out", tmp_path / "v.npz")
    with np.load(tmp_path / "v.npz") as file:
        assert (file["vectors"].shape, file["filenames"][3]) == ((5, 2048), "flower-000.jpg")
    assert deeptag("add", "loaded", tmp_path / "v.npz")["added"] == 5
    (result,) = deeptag("search", "loaded", photos / "Flower" / "flower-001.jpg")["results"]
    assert (result["hits"][0]["filename"], result["hits"][0]["score"]) == (
        "flower-001.jpg",
        pytest.approx(1, abs=1e-5),
    )
    assert (
        "not 'dinov2-small'"
        in deeptag("add", "c", tmp_path / "v.npz", "--model", "dinov2-small", status=1)["failed"][0]["reason"]
    )


def test_one_image_is_updated_fetched_and_deleted(tmp_path, photos):
    with server(tmp_path / "data"):

        def deeptag(*arguments):
            return run_json(*arguments, "--data", tmp_path / "data")

        source = photos / "Temple" / "china-000.jpg"
        deeptag("add", "c", source)
        updated = deeptag(
            "image", "update", "c", 1, "--add-tag", "A|B", "--set", "number=007", "--object", "o"
        )
        assert (updated["tags"][0]["name"], updated["metadata"], updated["objects"]) == (
            "B",
            {"number": "007"},
            ["o"],
        )
        assert len(deeptag("images", "c", "--where", "number=007")["items"]) == 1
        deeptag("image", "fetch", "c", 1, tmp_path / "back.jpg")
        assert (tmp_path / "back.jpg").read_bytes() == source.read_bytes()
        deeptag("image", "delete", "c", 1)
        assert deeptag("collections", "list")["items"][0]["image_count"] == 0


def test_explore_imports_clusters_and_serves_and_skips_its_own_data(photos, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "Holiday")
    for added in (5, 0):
        with server(folder / "data", "explore", folder, "-k", 2) as running:
            assert (running.announced["imported"]["added"], running.announced["runs"][0]["sizes"]) == (
                added,
                [3, 2],
            )
            assert running.client().collection("Holiday").image_count == 5


def test_mistakes_end_in_one_clear_line(tmp_path):
    for arguments, cause in [
        (["images", "absent"], "no collection named 'absent'"),
        (["cluster", "c", "-k", "0"], "k.0: "),
        (["add", "c", tmp_path, "--model", "resnet5"], "resnet50"),
    ]:
        finished = run(*arguments, "--data", tmp_path / "data")
        assert (finished.returncode, finished.stdout) == (1, "")
        assert cause in finished.stderr.splitlines()[-1]
        assert "Traceback" not in finished.stderr
