"""Running the embedded gateway on a socket."""

import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from deeptag import wiring
from deeptag.core.errors import InvalidInput, Unavailable
from deeptag.core.scope import ADMINISTRATOR, OWNER
from deeptag.core.settings import Settings
from deeptag.data_directory import DataDirectory, Host
from deeptag.gateway.app import create_app
from deeptag.gateway.keys import Keyring

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_GRACE_SECONDS = 10


@contextmanager
def hosted(settings: Settings, directory: DataDirectory, admin_key: str | None) -> Iterator[Host]:
    """With an administrator's key this is a server. Without, it serves one command on a spare loopback port."""
    stays = admin_key is not None
    owner_key = secrets.token_urlsafe(32)
    keyring = Keyring({owner_key: OWNER} | ({admin_key: ADMINISTRATOR} if admin_key else {}))
    listener = _listen(settings.host, settings.port) if stays else _listen("127.0.0.1", 0)
    with listener, wiring.embedded(settings, resume_jobs=stays) as backend:
        config = uvicorn.Config(
            create_app(backend, keyring),
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        with _running(uvicorn.Server(config), listener, drain=stays):
            host = Host(_url_of(listener), owner_key, stays)
            directory.announce(host)
            yield host


@contextmanager
def _running(server: uvicorn.Server, listener: socket.socket, *, drain: bool) -> Iterator[None]:
    thread = threading.Thread(target=server.run, args=([listener],), name="gateway", daemon=True)
    thread.start()
    try:
        while not server.started:
            if not thread.is_alive():
                raise Unavailable("the gateway failed to start")
            time.sleep(0.002)
        yield
    finally:
        server.should_exit = True
        # A command has no request left, and need not wait out uvicorn's pauses.
        if drain:
            thread.join()


def _listen(host: str, port: int) -> socket.socket:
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
