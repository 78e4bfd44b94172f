"""A restart of PostgreSQL frees a job's lock while its runner may still be computing."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from deeptag.core.collections import NewCollection
from deeptag.core.ingestion import ImportResult
from deeptag.core.scope import ADMINISTRATOR
from deeptag.ingestion.verify import VerifyRequest
from deeptag.jobs import records
from deeptag.jobs.running import JobRunner
from deeptag.storage import collections
from deeptag.storage.catalogue import Catalogue


class Replica:
    """Runs a job that waits for `go`, then makes one change."""

    def __init__(self, catalogue, added):
        self.started, self.go = threading.Event(), threading.Event()
        self.runner = JobRunner(catalogue, patient=True)
        self.runner.handle("work", VerifyRequest, self._work)
        self._result = ImportResult(added=added, unchanged=0, failed=[])

    def _work(self, job, request):
        self.started.set()
        self.go.wait(120)
        with job.edit() as edit:
            edit.touch()
        return self._result


@pytest.fixture
def catalogue(stores):
    return Catalogue(stores[0])


@pytest.fixture
def job(catalogue):
    with catalogue.database.write() as connection:
        edit = collections.create(connection, ADMINISTRATOR, NewCollection(name="c"), "auto")
        return records.add(edit, "work", VerifyRequest())


@pytest.mark.parametrize("left_as", ["queued", "running"])
def test_cancelling_an_interrupted_job_stops_the_parts_that_it_dealt_out(catalogue, job, left_as):
    with catalogue.edit(ADMINISTRATOR, "c") as edit:
        records.add(edit, "part", VerifyRequest(), parent_id=job.id)
        records.update(edit.connection, job.id, "queued", status=left_as)
        records.cancel(edit, job.id)
    Replica(catalogue, 1).runner.run(job.id)
    with catalogue.view(ADMINISTRATOR, "c") as view:
        assert (records.get(view, job.id).status, records.unfinished(view.connection)) == ("cancelled", [])


def test_a_runner_whose_job_was_taken_over_can_neither_write_nor_end_it(catalogue, job):
    def state():
        with catalogue.view(ADMINISTRATOR, "c") as view:
            stored = records.get(view, job.id)
            return view.last_change, stored.status, stored.result and stored.result.added

    replicas, runs, states = [Replica(catalogue, 1), Replica(catalogue, 2)], [], []
    with ThreadPoolExecutor(2) as threads:
        for replica in replicas:
            runs.append(threads.submit(replica.runner.run, job.id))
            assert replica.started.wait(120)
        for replica, run in zip(replicas, runs, strict=True):
            replica.go.set()
            run.result()
            states.append(state())
    assert states == [(0, "running", None), (1, "succeeded", 2)]
