"""Timing steps within a limit, and the table of their times."""

import re
import signal
import statistics
import time
from contextlib import contextmanager

import click
import psutil

_REPEATS = 3
_INTERACTIVE_SECONDS = 0.1
_ROUTES_OF_COMMANDS = {
    "deeptag backup": ("download_catalogue", "download_blob"),
    "deeptag restore": ("restore_blob", "restore_catalogue"),
}


class TooSlow(BaseException):
    """Not an Exception, so that nothing on the way takes it for a passing fault."""


class Stopwatch:
    """A row's name begins with the route that it times, if it times one."""

    def __init__(self, only, skip, limit, everything):
        self.size = 0
        self._only, self._skip, self._limit, self._everything = only, skip, limit, everything
        self._rows = {}

    def singles_out(self, name):
        return bool(self._only and re.search(self._only, name))

    def fits(self, up_to):
        return self._everything or up_to is None or self.size <= up_to

    def wants(self, name, up_to=None):
        skipped = self._skip and re.search(self._skip, name)
        return self.fits(up_to) and not skipped and (not self._only or self.singles_out(name))

    def once(self, name, call, up_to=None):
        return self.regardless(name, call) if self.wants(name, up_to) else None

    def regardless(self, name, call):
        """For a step that later ones need."""
        seconds, answer = self._timed(name, call)
        self.note(name, _written(seconds))
        return answer

    def repeated(self, name, *calls, before=lambda: None, up_to=None):
        """The median for each call. A first call that a user would notice is given too."""
        if not self.wants(name, up_to):
            return
        times = [[] for _ in calls]
        for call, own in zip(calls, times, strict=True):
            while len(own) < _REPEATS and sum(own[1:]) < 1:
                before()
                own.append(self._timed(name, call)[0])
        medians = [statistics.median_low(own) for own in times]
        first = max(own[0] for own in times)
        noticed = first > max(_INTERACTIVE_SECONDS, 2 * max(medians))
        self.note(name, " / ".join(map(_written, medians)) + f" (first {_written(first)})" * noticed)

    def note(self, name, cell):
        self._rows.setdefault(name, {})[self.size] = cell
        click.echo(f"{self.size:>9,}  {name:<66}{cell}", err=True)

    def table(self, sizes):
        yield f"| ms | {' | '.join(f'{size:,}' for size in sizes)} |"
        yield "|---" * (1 + len(sizes)) + "|"
        for name, cells in self._rows.items():
            yield f"| {name} | {' | '.join(cells.get(size, '') for size in sizes)} |"

    def untimed(self, routes):
        timed = {name.partition(":")[0] for name in self._rows}
        return sorted(set(routes) - timed.union(*(_ROUTES_OF_COMMANDS.get(name, ()) for name in timed)))

    def _timed(self, name, call):
        try:
            with _limited(self._limit):
                started = time.perf_counter()
                answer = call()
                return time.perf_counter() - started, answer
        except TooSlow:
            self.note(name, f"over {_written(self._limit)}")
            raise


def wait_for_quiet(seconds=60):
    """Until an index has been trained, or whatever else a step has left running."""
    deadline = time.monotonic() + seconds
    while psutil.cpu_percent(0.3) * psutil.cpu_count() > 40 and time.monotonic() < deadline:
        pass


@contextmanager
def _limited(seconds):
    def interrupt(*_):
        raise TooSlow

    signal.signal(signal.SIGALRM, interrupt)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)


def _written(seconds):
    return f"{1000 * seconds:,.0f}"
