"""Worker processes, so that a crash or a clash of OpenMP runtimes never reaches the API and its indexes."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

from deeptag.core import metrics
from deeptag.core.errors import Unavailable

Item = TypeVar("Item")
Result = TypeVar("Result")

# One core a worker: the pool supplies the parallelism, and one thread makes sums repeatable.
_ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "OPENCV_FOR_THREADS_NUM",
    ),
    "1",
)


class WorkerDied(Unavailable):
    """The worker crashed, or ran out of time, during this call."""


class WorkerCrashed(WorkerDied):
    pass


class Cancellable(Protocol):
    def cancel(self) -> object: ...


Pending = TypeVar("Pending", bound=Cancellable)


class _Worker:
    def __init__(self, niceness: int) -> None:
        # Its own group keeps Ctrl-C for the parent, which decides what stops. With a session of its own,
        # Linux would give it an equal share of the cores, whatever its niceness.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "deeptag.jobs.worker", str(niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
            process_group=0,
        )
        self.idle_since = time.monotonic()
        self.deadline: float | None = None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def overdue(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, Exception | None]:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL))
        self._process.stdin.flush()
        answer: tuple[Any, Exception | None] = pickle.load(self._process.stdout)
        return answer

    def kill(self) -> None:
        self._process.kill()

    def discard(self) -> None:
        with contextlib.suppress(BrokenPipeError), self._process:
            self.kill()


class WorkerPool:
    """Runs calls in order of arrival. Workers start when needed, and leave when idle to free their memory."""

    def __init__(self, size: int, *, niceness: int = 0, idle_seconds: float = 60) -> None:
        self.size = size
        self._niceness = niceness
        self._idle_seconds = idle_seconds
        self._callers = ThreadPoolExecutor(size, thread_name_prefix="worker")
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="worker-watch", daemon=True).start()

    def submit(
        self, function: Callable[..., Result], *arguments: Any, timeout: float | None = None
    ) -> Future[Result]:
        try:
            return self._callers.submit(self._call, function, arguments, timeout)
        except RuntimeError:
            raise Unavailable("the server is stopping") from None

    def in_order(
        self, items: Iterable[Item], start: Callable[[Item], Pending]
    ) -> Iterator[tuple[Item, Pending]]:
        """Keep the workers fed from a bounded window, so memory stays flat and other callers get turns."""
        window: deque[tuple[Item, Pending]] = deque()
        try:
            for item in items:
                window.append((item, start(item)))
                if len(window) > 4 * self.size:
                    yield window.popleft()
            while window:
                yield window.popleft()
        finally:
            for _, pending in window:
                pending.cancel()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for worker in self._busy:
                worker.kill()
        self._callers.shutdown()
        for worker in self._idle:
            worker.kill()
        for worker in self._idle:
            worker.discard()

    def _call(
        self, function: Callable[..., Result], arguments: tuple[Any, ...], timeout: float | None
    ) -> Result:
        worker = self._take(timeout)
        try:
            result, error = worker.call(function, arguments)
        except (EOFError, OSError, pickle.UnpicklingError):
            worker.discard()
            if self._closed.is_set():
                raise Unavailable("the server is stopping") from None
            metrics.WORKER_DEATHS.inc()
            if worker.overdue:
                raise WorkerDied(f"the worker took more than {timeout:g} s") from None
            raise WorkerCrashed("the worker crashed") from None
        finally:
            self._give_back(worker)
        if error:
            raise error
        return result  # type: ignore[no-any-return]

    def _take(self, timeout: float | None) -> _Worker:
        with self._lock:
            if self._closed.is_set():
                raise Unavailable("the server is stopping")
            self._retire(lambda worker: not worker.alive)
            # The most recently used has its models loaded.
            worker = self._idle.pop() if self._idle else _Worker(self._niceness)
            worker.deadline = timeout and time.monotonic() + timeout
            self._busy.add(worker)
            return worker

    def _give_back(self, worker: _Worker) -> None:
        with self._lock:
            self._busy.remove(worker)
            worker.idle_since = time.monotonic()
            self._idle.append(worker)

    def _retire(self, due: Callable[[_Worker], bool]) -> None:
        for worker in [worker for worker in self._idle if due(worker)]:
            self._idle.remove(worker)
            worker.discard()

    def _watch(self) -> None:
        while not self._closed.wait(0.5):
            with self._lock:
                for worker in self._busy:
                    if worker.overdue:
                        worker.kill()
                if not self._closed.is_set():
                    self._retire(lambda worker: time.monotonic() - worker.idle_since > self._idle_seconds)
