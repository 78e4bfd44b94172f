import pytest

from deeptag.client import ImportResult
from deeptag.core.errors import Unavailable
from tests.faults.traffic import (
    Traffic,
    assert_whole_and_searchable,
    finished,
    import_under_way,
    save_pictures,
)


def test_uploads_are_refused_and_jobs_wait_until_there_is_room(mode, deployment, client, collection, folder):
    save_pictures(folder, 48)
    store = deployment.parts["minio" if mode == "cluster" else "gateway"]
    with Traffic(deployment.url, collection).flowing() as traffic:
        job = import_under_way(deployment, client, collection, folder)
        with deployment.disks.full(store) as fill:
            traffic.wait_until(lambda: fill() or len(traffic.refusals) > 2)
            searches = traffic.searches
            traffic.wait_until(lambda: fill() or traffic.searches > searches + 2)
            assert not client.job(job.id).finished
        traffic.wait_until_served()
    assert ({path for path, _ in traffic.refusals}, traffic.unanswered) == ({"/images"}, 0)
    assert finished(client, job, ImportResult) == ImportResult(added=48, unchanged=0, failed=[])
    assert_whole_and_searchable(client, collection)


@pytest.mark.parametrize("name", ["gateway", "ingestion"])
def test_a_full_scratch_folder_refuses_files_of_any_size(deployment, client, collection, tmp_path, name):
    files = [*save_pictures(tmp_path / "small", 1), *save_pictures(tmp_path / "large", 1, side=2400)]
    with deployment.disks.full(deployment.parts[name]):
        for file in files:
            with pytest.raises(Unavailable, match="disk is full"):
                client.upload(collection, file)
    assert [client.upload(collection, file).byte_size for file in files] == [f.stat().st_size for f in files]
    assert len(list(client.images(collection))) == 2
