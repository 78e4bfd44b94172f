import pytest

from deeptag.client import BackfillResult, Client, ImageChange, NewKey
from tests.photos import random_vectors, save_photo


@pytest.fixture
def volunteer(gateway, client):
    with Client(gateway.url, client.issue_key(NewKey(holder="volunteer", role="curate")).key) as connected:
        yield connected


def test_its_backbone_embeds_them_too_and_names_none(client, volunteer, collection, load, ids, tmp_path):
    load(random_vectors(2), ["open.jpg", "secret.jpg"])
    photo = client.upload(collection, save_photo(tmp_path / "photo.jpg", "china"))
    for image_id in ids()[1:]:
        client.update_image(collection, image_id, ImageChange(restricted=True))

    result = volunteer.result(volunteer.add_model(collection, "resnet50"), BackfillResult)

    assert [failure.filename for failure in result.failed] == ["open.jpg"]
    assert len(client.vector(collection, photo.id, "resnet50").vector) == 2048


def test_resuming_anothers_job_does_not_show_what_that_names(client, volunteer, collection, tmp_path):
    (sheet := tmp_path / "secret.csv").write_text("no,column\nnames,an image\n")
    job = client.wait(client.import_sheet(collection, sheet))
    assert "secret" in job.error.detail

    for _ in range(2):
        assert "secret" not in volunteer.wait(volunteer.resume_job(job.id)).error.detail
