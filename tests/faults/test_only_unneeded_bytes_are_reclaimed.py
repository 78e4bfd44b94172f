from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

import pytest

from deeptag.core.collections import NewCollection
from deeptag.core.errors import Unavailable
from deeptag.core.images import Picture
from deeptag.core.ingestion import ImageDetails
from deeptag.core.scope import ADMINISTRATOR
from deeptag.storage import arrivals, collections, reclaiming
from tests.faults.traffic import assert_whole_and_searchable, save_pictures

AT_ONCE = timedelta(0)


def test_a_deleted_images_bytes_go_after_the_grace_period_unless_shared_or_being_backed_up(
    deployment, client, collection, tmp_path
):
    alone, shared, returning = save_pictures(tmp_path / "photos", 3)
    uploaded = [client.upload(collection, file) for file in (alone, shared, returning, shared)]
    for image in uploaded[:3]:
        client.delete_image(collection, image.id)

    def left_after_reclaiming():
        client.reclaim()
        return [image.sha256 in deployment.stored("originals") for image in uploaded[:3]]

    deployment.let_the_grace_period_pass()
    assert left_after_reclaiming() == [True, True, True]
    deployment.let_the_grace_period_pass()
    client.download_catalogue(tmp_path / "catalogue")
    assert left_after_reclaiming() == [True, True, True]
    client.upload(collection, returning)
    deployment.let_the_grace_period_pass()
    assert left_after_reclaiming() == [False, True, True]
    assert len(deployment.stored("previews")) == 2
    assert_whole_and_searchable(client, collection)


def _refer_to(connection, blobs, digest):
    edit = collections.create(connection, ADMINISTRATOR, NewCollection(name="c"), "auto")
    reclaiming.spare(connection, blobs, "originals", [digest])
    arrival = arrivals.Arrival("a.jpg", ImageDetails(), Picture(sha256=digest), None, True, {0: None})
    arrivals.record(edit, [arrival], {})


def test_an_upload_that_is_committing_keeps_its_bytes_even_with_no_grace_period(stores):
    database, blobs = stores
    digest = blobs.put("originals", b"in flight")
    assert reclaiming.reclaim(database, blobs, timedelta(hours=1)).deleted == 0
    with database.write() as connection:
        reclaiming.spare(connection, blobs, "originals", [digest])

    with ThreadPoolExecutor(1) as thread:
        with database.write() as connection:
            _refer_to(connection, blobs, digest)
            reclaimed = thread.submit(reclaiming.reclaim, database, blobs, AT_ONCE)
            wait([reclaimed], 0.5)
        assert reclaimed.result().deleted == 0
    assert blobs.get("originals", digest) == b"in flight"


def test_an_upload_whose_bytes_were_reclaimed_is_not_acknowledged(stores):
    database, blobs = stores
    digest = blobs.put("originals", b"overtaken")
    assert reclaiming.reclaim(database, blobs, AT_ONCE).deleted == 1
    with pytest.raises(Unavailable, match="send them again"), database.write() as connection:
        _refer_to(connection, blobs, digest)

    blobs.put("originals", b"overtaken")
    with database.write() as connection:
        _refer_to(connection, blobs, digest)
    assert reclaiming.reclaim(database, blobs, AT_ONCE).deleted == 0
