import hashlib
import selectors
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from deeptag.core.cluster_settings import ClusterSettings
from deeptag.core.errors import Conflict, InvalidInput, Unavailable

# A server that vanishes without closing its connections must not leave callers waiting on them.
_CONNECTION_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
    "application_name": "deeptag",
}


# The queries are short and go by indexes that are in memory. Compiling one, or sharing it out, takes longer.
_PLANNING = b"SET jit = off; SET max_parallel_workers_per_gather = 0; SET random_page_cost = 1.1"


def connection_string(settings: ClusterSettings) -> str:
    password = (
        {"password": settings.database_password.get_secret_value()} if settings.database_password else {}
    )
    try:
        return make_conninfo(**_CONNECTION_DEFAULTS | conninfo_to_dict(settings.database_url) | password)  # type: ignore[arg-type]
    except psycopg.ProgrammingError:
        # Its message would repeat the URL, and so any password in it.
        raise InvalidInput("DEEPTAG_DATABASE_URL is not a valid PostgreSQL URL") from None


class PostgresDatabase:
    """Writers to different collections overlap; those to one take turns on its row."""

    def __init__(self, conninfo: str) -> None:
        def engine(isolation_level: str, size: int) -> sa.Engine:
            made = sa.create_engine(
                "postgresql+psycopg://",
                creator=lambda: _connected(conninfo),
                isolation_level=isolation_level,
                pool_size=size,
                max_overflow=12,
                pool_timeout=10,
                pool_use_lifo=True,
                hide_parameters=True,
            )
            sa.event.listen(made, "checkout", _refuse_if_closed)
            return made

        # Apart, so that readers who go on to write cannot use up the connections that they need for it.
        self._readers = engine("REPEATABLE READ", 4)
        self._writers = engine("READ COMMITTED", 2)
        self._lockers = engine("AUTOCOMMIT", 1)
        self._turns: dict[str, threading.Lock] = {}

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        # Committed, since a rollback makes psycopg forget its prepared statements.
        with _explained(), self._readers.begin() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with _explained(), self._writers.begin() as connection:
            yield connection

    @contextmanager
    def exclusive(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        """The server frees it as soon as its holder's connection ends, however that happens."""
        key = sa.literal(int.from_bytes(hashlib.sha256(name.encode()).digest()[:7]), sa.BigInteger)
        # Threads queue here, and not each on a connection of its own.
        turn = self._turns.setdefault(name, threading.Lock()) if wait else nullcontext()
        with turn, _explained(), self._lockers.connect() as connection:
            take = sa.func.pg_advisory_lock if wait else sa.func.pg_try_advisory_lock
            held = connection.scalar(sa.select(take(key))) is not False
            try:
                yield held
            finally:
                if held:
                    connection.execute(sa.select(sa.func.pg_advisory_unlock(key)))

    def close(self) -> None:
        for engine in (self._readers, self._writers, self._lockers):
            engine.dispose()


def _connected(conninfo: str) -> psycopg.Connection[Any]:
    connection = psycopg.connect(conninfo, autocommit=True)
    connection.execute(_PLANNING)
    connection.autocommit = False
    return connection


def _refuse_if_closed(connection: psycopg.Connection[Any], *_: object) -> None:
    """An idle connection has something to read only if the server has closed it. A ping would cost a round trip."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if selector.select(0):
            raise sa.exc.InvalidatePoolError("the server closed the connection")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sa.exc.TimeoutError as error:
        raise Unavailable("the catalogue is busy") from error
    except sa.exc.DBAPIError as error:
        if isinstance(error.orig, psycopg.errors.ProgramLimitExceeded):
            raise InvalidInput("a name, path or tag is too long for the catalogue to index") from error
        if isinstance(error.orig, psycopg.errors.UniqueViolation):
            raise Conflict("another request created the same thing at the same moment") from error
        if isinstance(error.orig, psycopg.errors.UndefinedTable):
            raise Unavailable("the catalogue has no schema yet; run `deeptag migrate`") from error
        if isinstance(error.orig, psycopg.OperationalError | psycopg.errors.ReadOnlySqlTransaction):
            raise Unavailable(f"the catalogue does not answer ({type(error.orig).__name__})") from error
        raise
