"""Who has a data directory: one process hosts it, and any other becomes that process's guest over loopback."""

import json
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import fasteners

from deeptag.core.drafts import drafted
from deeptag.core.errors import InvalidInput
from deeptag.core.sources import DATA_MARKER


@dataclass(frozen=True)
class Host:
    url: str
    key: str
    """Valid while that process lives. Reading it proves that the reader owns the directory."""
    stays: bool
    """A server, as opposed to a command that will soon end."""


class DataDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.key_file = path / "admin.key"
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=path):
                pass
        except OSError as error:
            raise InvalidInput(f"{path} cannot be used as the data directory: {error.strerror}") from None
        self._host_file = path / "host.json"
        # The system releases these when their process dies, so none is ever stale.
        self._hosting = fasteners.InterProcessLock(path / DATA_MARKER)
        self._visits = fasteners.InterProcessReaderWriterLock(path / "guests.lock")
        self._door = fasteners.InterProcessLock(path / "door.lock")

    @contextmanager
    def enter(self) -> Iterator[Host | None]:
        """The live host, which waits for its guests before it ends; or None, and the caller is to host."""
        host = self._claim_or_visit()
        try:
            yield host
        finally:
            if host:
                self._visits.release_read_lock()
            else:
                self._host_file.unlink(missing_ok=True)
                self._hosting.release()

    def announce(self, host: Host) -> None:
        _write_private(self._host_file, json.dumps(asdict(host)))

    def wait_for_guests(self, on_waiting: Callable[[], object]) -> None:
        """Admit no more, and return when the last has left."""
        with self._door:
            self._host_file.unlink(missing_ok=True)
        if not self._visits.acquire_write_lock(timeout=1):
            on_waiting()
            self._visits.acquire_write_lock()
        self._visits.release_write_lock()

    def admin_key(self) -> tuple[str, bool]:
        """The administrator's key, and whether it was made just now."""
        if self.key_file.exists() and (key := self.key_file.read_text().strip()):
            return key, False
        key = secrets.token_urlsafe(32)
        _write_private(self.key_file, f"{key}\n")
        return key, True

    def _claim_or_visit(self) -> Host | None:
        while True:
            with self._door:
                if self._hosting.acquire(blocking=False):
                    self._host_file.unlink(missing_ok=True)
                    return None
                with suppress(FileNotFoundError):
                    host = Host(**json.loads(self._host_file.read_text()))
                    self._visits.acquire_read_lock()
                    return host
            # The host is starting or stopping.
            time.sleep(0.05)


def _write_private(path: Path, text: str) -> None:
    with drafted(path, private=True) as file:
        file.write(text.encode())
