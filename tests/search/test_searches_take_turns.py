import threading
from concurrent.futures import ThreadPoolExecutor

from deeptag.search import turns


def test_only_two_run_at_once(monkeypatch):
    monkeypatch.setattr(turns, "_AT_ONCE", 2)
    monkeypatch.setattr(turns, "_LONGEST_TURN_SECONDS", 60)
    queue, running, crowds, pair = turns.Turns(), [], [], threading.Barrier(2)

    def search(_):
        with queue.taken():
            running.append(None)
            pair.wait(10)
            crowds.append(len(running))
            running.pop()

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(search, range(40)))
    assert max(crowds) == 2


def test_slow_ones_hold_up_no_other():
    queue, everyone = turns.Turns(), threading.Barrier(6)

    def search(_):
        with queue.taken():
            return everyone.wait(10)

    with ThreadPoolExecutor(6) as threads:
        assert sorted(threads.map(search, range(6))) == list(range(6))
