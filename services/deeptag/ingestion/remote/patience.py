"""Waiting for a busy host, and giving up on one that is down."""

import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

from deeptag.ingestion.remote.addresses import FetchFailed
from deeptag.ingestion.remote.sockets import PULSE_SECONDS

Result = TypeVar("Result")

_PAUSES = (0.5, 1, 2)
_TRIES_WHEN_ASKED_TO_WAIT = 10
_LONGEST_WAIT_SECONDS = 1200
_FAILURES_OF_A_DEAD_HOST = 8
_DEAD_SECONDS = 60


class TryLater(FetchFailed):
    def __init__(self, reason: str, seconds: float | None = None) -> None:
        """`seconds` is how long the host wants to be left alone, if it said so."""
        super().__init__(reason)
        self.seconds = seconds


def retry_after(header: str | None) -> float | None:
    """It is a number of seconds or a date."""
    if not header:
        return None
    try:
        if header.strip().isdecimal():
            return float(header)
        moment = parsedate_to_datetime(header)
        return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())
    except (ValueError, OverflowError):
        return None


class Patience:
    """Threads share one, so that a host which asks for a pause gets it from all of them."""

    def __init__(self, pulse: Callable[[], object]) -> None:
        self._pulse = pulse
        self._not_before: dict[str, float] = {}
        self._failures = Counter[str]()
        self._dead_until: dict[str, tuple[float, str]] = {}

    def trying(self, host: str, attempt: Callable[[], Result]) -> Result:
        tries = 0
        while True:
            self._await_turn(host)
            try:
                result = attempt()
            except TryLater as error:
                tries += 1
                pause = max(_PAUSES[min(tries, len(_PAUSES)) - 1], error.seconds or 0)
                self._not_before[host] = max(self._not_before.get(host, 0), time.monotonic() + pause)
                if tries > (len(_PAUSES) if error.seconds is None else _TRIES_WHEN_ASKED_TO_WAIT):
                    self._note_failure(host, str(error))
                    raise FetchFailed(f"{error} ({tries} tries)") from None
            else:
                self._failures[host] = 0
                return result

    def _note_failure(self, host: str, reason: str) -> None:
        self._failures[host] += 1
        if self._failures[host] >= _FAILURES_OF_A_DEAD_HOST:
            self._dead_until[host] = (time.monotonic() + _DEAD_SECONDS, reason)

    def _await_turn(self, host: str) -> None:
        dead_until, reason = self._dead_until.get(host, (0, ""))
        if time.monotonic() < dead_until:
            raise FetchFailed(f"it was not tried, because {host} keeps failing: {reason}")
        while (left := self._not_before.get(host, 0) - time.monotonic()) > 0:
            if left > _LONGEST_WAIT_SECONDS:
                raise FetchFailed(f"{host} asks for a pause of {left / 60:,.0f} minutes; try again after it")
            self._pulse()
            time.sleep(min(left, PULSE_SECONDS))
