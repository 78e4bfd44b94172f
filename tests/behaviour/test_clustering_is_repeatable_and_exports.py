import csv
import io
import zipfile

import numpy as np
import pytest

from deeptag.client import ClusteringRequest, ClusteringResult, ImageChange
from deeptag.core.errors import InvalidInput
from tests.photos import random_vectors, save_photo, save_photos

SIZES = [40, 30, 20, 10]
TRUTH = np.repeat(range(4), SIZES)
BLOBS = 2 * random_vectors(4, seed=9)[TRUTH] + random_vectors(100)


@pytest.fixture
def cluster(client, collection):
    return lambda **request: client.result(
        client.cluster(collection, ClusteringRequest(**request)), ClusteringResult
    )


def rows_of(run):
    return [[int(member.filename[1:-4]) for member in cluster.members] for cluster in run.clusters]


@pytest.mark.parametrize("normalise", [False, True])
def test_clusters_distances_and_cost_are_right(client, load, cluster, normalise):
    load(BLOBS)
    run = client.run(cluster(k=4, normalise=normalise).runs[0].id)
    points = BLOBS / np.linalg.norm(BLOBS, axis=1, keepdims=True) if normalise else BLOBS

    assert run.sizes == SIZES
    cost = 0
    for number, (found, rows) in enumerate(zip(run.clusters, rows_of(run), strict=True)):
        assert set(TRUTH[rows]) == {number}
        distances = np.linalg.norm(points[rows] - points[rows].mean(axis=0), axis=1)
        assert [member.distance for member in found.members] == pytest.approx(np.sort(distances), rel=1e-4)
        assert distances == pytest.approx(np.sort(distances), rel=1e-4)
        cost += np.square(distances).sum()
    assert run.inertia == pytest.approx(cost, rel=1e-4)
    assert list(client.members(run.id, cluster=2)) == run.clusters[1].members


def test_a_seed_repeats_a_run_and_another_does_not(client, load, cluster):
    load(random_vectors(200))
    first, again, other = (
        [rows_of(client.run(run.id)) for run in cluster(k=[3, 7], seed=seed).runs] for seed in (1, 1, 2)
    )
    assert first == again != other
    assert rows_of(client.run(cluster(k=7, seed=1).runs[0].id)) == first[1]


def test_the_elbow_suggests_the_true_k(load, cluster):
    load(BLOBS)
    result = cluster(elbow_max_k=12)
    ((elbow,), (run,)) = result.elbows, result.runs
    assert (elbow.suggested_k, run.k, [point.k for point in elbow.points]) == (4, 4, list(range(1, 13)))
    assert elbow.points[0].inertia == pytest.approx(np.square(BLOBS - BLOBS.mean(axis=0)).sum(), rel=1e-4)
    assert elbow.points[3].inertia == pytest.approx(run.inertia)


def test_pca_keeps_the_clusters_and_drops_the_noise(load, cluster):
    load(BLOBS)
    whole, reduced = (cluster(k=4, pca=pca).runs[0] for pca in (None, 3))
    assert reduced.sizes == SIZES
    assert reduced.inertia < whole.inertia / 20


def test_a_filter_selects_what_is_clustered_and_the_run_outlives_its_images(
    client, collection, load, cluster, ids
):
    load(BLOBS)
    chosen = ids()[37:42]
    for image_id in chosen:
        client.update_image(collection, image_id, ImageChange(tags=["Stupa"]))
    (run,) = cluster(k=2, filter={"tags": ["Stupa"]}).runs
    client.delete_image(collection, chosen[0])
    assert [sorted(rows) for rows in rows_of(client.run(run.id))] == [[38, 39], [40, 41]]
    assert list(client.runs(collection)) == [run]
    assert (run.sizes, [found.size for found in client.run(run.id).clusters]) == ([3, 2], [2, 2])


def test_impossible_requests_get_clear_errors(client, collection, load, cluster):
    with pytest.raises(InvalidInput, match="has no images"):
        cluster(k=2)
    load(random_vectors(2)[[0, 0, 1]])
    for request, cause in [
        ({"k": [2, 4]}, "K = 4 is above the number of images selected, 3"),
        ({"k": 2, "filter": {"tags": ["none"]}}, "matches the filter"),
        ({"k": 2, "pca": 9}, "9 components of 3 images"),
        ({"k": [2, 3]}, "different pictures selected, 2"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            cluster(**request)
    assert list(client.runs(collection)) == []


def test_images_without_the_backbones_vector_are_reported(load, cluster):
    load(np.ones((1, 2048)), ["other.jpg"], model="resnet50")
    with pytest.raises(InvalidInput, match="vector from 'dinov2-small'"):
        cluster(k=1)
    load(random_vectors(2))
    assert cluster(k=1).without_vector == {"dinov2-small": 1}


def test_a_single_image_clusters(load, cluster):
    load(random_vectors(1))
    (run,) = cluster().runs
    assert (run.sizes, run.inertia) == ([1], pytest.approx(0, abs=1e-6))


def test_real_photos_cluster_by_subject_with_each_backbone(client, tmp_path):
    name = client.create_collection("two backbones", ["dinov2-small", "resnet50"]).name
    client.upload_batch(name, save_photos(tmp_path, 3) + save_photos(tmp_path, 2, "flower"))
    job = client.cluster(name, ClusteringRequest(k=2, models=["dinov2-small", "resnet50"]))
    runs = [client.run(run.id) for run in client.result(job, ClusteringResult).runs]
    assert [run.model for run in runs] == ["dinov2-small", "resnet50"]
    for run in runs:
        assert [{member.filename[:5] for member in found.members} for found in run.clusters] == [
            {"china"},
            {"flowe"},
        ]


def test_exports_hold_every_image_and_keep_names_as_text(
    client, http, collection, cluster, folder, import_folder, tmp_path
):
    picture = save_photo(tmp_path / "a.jpg").read_bytes()
    sent = [
        http.post(f"/v1/collections/{collection}/images", files={"file": (name, picture)}).json()["id"]
        for name in ("=cmd|'x'!A0.JPG", "../../เจดีย์")
    ]
    absent = save_photo(folder / "flower.tif", "flower")
    import_folder()
    absent.unlink()
    (run,) = cluster(k=2).runs

    client.export_run_folders(run.id, tmp_path / "run.zip")
    with zipfile.ZipFile(tmp_path / "run.zip") as archive:
        manifest = list(csv.DictReader(io.StringIO(archive.read("manifest.csv").decode("utf-8-sig"))))
        assert [(row["file"].removeprefix("'"), row["copy"]) for row in manifest] == [
            (f"cluster-01/=cmd_'x'!A0__{sent[0]}.JPG", "original"),
            (f"cluster-01/เจดีย์__{sent[1]}.jpg", "original"),
            (f"cluster-02/flower__{manifest[2]['id']}.jpg", "preview"),
        ]
        assert archive.read(manifest[0]["file"]) == picture

    client.export_run_table(run.id, tmp_path / "run.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "run.csv").read_text("utf-8-sig"))))
    assert [(row["cluster"], row["filename"]) for row in rows] == [
        ("1", "'=cmd|'x'!A0.JPG"),
        ("1", "เจดีย์"),
        ("2", "flower.tif"),
    ]
