import pytest

from deeptag.client import Client, ClusteringRequest, ClusteringResult, ImageChange, NewKey, SweepResult
from deeptag.core.errors import Forbidden, NotFound, Unauthorized
from tests.photos import photo, save_photo


@pytest.fixture
def as_holder(gateway, client):
    return lambda **rights: Client(gateway.url, client.issue_key(NewKey(holder="Holder", **rights)).key)


@pytest.fixture
def filled(client, collection, tmp_path):
    """A photo and its copy, a clustering run and a sweep."""
    photo().reduce(2).save(tmp_path / "copy.jpg")
    first = client.upload(collection, save_photo(tmp_path / "secret.jpg"), tags=["Secret"])
    second = client.upload(collection, tmp_path / "copy.jpg")
    job = client.cluster(collection, ClusteringRequest(k=1))
    (run,) = client.result(job, ClusteringResult).runs
    client.result(client.sweep_duplicates(collection), SweepResult)
    change = next(client.tag_edits(collection, first.id)).change
    return {
        "image_id": first.id,
        "copy": second.id,
        "run_id": run.id,
        "change": change,
    }


def test_a_key_for_one_collection_reaches_nothing_of_another(client, collection, filled, as_holder):
    own = client.create_collection(f"{collection} own").name
    holder = as_holder(role="admin", collections=[own])
    assert [visible.name for visible in holder.collections()] == [own]
    for reach_across in (
        lambda: holder.image(own, filled["image_id"]),
        lambda: holder.thumbnail(own, filled["image_id"]),
        lambda: holder.vector(own, filled["image_id"]),
        lambda: holder.prefer_copy(own, filled["image_id"]),
        lambda: holder.undo_tag_edits(own, filled["change"]),
        lambda: holder.sweep_duplicates(own, collection),
        lambda: list(holder.duplicate_pairs(own, collection)),
    ):
        with pytest.raises(NotFound):
            reach_across()
    with pytest.raises(Forbidden, match="upload instead"):
        holder.import_folders(own, ["/"])


def test_a_restricted_image_is_in_no_answer_until_it_is_released(
    gateway, http, client, collection, filled, as_holder, tmp_path
):
    holder = as_holder(role="read")

    def all_that_is_seen():
        holder.export_run_table(filled["run_id"], tmp_path / "run.csv")
        holder.export_duplicates(collection, tmp_path / "pairs.csv")
        answers = [
            list(holder.images(collection)),
            list(holder.tags(collection)),
            holder.search(collection, image_id=filled["copy"], verify=True),
            holder.check_duplicates(collection, tmp_path / "copy.jpg"),
            list(holder.duplicate_groups(collection)),
            holder.run(filled["run_id"]),
            *((tmp_path / name).read_text() for name in ("run.csv", "pairs.csv")),
        ]
        return {"secret" in str(answer).lower() for answer in answers}

    client.update_image(collection, filled["image_id"], ImageChange(restricted=True))
    assert all_that_is_seen() == {False}
    assert holder.collection(collection).image_count == 1
    with pytest.raises(NotFound):
        holder.thumbnail(collection, filled["image_id"])
    client.update_image(collection, filled["image_id"], ImageChange(restricted=False))
    assert all_that_is_seen() == {True}


def test_a_jobs_failures_are_for_its_starter_and_for_those_who_see_everything(
    client, collection, folder, as_holder
):
    (folder / "secret.jpg").touch()
    starter = as_holder(role="curate")
    job = starter.wait(starter.import_folders(collection, [folder]))
    assert [failure.filename for failure in job.result.failed] == ["secret.jpg"]
    assert client.job(job.id) == job
    assert [(seen.status, seen.result) for seen in as_holder(role="read").jobs(collection)] == [
        ("succeeded", None)
    ]


def test_a_key_is_kept_only_as_a_hash_and_revoking_it_acts_at_once(gateway, client, tmp_path):
    issued = client.issue_key(NewKey(holder="Website", role="read"))
    holder = Client(gateway.url, issued.key)
    assert list(holder.models())
    client.download_catalogue(tmp_path / "catalogue")
    stored = (tmp_path / "catalogue").read_bytes()
    assert (issued.id.encode() in stored, issued.key[-20:].encode() in stored) == (True, False)

    client.revoke_key(issued.id)
    with pytest.raises(Unauthorized):
        list(holder.models())
    assert [key.revoked_at is not None for key in list(client.keys()) if key.id == issued.id] == [True]


def test_changes_are_audited_with_their_holder_and_request_id(client, http, collection, as_holder, tmp_path):
    holder = as_holder(role="curate")
    image = holder.upload(collection, save_photo(tmp_path / "a.jpg"), tags=["Stupa"])
    holder.search(collection, image_id=image.id, verify=True)
    with pytest.raises(NotFound):
        holder.delete_image(collection, image.id + 1000)
    path = f"/v1/collections/{collection}/images"
    assert (
        http.delete(f"{path}/{image.id}", headers={"X-Request-ID": "museum-0001"}).headers["x-request-id"]
        == "museum-0001"
    )

    entries = [entry for entry in client.audit() if entry.collection == collection]
    assert [(entry.holder, entry.action, entry.images) for entry in entries] == [
        ("administrator", f"DELETE {path}/{image.id}", [image.id]),
        ("Holder", f"POST {path}", [image.id]),
        ("administrator", "POST /v1/collections", []),
    ]
    assert (entries[0].request_id, image.tags[0].given_by) == ("museum-0001", "Holder")
