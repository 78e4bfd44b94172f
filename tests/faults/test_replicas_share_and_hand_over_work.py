import io
import re

import httpx
import pytest

from deeptag.client import ImportResult
from deeptag.core.errors import Forbidden
from stack.deployment import DEEPTAG, Service
from stack.process import HOST
from tests.faults.deployments import IMPORT_BUCKET, at_once
from tests.faults.traffic import (
    Traffic,
    assert_whole_and_searchable,
    finished,
    import_under_way,
    new_picture,
    patiently,
    save_pictures,
)

pytestmark = pytest.mark.usefixtures("cluster_only")


def metric(replica, pattern):
    text = httpx.get(f"http://{HOST}:{replica.metrics_port}/metrics", trust_env=False, verify=False).text
    return sum(map(float, re.findall(rf"^deeptag_{pattern} (\S+)$", text, re.MULTILINE)))


def added_by(replica):
    return metric(replica, r'images_total\{outcome="added"\}')


def test_a_large_import_from_a_bucket_spreads_over_the_replicas(deployment, client, collection, tmp_path):
    # Three parts: one more than a replica takes at a time.
    objects = {f"scans/Stupa/{number:03} ก+%.jpg": new_picture() for number in range(97)}
    others = {"scans/broken.jpg": b"no picture", "scans/notes.txt": b"text", "scans-old/a.jpg": new_picture()}
    for key, data in (objects | others).items():
        deployment.s3.put_object(IMPORT_BUCKET, key, io.BytesIO(data), len(data))

    def imported():
        job = patiently(
            lambda: client.import_folders(collection, ["s3://archive/scans"], label_folders="Type")
        )
        return finished(client, job, ImportResult)

    before = [added_by(replica) for replica in deployment.parts["ingestion"]]
    result = imported()
    assert (result.added, [file.path for file in result.failed]) == (97, ["s3://archive/scans/broken.jpg"])
    assert [file.filename for file in result.skipped] == ["notes.txt"]
    assert all(added_by(one) > n for one, n in zip(deployment.parts["ingestion"], before, strict=True))

    image = next(client.images(collection, {"tags": ["Stupa"]}))
    client.download_original(collection, image.id, tmp_path / "original")
    assert (tmp_path / "original").read_bytes() == objects[image.source.removeprefix("s3://archive/")]
    assert (imported().unchanged, len(list(client.images(collection)))) == (97, 97)
    with pytest.raises(Forbidden, match="DEEPTAG_IMPORT_BUCKETS"):
        client.import_folders(collection, [f"s3://{deployment.bucket}/originals"])


def test_replicas_restart_in_turn_and_no_caller_notices(deployment, client, collection, folder):
    save_pictures(folder, 52)
    replicas = deployment.parts["ingestion"]
    with Traffic(deployment.url, collection).flowing() as traffic:
        job = import_under_way(deployment, client, collection, folder)
        for replica in replicas:
            replica.stop()
            assert replica.exit_status == 0
            replica.start()
            traffic.wait_until(lambda replica=replica: metric(replica, r'\w+_count\{.*"UploadImage".*\}'))
    assert (traffic.refusals, traffic.unanswered) == ([], 0)
    assert finished(client, job, ImportResult) == ImportResult(added=52, unchanged=0, failed=[])
    assert_whole_and_searchable(client, collection)


def test_two_migrations_at_once_both_succeed(deployment, tmp_path):
    environment = deployment.stack.environment | deployment.unused_stores()
    migrations = [Service(tmp_path / name, "migrate", environment) for name in "ab"]
    at_once(lambda one=one: one.run([DEEPTAG, "migrate"]) for one in migrations)
    assert all("the schema is current" in one.log.read_text() for one in migrations)
    assert deployment.s3.bucket_exists(environment["DEEPTAG_S3_BUCKET"])
