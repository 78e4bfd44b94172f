"""The one way into a collection: every read and write starts from the caller's scope."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

import sqlalchemy as sa

from deeptag.core.collections import DuplicatePolicy
from deeptag.core.errors import NotFound, Unavailable
from deeptag.core.fields import Precision, composed
from deeptag.core.scope import Role, Scope
from deeptag.storage import audit
from deeptag.storage.database import Database
from deeptag.storage.migrations import is_current
from deeptag.storage.prepared import Prepared
from deeptag.storage.statements import insert_columns, json_list
from deeptag.storage.tables import changes, collections, images, jobs, spaces

ChangeKind = Literal["embedded", "edited", "deleted", "fingerprinted", "restricted", "deleted-restricted"]
"""The last two tell the change feed when an image went, for keys that do not see restricted ones."""

_BY_KEY = {
    kind: collections.select().where(column == sa.bindparam("key"))
    for kind, column in ((str, collections.c.name), (int, collections.c.id))
}
_SPACES = sa.select(json_list(*spaces.c)).where(spaces.c.collection_id == collections.c.id).scalar_subquery()
_FIND = {kind: Prepared(query.add_columns(_SPACES.label("space_rows"))) for kind, query in _BY_KEY.items()}
_LOCK = {kind: Prepared(query.with_for_update(key_share=True)) for kind, query in _BY_KEY.items()}


@dataclass
class View:
    """One collection as one caller may see it, inside one transaction."""

    connection: sa.Connection
    scope: Scope
    id: int
    name: str
    precision: Precision
    duplicate_policy: DuplicatePolicy
    last_change: int
    created_at: datetime
    space_rows: list[list[Any]] | None = None
    """Read with the collection, to save a search a round trip. An edit, which may change them, has none."""

    @property
    def visible(self) -> sa.ColumnElement[bool]:
        """The condition on `images` that every query for them includes."""
        return _visible_in(self.id, self.scope.sees_restricted)

    @property
    def restricted(self) -> sa.Select[int]:
        """Their ids. Taking them from a count of everything is quicker than looking up each image that counts."""
        ours = images.alias()
        return sa.select(ours.c.id).where(ours.c.collection_id == self.id, ours.c.restricted == sa.true())

    @property
    def deleted(self) -> sa.Select[int]:
        """The ids of the images that it once had."""
        # Written out, or a prepared statement could not use the index of deletions.
        is_deletion = changes.c.kind == sa.literal("deleted", literal_execute=True)
        return sa.select(changes.c.image_id).where(changes.c.collection_id == self.id, is_deletion)

    def changed_since(self, change: int, *kinds: ChangeKind) -> list[int]:
        query = sa.select(changes.c.image_id).where(
            changes.c.collection_id == self.id, changes.c.number > change, changes.c.kind.in_(kinds)
        )
        return sorted(set(self.connection.scalars(query)))


@dataclass
class Edit(View):
    """A view that may write."""

    noted: set[int] = field(default_factory=set)
    """The images that it has changed."""
    _noted_as: dict[ChangeKind, set[int]] = field(default_factory=dict)

    @cached_property
    def change(self) -> int:
        """From a counter row, not a sequence, so that numbers commit in order."""
        advance = collections.update().where(collections.c.id == self.id)
        advance = advance.values(last_change=collections.c.last_change + 1)
        number: int = self.connection.execute(advance.returning(collections.c.last_change)).scalar_one()
        return number

    def touch(self) -> int:
        """Mark a change that concerns no single image, so that caches of the collection are dropped."""
        return self.change

    def note(self, kind: ChangeKind, image_ids: Iterable[int]) -> None:
        alike = self._noted_as.setdefault(kind, set())
        if fresh := set(image_ids) - alike:
            alike |= fresh
            self.noted |= fresh
            columns = {"image_id": sorted(fresh)}
            insert_columns(
                self.connection, changes, columns, collection_id=self.id, number=self.change, kind=kind
            )


class Catalogue:
    def __init__(self, database: Database) -> None:
        self.database = database

    @contextmanager
    def view(self, scope: Scope, collection: str | int, role: Role = "read") -> Iterator[View]:
        """By name for a caller; by id for a job, which must not outlive its collection into a namesake."""
        with self.database.read() as connection:
            yield View(connection, scope, **_collection(connection, scope, collection, role))

    @contextmanager
    def edit(self, scope: Scope, collection: str | int, role: Role = "curate") -> Iterator[Edit]:
        with self.database.write() as connection:
            edit = Edit(connection, scope, **_collection(connection, scope, collection, role, lock=True))
            yield edit
            # A reader's edit only fills a cache.
            if role != "read":
                audit.record(connection, scope, edit.name, edit.noted)

    def check(self) -> None:
        with self.database.read() as connection:
            if not is_current(connection):
                raise Unavailable("the catalogue's schema is not current; run `deeptag migrate`")

    def view_of(self, scope: Scope, table: sa.Table, row_id: int) -> AbstractContextManager[View]:
        return self.view(scope, self.collection_of(scope, table, row_id))

    def edit_of(self, scope: Scope, table: sa.Table, row_id: int) -> AbstractContextManager[Edit]:
        return self.edit(scope, self.collection_of(scope, table, row_id))

    def collection_of(self, scope: Scope, table: sa.Table, row_id: int) -> int:
        """The collection that a job or run belongs to, if the caller may know of it."""
        owner = sa.select(collections.c.id).join(table).where(table.c.id == row_id, within(scope))
        if table is jobs:
            owner = owner.where(jobs.c.parent_id.is_(None))  # A part is its job's own business.
        with self.database.read() as connection:
            collection_id: int | None = connection.scalar(owner)
        if collection_id is None:
            raise NotFound(f"there is no {table.name.replace('ies', 'y').removesuffix('s')} {row_id}")
        return collection_id


def for_each_scope(query: sa.Select[*tuple[Any, ...]]) -> dict[bool, sa.Select[*tuple[Any, ...]]]:
    """For a query that every search makes: built once, by `sees_restricted`, and taking the parameter `collection`."""
    return {sees: query.where(_visible_in(sa.bindparam("collection"), sees)) for sees in (False, True)}


def _visible_in(collection_id: int | sa.BindParameter[int], sees_restricted: bool) -> sa.ColumnElement[bool]:
    ours = images.c.collection_id == collection_id
    return ours if sees_restricted else ours & ~images.c.restricted


def within(scope: Scope) -> sa.ColumnElement[bool]:
    return sa.true() if scope.collections is None else collections.c.name.in_(scope.collections)


def sibling(view: View, collection: str | int | None) -> View:
    """Another collection, in the same transaction and for the same caller; with None, the same one."""
    if collection is None:
        return view
    return View(view.connection, view.scope, **_collection(view.connection, view.scope, collection, "read"))


def _collection(
    connection: sa.Connection, scope: Scope, key: str | int, role: Role, *, lock: bool = False
) -> dict[str, Any]:
    scope.require(role)
    named = isinstance(key, str)
    query = (_LOCK if lock else _FIND)[type(key)]
    rows = query.rows(connection, key=composed(key) if isinstance(key, str) else key)
    # Outside the caller's scope looks the same as absent, so that names do not leak.
    if not rows or not (scope.collections is None or rows[0]["name"] in scope.collections):
        raise NotFound(f"there is no collection named '{key}'" if named else "the collection was deleted")
    return rows[0]
