import json

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from deeptag.client import Client, ImageChange, NewKey, SweepResult
from deeptag.core.errors import Forbidden, InvalidInput
from tests.photos import photo, save_photo
from tests.processes import eventually
from tests.sites import NOT_ALLOWED, Answer, Site, in_turn


def test_jobs_and_new_duplicates_are_told_once_signed_and_retried(client, collection, site, tmp_path):
    def pairs(message):
        return [{pair[side]["filename"] for side in "ab"} for pair in message["data"].get("pairs", [])]

    def upload(name, subject):
        return client.upload(collection, save_photo(tmp_path / name, subject))

    upload("old.jpg", "flower"), upload("old again.jpg", "flower"), upload("stupa.jpg", "china")
    hook = client.add_webhook(collection, site.serve("/hook", in_turn(Answer(status=500), b"")))
    secret = upload("secret.jpg", "china")
    client.update_image(collection, secret.id, ImageChange(restricted=True))
    photo().reduce(2).save(tmp_path / "copy.jpg")
    client.upload(collection, tmp_path / "copy.jpg")
    job = client.sweep_duplicates(collection)
    client.result(job, SweepResult)

    def settled():
        deliveries = list(client.deliveries(collection, hook.id))
        told = any("copy.jpg" in call.body.decode() for call in site.calls) and any(
            one.event == "job.finished" for one in deliveries
        )
        return told and all(one.status != "pending" for one in deliveries) and deliveries

    deliveries = eventually(settled)
    messages = [Webhook(hook.secret).verify(call.body, dict(call.headers)) for call in site.calls][1:]
    with pytest.raises(WebhookVerificationError):
        Webhook(hook.secret).verify(site.calls[0].body + b" ", dict(site.calls[0].headers))
    assert sorted(call.headers["webhook-id"] for call in site.calls[1:]) == sorted(
        one.message_id for one in deliveries if one.status == "delivered"
    )
    assert [pair for message in messages for pair in pairs(message)] == [{"stupa.jpg", "copy.jpg"}]
    (finished,) = (message["data"] for message in messages if message["type"] == "job.finished")
    assert (finished["collection"], finished["job"]["id"], finished["job"]["status"]) == (
        collection,
        job.id,
        "succeeded",
    )
    assert max(one.attempts for one in deliveries) == 2
    assert hook.secret not in json.dumps(
        [found.model_dump(mode="json") for found in client.webhooks(collection)]
    )


def test_a_webhook_needs_an_administrator_and_goes_nowhere_else(gateway, client, collection, site):
    curator = Client(gateway.url, client.issue_key(NewKey(holder="Curator", role="curate")).key)
    with pytest.raises(Forbidden):
        curator.add_webhook(collection, site.url)
    with Site(NOT_ALLOWED) as inside:
        with pytest.raises(InvalidInput, match="loopback"):
            client.add_webhook(collection, inside.url)
        moved = client.add_webhook(
            collection, site.serve("/moved", Answer(status=307, headers={"Location": inside.url}))
        )
        gone = client.add_webhook(collection, site.serve("/gone", Answer(status=410)))
        for hook in (moved, gone):
            client.ping_webhook(collection, hook.id)
        errors = [
            eventually(lambda hook=hook: next(client.deliveries(collection, hook.id)).error)
            for hook in (moved, gone)
        ]
        client.delete_webhook(collection, moved.id)
    assert ("307" in errors[0], "410" in errors[1], inside.connections) == (True, True, 0)
    assert [hook.paused for hook in client.webhooks(collection)] == ["its receiver answered 410 Gone"]
    assert client.resume_webhook(collection, gone.id).paused is None


def test_a_rescan_takes_new_files_with_its_authors_rights_until_their_key_is_revoked(
    gateway, client, collection, folder, tmp_path
):
    key = client.issue_key(NewKey(holder="Scanner", role="curate"))
    scanner = Client(gateway.url, key.key)
    with pytest.raises(Forbidden, match="import roots"):
        scanner.schedule_rescan(collection, [tmp_path], 1)
    rescan = scanner.schedule_rescan(collection, [folder], 1, tags=["Scanned"])
    client.wait(client.job(rescan.job_id))
    save_photo(tmp_path / "new.jpg").rename(folder / "new.jpg")
    (image,) = eventually(lambda: list(client.images(collection)))
    assert (image.filename, image.tags[0].given_by) == ("new.jpg", "Scanner")
    (folder / "new.jpg").rename(folder / "renamed.jpg")
    eventually(lambda: client.image(collection, image.id).source.endswith("/renamed.jpg"))

    client.revoke_key(key.id)
    assert "revoked" in next(client.rescans(collection)).paused
    resumed = client.resume_rescan(collection, rescan.id)
    assert (resumed.paused, resumed.by) == (None, "administrator")
    client.delete_rescan(collection, rescan.id)
    assert list(client.rescans(collection)) == []
