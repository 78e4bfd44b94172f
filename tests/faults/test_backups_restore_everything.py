import shutil
import sqlite3
from contextlib import closing

import pytest

from deeptag.client import (
    Client,
    ClusteringRequest,
    ClusteringResult,
    ImageChange,
    NewKey,
    SweepResult,
    VerifyResult,
)
from deeptag.core.errors import Conflict, InvalidInput, Unauthorized
from tests.faults.deployments import MODEL, EmbeddedServer
from tests.faults.traffic import QUERY, Traffic, finished, new_picture, patiently, save_pictures, sha256
from tests.processes import KEY, run, run_json


def command(target, *arguments, status=0):
    return run_json(*arguments, "--url", target.url, api_key=KEY, status=status)


def curate(client, collection, folder):
    """One of everything that a curator makes. Returns the new ids, by kind."""
    first, second, third, fourth = save_pictures(folder, 4, side=200)
    details = {"tags": ["Architecture|Stupa"], "objects": ["1985.20"], "metadata": {"ปี": 1962, "n": None}}
    client.upload(collection, first, external_id=folder.name, **details)
    versioned = client.upload(collection, second, external_id=folder.name)
    a, b, other, newest = (client.upload(collection, file) for file in (third, third, first, fourth))
    client.update_image(collection, other.id, ImageChange(add_tags=[folder.name], restricted=True))
    client.delete_image(collection, newest.id)
    sweep, clustering = (
        client.sweep_duplicates(collection),
        client.cluster(collection, ClusteringRequest(k=2)),
    )
    client.result(sweep, SweepResult)
    client.decide_duplicate(collection, a.id, b.id, "same", reviewer="Mali")
    (made,) = client.result(clustering, ClusteringResult).runs
    return {"images": [versioned.id, newest.id], "jobs": [sweep.id, clustering.id], "runs": [made.id]}


def everything(client, collection, scratch):
    def original(image, version):
        client.download_original(collection, image.id, scratch / "original", version.version)
        return sha256((scratch / "original").read_bytes())

    def about(image):
        return (
            image,
            [(version, original(image, version)) for version in client.versions(collection, image.id)],
            client.thumbnail(collection, image.id),
            client.vector(collection, image.id),
            list(client.tag_edits(collection, image.id)),
        )

    return {
        "collection": client.collection(collection),
        "images": [about(image) for image in client.images(collection)],
        "tags": list(client.tags(collection)),
        "runs": [client.run(made.id) for made in client.runs(collection)],
        "pairs": list(client.duplicate_pairs(collection, decision="same")),
        "jobs": list(client.jobs(collection)),
        "keys": list(client.keys()),
        "audit": [entry for entry in client.audit() if entry.collection == collection],
        "hits": [hit.id for hit in client.search(collection, vector=QUERY, filter={"tags": ["Stupa"]}).hits],
    }


def test_a_backup_goes_to_an_embedded_directory_and_back_whole(deployment, client, collection, tmp_path):
    ids = curate(client, collection, tmp_path / "first")
    valid, revoked = (client.issue_key(NewKey(holder=name, role="read")) for name in ("site", "intern"))
    client.revoke_key(revoked.id)
    before = everything(client, collection, tmp_path)
    assert all(before.values())
    command(deployment, "backup", tmp_path / "there")

    with EmbeddedServer(tmp_path / "laptop") as laptop, laptop.client() as local:
        assert command(laptop, "restore", tmp_path / "there") == {"collections": 1, "images": 4}
        assert everything(local, collection, tmp_path) == before
        later = local.upload(collection, *save_pictures(tmp_path / "second", 1), tags=["Stupa"])
        assert later.id > max(ids["images"])
        before = everything(local, collection, tmp_path)
        command(laptop, "backup", tmp_path / "back")

    with pytest.raises(Conflict, match="has been used"):
        client.restore_catalogue(tmp_path / "back" / "catalogue.sqlite")
    deployment.renew()
    command(deployment, "restore", tmp_path / "back")
    assert patiently(lambda: everything(client, collection, tmp_path)) == before
    with Client(deployment.url, valid.key) as site, Client(deployment.url, revoked.key) as intern:
        assert len(list(site.images(collection))) == 4
        with pytest.raises(Unauthorized):
            intern.collection(collection)

    ids["images"].append(later.id)
    new_ids = curate(client, collection, tmp_path / "third")
    assert all(min(new_ids[kind]) > max(ids[kind]) for kind in ids)
    client.create_collection("another", [MODEL])
    client.delete_collection("another")


