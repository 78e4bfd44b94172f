"""One server process that can be started, stopped, killed and started again."""

import os
import random
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Self

import httpx
import psutil

HOST = "127.0.0.1"
Command = Sequence[str | Path]

_START_SECONDS, _STOP_SECONDS = 180, 40
# Below the ports of outgoing connections, one of which could take a server's port while it is stopped.
_PORTS = iter(random.SystemRandom().sample(range(15000, 32000), 17000))
# The kernel sends the parent-death signal when the forking thread ends, so one lasting thread forks all.
_FORKING_THREAD = ThreadPoolExecutor(1, "stack")
DIES_WITH_PARENT = ("setpriv", "--pdeathsig", "KILL")


class StackError(RuntimeError):
    pass


class Server(ABC):
    stop_signal: ClassVar[signal.Signals] = signal.SIGTERM
    launcher: Command = DIES_WITH_PARENT

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "server.log"
        self.port = free_port()
        self._process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def command(self) -> Command: ...

    @abstractmethod
    def is_ready(self) -> bool: ...

    def variables(self) -> Mapping[str, str]:
        """Added to the environment of the process itself."""
        return {}

    def set_up(self) -> None:  # noqa: B027
        """Runs before each start."""

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        return self._process.pid if self._process and self._process.poll() is None else None

    @property
    def exit_status(self) -> int | None:
        return self._process.poll() if self._process else None

    def start(self) -> None:
        """Returns when the server is ready. Does nothing more to one that is running."""
        try:
            if self.pid is None:
                self.set_up()
                self._process = _FORKING_THREAD.submit(self._spawn).result()
            if not _within(_START_SECONDS, lambda: self.pid is None or self.is_ready()):
                raise self.failure(f"was not ready within {_START_SECONDS} s")
            if self.pid is None:
                raise self.failure("ended before it was ready")
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        """Ask the server to shut down, and kill whatever is left after a grace period."""
        self._end(self.stop_signal)

    def kill(self) -> None:
        """SIGKILL for the server and all its children, as when a container dies."""
        self._end(signal.SIGKILL)

    def run(self, command: Command) -> None:
        """Run a command to its end with this server's environment and log."""
        if self._spawn(command).wait():
            raise self.failure(f"could not run {Path(command[0]).name}")

    def failure(self, what: str) -> StackError:
        tail = self.log.read_text(errors="replace")[-3000:]
        return StackError(f"{type(self).__name__} {what}. The end of {self.log}:\n{tail}")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _spawn(self, command: Command | None = None) -> subprocess.Popen[bytes]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("DEEPTAG_")}
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [*self.launcher, *(command or self.command())],
                env=inherited | dict(self.variables()),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _end(self, first_signal: signal.Signals) -> None:
        if self._process is None or self.pid is None:
            return
        children = psutil.Process(self._process.pid).children(recursive=True)
        self._process.send_signal(first_signal)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)
        self._process.kill()
        self._process.wait()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        _within(_STOP_SECONDS, lambda: all(map(_has_ended, children)))


def free_port() -> int:
    for port in _PORTS:
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port))
            return port
    raise StackError("There is no free port left.")


def answers_ok(url: str) -> bool:
    try:
        return httpx.get(url, timeout=2, trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False


def _within(seconds: float, condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return met


def _has_ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
