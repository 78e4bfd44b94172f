import hashlib
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from deeptag.client import ImageDetails
from deeptag.core.errors import NotFound, TooLarge, UnreadableImage
from tests.photos import cosines, photo, save_photo, save_photos


def test_an_upload_keeps_its_bytes_and_details(client, http, collection, tmp_path):
    file = save_photo(tmp_path / "วัดมหาธาตุ é.jpg")
    form = {
        "external_id": "ark:/123/x y",
        "tags": ["Architecture|Stupa", "[untitled]"],
        "metadata": '{"year": 1962}',
    }
    answer = http.post(
        f"/v1/collections/{collection}/images", files={"file": (file.name, file.read_bytes())}, data=form
    )

    assert answer.status_code == 201
    image = client.image(collection, answer.json()["id"])
    assert (image.filename, image.external_id, image.metadata) == (file.name, "ark:/123/x y", {"year": 1962})
    assert (image.width, image.height, image.sha256) == (
        440,
        400,
        hashlib.sha256(file.read_bytes()).hexdigest(),
    )
    assert {tag.name for tag in image.tags} == {"Stupa", "[untitled]"}
    assert http.get(f"/v1/collections/{collection}/images/{image.id}/original").content == file.read_bytes()
    assert Image.open(io.BytesIO(client.thumbnail(collection, image.id, 110))).size == (110, 100)
    (hit,) = client.search(collection, file=file).hits
    assert (hit.id, hit.score) == (image.id, pytest.approx(1, abs=1e-5))


def test_the_same_name_or_the_same_bytes_stay_two_images(client, collection, ids, tmp_path):
    first, second = save_photo(tmp_path / "a" / "1.jpg"), save_photo(tmp_path / "b" / "1.jpg", "flower")
    uploaded = [client.upload(collection, file).id for file in (first, second, first)]
    assert ids() == uploaded

    client.delete_image(collection, uploaded[0])
    client.download_original(collection, uploaded[2], tmp_path / "back.jpg")
    assert (tmp_path / "back.jpg").read_bytes() == first.read_bytes()
    with pytest.raises(NotFound):
        client.thumbnail(collection, uploaded[0])


def test_an_external_id_makes_repeats_harmless_and_new_bytes_a_version(client, collection, ids, tmp_path):
    old, new = save_photo(tmp_path / "old.jpg"), save_photo(tmp_path / "new.jpg", "flower")
    first = client.upload(collection, old, external_id="1985.20", tags=["Temple"], metadata={"by": "A"})
    again = client.upload(collection, old, external_id="1985.20", tags=["Other"])
    assert (again.outcome, again.id, again.tags) == ("unchanged", first.id, first.tags)

    replaced = client.upload(collection, new, external_id="1985.20")
    assert (replaced.outcome, replaced.version, replaced.tags, replaced.metadata) == (
        "replaced",
        2,
        first.tags,
        {"by": "A"},
    )
    assert ids() == [first.id]
    assert client.search(collection, file=new).hits[0].score > 0.999
    assert [picture.sha256 for picture in client.versions(collection, first.id)] == [
        first.sha256,
        replaced.sha256,
    ]
    client.download_original(collection, first.id, tmp_path / "back.jpg", version=1)
    assert (tmp_path / "back.jpg").read_bytes() == old.read_bytes()


def test_racing_uploads_of_one_external_id_make_one_image(client, collection, ids, tmp_path):
    file = save_photo(tmp_path / "a.jpg")
    with ThreadPoolExecutor(4) as racers:
        made = list(racers.map(lambda _: client.upload(collection, file, external_id="x"), range(4)))
    assert sorted(image.outcome for image in made) == ["added", "unchanged", "unchanged", "unchanged"]
    assert len(ids()) == 1


