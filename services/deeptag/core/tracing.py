"""The request that is being served, which logs and the audit log name, in every process that it reaches."""

import json
import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime

_ACCEPTABLE_ID = re.compile(r"[\w.-]{8,64}", re.ASCII)


@dataclass(frozen=True)
class Trace:
    request_id: str
    action: str | None
    """The method and path of an API call. None in a job, whose start was recorded and whose steps are not."""


current: ContextVar[Trace | None] = ContextVar("trace", default=None)


@contextmanager
def tracing(request_id: str | None, action: str | None) -> Iterator[Trace]:
    """A caller's own id is kept if it is plain enough to be written anywhere."""
    trace = Trace(
        request_id if request_id and _ACCEPTABLE_ID.fullmatch(request_id) else secrets.token_hex(12), action
    )
    token = current.set(trace)
    try:
        yield trace
    finally:
        current.reset(token)


class _JsonLines(logging.Formatter):
    def __init__(self, process: str) -> None:
        super().__init__()
        self._process = process

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "process": self._process,
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        if trace := current.get():
            line["request_id"] = trace.request_id
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def log_json_lines(process: str, level: str) -> None:
    """Libraries stay at warnings, since their chatter can include connection strings and headers."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(process))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("deeptag").setLevel(level.upper())
