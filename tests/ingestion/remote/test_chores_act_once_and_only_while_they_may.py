"""The chores, called by hand on a catalogue of their own, so that no test waits for a clock."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest

from deeptag.core.access import NewKey
from deeptag.core.collections import NewCollection
from deeptag.core.connections import NewWebhook
from deeptag.core.errors import Conflict
from deeptag.core.images import ImageChange, Picture
from deeptag.core.ingestion import ImageDetails
from deeptag.core.scope import ADMINISTRATOR
from deeptag.core.settings import Settings
from deeptag.ingestion.remote.rescans import start_due_rescans
from deeptag.ingestion.remote.webhooks.noticing import Noticer
from deeptag.ingestion.remote.webhooks.sending import Sender
from deeptag.jobs.dispatch import JobQueue
from deeptag.search.duplicates.report import report_of
from deeptag.storage import (
    arrivals,
    backups,
    collections,
    feed,
    image_edits,
    keys,
    standing,
    tables,
    webhooks,
)
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase
from deeptag.storage.statements import now
from deeptag.storage.tables.connections import deliveries, rescans
from tests.sites import ALLOWED, Answer, Site

CURATOR = ADMINISTRATOR.model_copy(update={"holder": "Curator"})


class Museum:
    def __init__(self, path):
        self.catalogue = Catalogue(SqliteDatabase(path))
        self.started = []
        self.jobs = JobQueue(
            self.catalogue, SimpleNamespace(dispatch=lambda job, kind: self.started.append(job))
        )
        self.close = self.catalogue.database.close

    def edit(self):
        return self.catalogue.edit(CURATOR, "stupas")

    def chores(self, replicas=1):
        def replica(_):
            start_due_rescans(self)
            Noticer(self.catalogue, lambda view: report_of(view, view).pairs).look()
            Sender(Settings(fetch_allowed_hosts=[ALLOWED]), self.catalogue).send_due()

        with ThreadPoolExecutor(replicas) as threads:
            list(threads.map(replica, range(replicas)))

    def add_twins(self):
        twin = arrivals.Arrival(
            "twin.jpg", ImageDetails(), Picture(sha256="0" * 64, width=9, height=9), vectors={0: None}
        )
        with self.edit() as edit:
            ids = [made.image_id for made in arrivals.record(edit, [twin, twin], {})]
            edit.note("embedded", ids)
        return ids

    def messages(self, *, make_due=False):
        with self.edit() as edit:
            if make_due:
                edit.connection.execute(
                    deliveries.update().where(deliveries.c.status == "pending").values(next_attempt_at=now())
                )
            return webhooks.deliveries_of(edit, 1, None, 100).items


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def museum(tmp_path, site):
    """With a webhook, and a rescan that is due."""
    with closing(Museum(tmp_path / "catalogue.sqlite")) as made:
        with made.catalogue.database.write() as connection:
            edit = collections.create(connection, CURATOR, NewCollection(name="stupas"), "auto")
            webhooks.add(edit, NewWebhook(url=site.serve("/hook", b"")), [])
            standing.add(edit, rescans, request={"paths": [str(tmp_path)]}, every_seconds=60, next_at=now())
        yield made


def test_replicas_start_a_rescan_and_send_a_message_once(museum, site):
    museum.add_twins()
    museum.chores(replicas=4)
    with museum.edit() as edit:
        edit.connection.execute(rescans.update().values(next_at=now()))
    museum.chores(replicas=4)
    assert (len(museum.started), len(site.calls)) == (1, 1)
    with museum.edit() as edit:
        edit.connection.execute(tables.jobs.update().values(status="succeeded", finished_at=now()))
    museum.chores(replicas=4)
    assert (len(museum.started), [one.event for one in museum.messages()]) == (
        2,
        ["job.finished", "duplicates.found"],
    )
    assert len(site.calls) == 2


def test_a_message_waits_ever_longer_and_is_given_up_after_days(museum, site):
    site.serve("/hook", Answer(status=503, headers={"Retry-After": 30}))
    museum.add_twins()
    pauses = []
    while museum.chores() or (message := museum.messages()[0]).status == "pending":
        pauses.append(message.next_attempt_at - now())
        museum.messages(make_due=True)
    assert (message.status, message.attempts, len({call.headers["webhook-id"] for call in site.calls})) == (
        "failed",
        11,
        1,
    )
    assert timedelta(seconds=20) < pauses[0] < pauses[3] < pauses[6] and sum(pauses, timedelta()) > timedelta(
        days=2
    )


def test_an_image_restricted_while_its_message_waits_is_not_named(museum, site):
    site.serve("/hook", Answer(status=500))
    first, _ = museum.add_twins()
    museum.chores()
    with museum.edit() as edit:
        image_edits.update(edit, first, ImageChange(restricted=True))
    museum.messages(make_due=True)
    museum.chores()
    assert (len(site.calls), museum.messages()[0].status) == (1, "withdrawn")


def test_nothing_acts_for_a_holder_whose_key_was_revoked(museum, site):
    with museum.edit() as edit:
        webhooks.queue(edit, 1, "ping", {})
        key = keys.issue(edit.connection, ADMINISTRATOR, NewKey(holder=CURATOR.holder, role="admin"))
        keys.revoke(edit.connection, ADMINISTRATOR, key.id)
    museum.chores()
    assert (museum.started, site.calls) == ([], [])


def test_a_restored_backup_is_silent_until_resumed_and_repeats_nothing(museum, site, tmp_path):
    with museum.edit() as edit:
        webhooks.queue(edit, 1, "ping", {})
        cursor = feed.since(edit, None, 10).resume_cursor
    museum.add_twins()
    backups.write_catalogue(museum.catalogue.database, tmp_path / "backup.sqlite")
    with closing(Museum(tmp_path / "backup.sqlite")) as restored:
        restored.chores()
        assert (restored.started, site.calls) == ([], [])
        with restored.edit() as edit:
            with pytest.raises(Conflict, match="backup"):
                feed.since(edit, cursor, 10)
            webhooks.resume(edit, 1, report_of(edit, edit).pairs)
            standing.resume(edit, rescans, 1)
        restored.chores()
        assert (len(restored.started), site.calls) == (1, [])
        restored.add_twins()
        restored.chores()
        assert len(site.calls) == 1
