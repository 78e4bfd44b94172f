import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol

import sqlalchemy as sa

from deeptag.core.errors import Unavailable
from deeptag.storage.migrations import upgrade
from deeptag.storage.statements import driver_cursor


class Database(Protocol):
    def read(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that sees one moment of the catalogue."""

    def write(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that is durable once the block ends."""

    def exclusive(self, name: str) -> AbstractContextManager[object]:
        """Held by one caller at a time among all the processes that use this database."""

    def close(self) -> None: ...


class SqliteDatabase:
    """Many readers and one writer. Older SQLite can corrupt a file whose writer and checkpointer differ."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # WAL survives a power cut only with FULL. Vectors of 384 and 2048 numbers waste little of such pages.
        self._writer = self._engine(
            "page_size=8192",
            "cache_size=-16384",
            "journal_mode=WAL",
            "synchronous=FULL",
            "foreign_keys=ON",
            poolclass=sa.StaticPool,
        )
        self._readers = self._engine("query_only=ON", pool_size=48, max_overflow=-1, pool_use_lifo=True)
        self._idle: list[sa.Connection] = []
        self._write_turn = threading.Lock()
        self._turns: dict[str, threading.Lock] = {}
        try:
            with self.write() as connection:
                upgrade(connection)
        except sa.exc.DatabaseError as error:
            raise Unavailable(f"{path}: {error.orig}") from error

    def _engine(self, *pragmas: str, **pool: Any) -> sa.Engine:
        def connect() -> sqlite3.Connection:
            connection = sqlite3.connect(
                self._path, isolation_level=None, check_same_thread=False, timeout=30
            )
            for pragma in pragmas:
                connection.execute(f"PRAGMA {pragma}")
            return connection

        return sa.create_engine("sqlite://", creator=connect, **{"poolclass": sa.QueuePool, **pool})

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        try:
            connection = self._reader()
            try:
                with driver_cursor(connection) as cursor:
                    cursor.execute("BEGIN")
                yield connection
            finally:
                self._put_back(connection)
        except sa.exc.OperationalError as error:
            raise Unavailable(f"the catalogue cannot be read: {error.orig}") from error

    def _reader(self) -> sa.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            return self._readers.connect()

    def _put_back(self, connection: sa.Connection) -> None:
        """Two stay open, since going through the pool takes a tenth of a search's time."""
        if len(self._idle) >= 2 or connection.invalidated:
            connection.close()
            return
        connection.rollback()
        connection.connection.rollback()
        self._idle.append(connection)

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        try:
            with self._write_turn, self._writer.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        except sa.exc.OperationalError as error:
            raise Unavailable(f"the catalogue cannot be written: {error.orig}") from error

    def exclusive(self, name: str) -> AbstractContextManager[object]:
        return self._turns.setdefault(name, threading.Lock())

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self._readers.dispose()
        with self._write_turn:
            self._writer.dispose()
