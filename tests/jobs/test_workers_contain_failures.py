import os
import time

import pytest

from deeptag.backbones.registry import backbone_named
from deeptag.core.errors import InvalidInput, Unavailable
from deeptag.jobs.workers import WorkerCrashed, WorkerDied, WorkerPool


@pytest.fixture
def pool():
    made = WorkerPool(2)
    yield made
    made.close()


def test_a_crash_fails_only_its_own_call(pool):
    slow = pool.submit(time.sleep, 0.5)
    with pytest.raises(WorkerCrashed):
        pool.submit(os._exit, 1).result()
    assert slow.result() is None
    assert pool.submit(os.getpid).result() != os.getpid()


def test_a_call_that_hangs_is_stopped(pool):
    with pytest.raises(WorkerDied, match=r"more than 0\.1 s"):
        pool.submit(time.sleep, 600, timeout=0.1).result()
    assert pool.submit(abs, -1).result() == 1


def test_errors_keep_their_kind_and_printing_does_no_harm(pool):
    with pytest.raises(InvalidInput):
        pool.submit(backbone_named, "unknown").result()
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        pool.submit(divmod, 1, 0).result()
    assert pool.submit(os.write, 1, b"noise\n").result() == 6


def test_only_a_window_of_items_is_started_ahead(pool):
    started = []

    def start(item):
        started.append(item)
        return pool.submit(abs, -item)

    for item, pending in pool.in_order(range(100), start):
        assert pending.result() == item
        assert len(started) <= item + 10


def test_closing_ends_running_calls(pool):
    pending = pool.submit(time.sleep, 600)
    pool.close()
    with pytest.raises(Unavailable, match="stopping"):
        pending.result()
