import signal
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest

from deeptag.client import ImportResult, SweepResult, VerifyResult
from deeptag.core.clustering import ClusteringRequest, ClusteringResult
from deeptag.jobs.workers import WorkerPool
from tests.faults.traffic import (
    DIMENSION,
    Traffic,
    assert_whole_and_searchable,
    finished,
    import_under_way,
    patiently,
    save_pictures,
)
from tests.photos import cosines, save_vectors
from tests.processes import eventually

# Enough for a cluster to deal the import out in parts.
FILES = 52


@pytest.fixture
def survive(deployment, client, collection, folder):
    """Takes a part down during uploads, searches and an import, and brings only that part back."""

    def through(end, name):
        save_pictures(folder, FILES)
        with Traffic(deployment.url, collection).flowing() as traffic:
            job = import_under_way(deployment, client, collection, folder)
            end(name)
            traffic.wait_until_refused()
            deployment.start(name)
            traffic.wait_until_served()
        assert finished(client, job, ImportResult) == ImportResult(added=FILES, unchanged=0, failed=[])
        assert_whole_and_searchable(client, collection)
        assert sum(image.source is not None for image in client.images(collection)) == FILES
        return traffic

    return through


def test_ingestion_is_killed(deployment, survive):
    survive(deployment.kill, "ingestion")


def test_the_gateway_is_killed(cluster_only, deployment, survive):
    survive(deployment.kill, "gateway")


@pytest.mark.parametrize(
    ("how", "server"), [("stop", "triton"), ("stop", "minio"), ("stop", "postgres"), ("kill", "postgres")]
)
def test_a_server_goes_down(cluster_only, deployment, survive, how, server):
    traffic = survive(getattr(deployment, how), server)
    assert traffic.unanswered == 0
    assert server == "postgres" or {path for path, _ in traffic.refusals} == {"/images"}


def test_a_job_says_what_it_waits_for_and_blames_no_file(
    cluster_only, deployment, client, collection, folder
):
    client.upload(collection, *save_pictures(folder, 1))
    deployment.kill("minio")
    job = client.verify(collection)
    assert "object store" in eventually(lambda: client.job(job.id).error).detail
    deployment.start("minio")
    assert finished(client, job, VerifyResult) == VerifyResult(checked=1, damaged=[], away=[])


def test_search_is_killed_during_a_sweep(deployment, client, collection, folder):
    first, *_ = save_pictures(folder, 8, side=400)
    (folder / "again.jpg").write_bytes(first.read_bytes())
    client.result(client.import_folders(collection, [folder]), ImportResult)
    with Traffic(deployment.url, collection).flowing() as traffic:
        job = client.sweep_duplicates(collection)
        eventually(lambda: client.job(job.id).status == "running")
        deployment.kill("search")
        traffic.wait_until_refused()
        deployment.start("search")
        traffic.wait_until_served()
    finished(client, job, SweepResult)
    pairs = [{pair.a.filename, pair.b.filename} for pair in client.duplicate_pairs(collection)]
    assert pairs == [{"000.jpg", "again.jpg"}]


def test_a_sigterm_to_every_process_leaves_the_workers_to_their_service():
    with closing(WorkerPool(1)) as pool:
        assert pool.submit(signal.raise_signal, signal.SIGTERM).result() is None


def _load(client, collection, tmp_path, count):
    vectors = np.random.default_rng(count).normal(size=(count, DIMENSION)).astype(np.float32)
    client.result(client.load_vectors(collection, save_vectors(tmp_path / "v.npz", vectors)), ImportResult)
    return vectors


def test_clustering_is_killed_during_a_job(deployment, client, collection, tmp_path):
    _load(client, collection, tmp_path, 40)
    job = patiently(lambda: client.cluster(collection, ClusteringRequest(k=[2, 3])))
    eventually(lambda: client.job(job.id).status == "running")
    deployment.kill("clustering")
    deployment.start("clustering")
    assert [run.k for run in finished(client, job, ClusteringResult).runs] == [2, 3]
    assert [sum(run.sizes) for run in client.runs(collection)] == [40, 40]


def test_a_corrupt_snapshot_is_thrown_away(deployment, client, collection, tmp_path):
    vectors = _load(client, collection, tmp_path, 2000)
    expected = [f"v{row}.jpg" for row in np.argsort(-cosines(vectors, vectors[7]))[:10]]

    def nearest():
        return [hit.filename for hit in patiently(lambda: client.search(collection, vector=vectors[7])).hits]

    assert nearest() == expected
    deployment.stop("search")
    (snapshot,) = deployment.stored("snapshots")
    deployment.overwrite("snapshots", snapshot, b"IxMp" + bytes(4096))
    deployment.start("search")
    assert nearest() == expected
    assert snapshot not in deployment.stored("snapshots")


def test_a_file_that_crashes_its_decoder_fails_alone(deployment, client, collection, folder):
    poison = save_pictures(folder, 5)[2]
    with poison.open("ab") as file:
        file.truncate(2**36)  # Sparse. Whoever reads it has it open for long enough to be caught.

    def kill_its_reader():
        for worker in deployment.workers("ingestion"):
            with suppress(psutil.Error):
                if str(poison) in (opened.path for opened in worker.open_files()):
                    worker.kill()
        return client.job(job.id).finished

    job = patiently(lambda: client.import_folders(collection, [folder]))
    eventually(kill_its_reader)
    poison.unlink()
    result = client.result(job, ImportResult)
    assert result.added == 4
    assert [(file.filename, file.reason) for file in result.failed] == [
        (poison.name, "decoding it failed: the worker crashed")
    ]
    assert_whole_and_searchable(client, collection)
