import io

import pytest

from deeptag.client import ImportResult
from tests.exiftool import sidecar
from tests.faults.deployments import IMPORT_BUCKET
from tests.faults.traffic import finished, new_picture, patiently


@pytest.mark.usefixtures("cluster_only")
def test_sidecars_moves_and_losses_are_followed_in_a_bucket(deployment, client, collection):
    def put(key, data):
        deployment.s3.put_object(IMPORT_BUCKET, f"v1.0/{key}", io.BytesIO(data), len(data))

    def imported(location=""):
        job = patiently(lambda: client.import_folders(collection, [f"s3://{IMPORT_BUCKET}/v1.0/{location}"]))
        return finished(client, job, ImportResult)

    def stored():
        return {
            image.filename: (image.id, [tag.path for tag in image.tags])
            for image in client.images(collection)
        }

    for key, data in {
        "a.jpg": (moved := new_picture()),
        "a.xmp": sidecar(["Draft"]),
        "b.jpg": new_picture(),
    }.items():
        put(key, data)
    assert imported("a.jpg") == ImportResult(added=1, unchanged=0, failed=[])
    assert imported() == ImportResult(added=1, unchanged=1, failed=[])
    before = stored()
    assert before["a.jpg"][1] == ["Draft"]

    for key in ("a.jpg", "a.xmp", "b.jpg"):
        deployment.s3.remove_object(IMPORT_BUCKET, f"v1.0/{key}")
    put("ก/c.jpg", moved)
    put("ก/c.jpg.xmp", sidecar(["เจดีย์"]))
    result = imported()

    assert (result.added, result.moved, [file.filename for file in result.missing]) == (0, 1, ["b.jpg"])
    assert stored() == {"c.jpg": (before["a.jpg"][0], ["เจดีย์"]), "b.jpg": before["b.jpg"]}