def test_a_bad_file_in_a_batch_fails_alone(client, collection, tmp_path):
    good = save_photos(tmp_path, 3)
    (tmp_path / "empty.jpg").touch()
    details = [ImageDetails(external_id=name) for name in ("a", "b", "c", "a")]
    batch = client.upload_batch(collection, [good[0], tmp_path / "empty.jpg", good[1], good[2]], details)
    assert [(image.filename, image.external_id) for image in batch.items] == [
        (good[0].name, "a"),
        (good[1].name, "c"),
    ]
    assert [(failure.position, failure.filename) for failure in batch.failed] == [
        (1, "empty.jpg"),
        (3, good[2].name),
    ]
    assert "empty" in batch.failed[0].reason


def test_a_refused_upload_names_the_file_and_stores_nothing(client, collection, ids, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(save_photo(tmp_path / "whole.jpg").read_bytes()[:9000])
    with pytest.raises(UnreadableImage, match=r"cut\.jpg: .*truncated"):
        client.upload(collection, tmp_path / "cut.jpg")
    Image.new("1", (5000, 5000)).save(tmp_path / "vast.png")
    with pytest.raises(TooLarge, match=r"vast\.png: .*pixel"):
        client.upload(collection, tmp_path / "vast.png")
    assert ids() == []


@pytest.mark.parametrize("megabytes", [8.1, 12])
def test_an_upload_past_the_size_limit_is_refused(client, collection, tmp_path, megabytes):
    (tmp_path / "big.tif").write_bytes(bytes(int(megabytes * 2**20)))
    with pytest.raises(TooLarge, match=r"8\.0 MiB"):
        client.upload(collection, tmp_path / "big.tif")


def test_a_body_of_undeclared_length_is_counted(http, collection):
    def body():
        yield b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.jpg"\r\n\r\n'
        yield from (bytes(2**20) for _ in range(10))

    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert (
        http.post(f"/v1/collections/{collection}/images", content=body(), headers=headers).status_code == 413
    )


def test_a_vector_depends_on_neither_batch_nor_collection(client, collection, tmp_path):
    files = [*save_photos(tmp_path, 2), save_photo(tmp_path / "flower.jpg", "flower")]
    (alone,) = client.embed(files[2:]).items
    assert client.embed(files).items[2].vector == alone.vector
    stored = client.upload_batch(collection, files).items[2]
    assert client.vector(collection, stored.id).vector == alone.vector


def test_float32_is_selectable_and_agrees_with_the_default(client, tmp_path):
    file = save_photo(tmp_path / "a.jpg")
    quick, exact = client.embed([file], "resnet50"), client.embed([file], "resnet50", "float32")
    assert (quick.precision, exact.precision, quick.revision) == ("int8", "float32", exact.revision)
    assert 0.98 < cosines(quick.items[0].vector, exact.items[0].vector) < 1


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
def test_every_format_finds_the_same_photo(client, collection, tmp_path, kind):
    stored = client.upload(collection, save_photo(tmp_path / "a.jpg"))
    photo().save(tmp_path / "query", kind, lossless=True)
    (hit,) = client.search(collection, file=tmp_path / "query").hits
    assert hit.id == stored.id
    assert hit.score > 0.95


def test_no_part_of_a_form_is_dropped_in_silence(client, http, collection, ids, tmp_path):
    file, images = (
        ("a.jpg", save_photo(tmp_path / "a.jpg").read_bytes()),
        f"/v1/collections/{collection}/images",
    )
    assert "sent 2 times" in http.post(images, files=[("file", file), ("file", file)]).json()["detail"]
    assert "tag: no such" in http.post(images, files={"file": file}, data={"tag": "Stupa"}).json()["detail"]
    assert ids() == []

    reported = http.post(
        f"{images}?external_id=1", files={"file": file}, data={"tags": '[{"name": "Stupa"}]'}
    ).json()
    assert (reported["external_id"], reported["tags"][0]["path"]) == ("1", "Stupa")
    assert (
        http.patch(f"{images}/{reported['id']}", json={"tags": reported["tags"]}).json()["tags"]
        == reported["tags"]
    )
    assert len(http.post("/v1/embeddings", files={"file": file}).json()["items"]) == 1