def test_a_backup_during_uploads_is_whole_and_the_next_copies_only_what_it_lacks(
    deployment, client, collection, tmp_path
):
    backup = tmp_path / "backup"
    client.reclaim()  # Forgets the fingerprints that other tests have left.
    with Traffic(deployment.url, collection).flowing() as traffic:
        promised = {sha256(picture) for picture in list(traffic.acknowledged.values())}
        first = command(deployment, "backup", backup)
        traffic.wait_until_served()
    with closing(sqlite3.connect(backup / "catalogue.sqlite")) as catalogue:
        named = {digest for (digest,) in catalogue.execute("SELECT sha256 FROM pictures")}
    originals = list(backup.glob("blobs/originals/*/*"))
    assert promised <= named == {sha256(file.read_bytes()) for file in originals}

    originals[0].write_bytes(b"rotted on the backup's drive")
    second = command(deployment, "backup", backup)
    assert second["files"] == 2 * len(traffic.acknowledged) > first["files"]
    assert second["copied"] == second["files"] - first["files"] + 1
    assert sha256(originals[0].read_bytes()) == originals[0].name


def _change_a_tag(backup):
    catalogue = backup / "catalogue.sqlite"
    catalogue.write_bytes(catalogue.read_bytes().replace(b"Stupa", b"Stupe"))


DAMAGE = {
    "catalogue.sqlite does not match its checksum": _change_a_tag,
    "lacks the file previews/": lambda backup: next(backup.glob("blobs/previews/*/*")).unlink(),
    "originals/": lambda backup: next(backup.glob("blobs/originals/*/*")).write_bytes(new_picture()),
}


def test_a_damaged_backup_is_refused_and_the_target_stays_usable(deployment, client, collection, tmp_path):
    client.upload(collection, *save_pictures(tmp_path / "photos", 1), tags=["Stupa"])
    command(deployment, "backup", sound := tmp_path / "sound")
    whole = (sound / "catalogue.sqlite").read_bytes()
    with EmbeddedServer(tmp_path / "target") as target, target.client() as local:
        for number, (cause, damage) in enumerate(DAMAGE.items()):
            damage(damaged := shutil.copytree(sound, tmp_path / str(number)))
            assert cause in command(target, "restore", damaged, status=1)["error"]["detail"]
        for body in (b"", b"no database" * 100, whole[: len(whole) // 2], whole[:65536].ljust(len(whole))):
            (tmp_path / "body").write_bytes(body)
            with pytest.raises(InvalidInput, match="catalogue is damaged"):
                local.restore_catalogue(tmp_path / "body")
        # As when a nightly backup runs on a new, empty disk.
        assert "another deployment" in command(target, "backup", sound, status=1)["error"]["detail"]
        assert command(target, "restore", sound) == {"collections": 1, "images": 1}


def test_verify_names_damaged_images_and_uploading_again_mends_them(deployment, client, collection, tmp_path):
    files = save_pictures(tmp_path / "photos", 3)
    _, damaged, lost = (client.upload(collection, file, external_id=file.name) for file in files)
    deployment.overwrite("originals", damaged.sha256, files[1].read_bytes()[:-1])
    deployment.remove("originals", lost.sha256)

    found = command(deployment, "verify", collection, status=1)
    assert [(fault["filename"], fault["reason"].partition(": ")[2]) for fault in found["damaged"]] == [
        ("001.jpg", "its stored original does not match its checksum"),
        ("002.jpg", "its stored original is missing or unreadable"),
    ]
    refused = run("backup", tmp_path / "backup", "--url", deployment.url, api_key=KEY)
    assert (refused.returncode, "2 stored files cannot be copied" in refused.stderr) == (1, True)
    assert not (tmp_path / "backup" / "catalogue.sqlite").exists()

    for file in files[1:]:
        client.upload(collection, file, external_id=file.name)
    assert command(deployment, "verify", collection) == {"checked": 3, "damaged": [], "away": []}


def test_verify_names_originals_that_decayed_on_minios_drive(
    cluster_only, deployment, client, collection, tmp_path
):
    # MinIO refuses a small object outright, and breaks off a large one where the damage is.
    files = [*save_pictures(tmp_path / "small", 1), *save_pictures(tmp_path / "large", 1, side=2400)]
    drive = deployment.disks.data_of(deployment.stack.minio) / deployment.bucket / "originals"
    for file in files:
        image = client.upload(collection, file, external_id=str(file))
        stored = max((drive / image.sha256).rglob("*.*"), key=lambda path: path.stat().st_size)
        stored.write_bytes(stored.read_bytes()[:-100] + bytes(100))
    assert len(finished(client, client.verify(collection), VerifyResult).damaged) == 2
    for file in files:
        client.upload(collection, file, external_id=str(file))
    assert finished(client, client.verify(collection), VerifyResult).damaged == []
