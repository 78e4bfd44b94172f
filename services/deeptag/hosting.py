"""Running a gateway on a socket."""

import asyncio
import ipaddress
import secrets
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager

import anyio.to_thread
import uvicorn

from deeptag.core import limits
from deeptag.core.errors import InvalidInput, Unavailable
from deeptag.core.scope import ADMINISTRATOR, OWNER, Scope
from deeptag.core.settings import Settings
from deeptag.data_directory import DataDirectory, Host
from deeptag.gateway.app import create_app
from deeptag.gateway.backend import Backend
from deeptag.wiring.embedded import embedded

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_DRAIN_SECONDS = 20
_SHORTEST_KEY = 16


@contextmanager
def hosted(settings: Settings, directory: DataDirectory, admin_key: str | None) -> Iterator[Host]:
    """With an administrator's key this is a server. Without, it serves one command on a spare loopback port."""
    stays = admin_key is not None
    owner_key = secrets.token_urlsafe(32)
    keys = {owner_key: OWNER} | ({admin_key: ADMINISTRATOR} if admin_key else {})
    listener = listen(settings.host, settings.port) if stays else listen("127.0.0.1", 0)
    with embedded(settings, stays=stays) as backend, answering(listener, backend, keys, drain=stays) as url:
        host = Host(url, owner_key, stays)
        directory.announce(host)
        yield host


@contextmanager
def answering(
    listener: socket.socket, backend: Backend, keys: Mapping[str, Scope], *, drain: bool
) -> Iterator[str]:
    """Yields the gateway's URL once it answers."""
    reachable = not ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    if reachable and min(map(len, keys)) < _SHORTEST_KEY:
        raise InvalidInput(
            f"DEEPTAG_API_KEY needs at least {_SHORTEST_KEY} characters on a server that others can reach"
        )
    config = uvicorn.Config(
        create_app(backend, keys, for_one_command=not drain),
        loop="auto" if drain else "asyncio",  # uvloop repays its import only in a server.
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    stop: Future[None] = Future()

    async def serve() -> None:
        # Well above the uploads that may be waiting, so that those cannot keep searches and probes from a thread.
        anyio.to_thread.current_default_thread_limiter().total_tokens = 2 * limits.UPLOADS_AT_ONCE
        serving = asyncio.create_task(server.serve([listener]))
        await asyncio.wait([serving, asyncio.wrap_future(stop)], return_when=asyncio.FIRST_COMPLETED)
        # A command has no request left, and need not wait out the pauses of an orderly stop.
        if drain or serving.done():
            server.should_exit = True
            await serving

    def run() -> None:
        with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
            runner.run(serve())

    thread = threading.Thread(target=run, name="gateway", daemon=True)
    thread.start()
    try:
        while not server.started:
            if not thread.is_alive():
                raise Unavailable("the gateway failed to start")
            time.sleep(0.002)
        yield _url_of(listener)
    finally:
        stop.set_result(None)
        # A loop that is still running while the interpreter exits can crash it.
        thread.join(_DRAIN_SECONDS + 1 if drain else 2)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise InvalidInput(
            f"cannot listen on {host}:{port} ({error.strerror}); choose another --host or --port"
        ) from None
    # Accepted sockets inherit this; without it each answer's second packet waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url_of(listener: socket.socket) -> str:
    address, port, *_ = listener.getsockname()
    address = _LOOPBACK_FOR.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
