import sqlalchemy as sa

from deeptag.core.collections import Collection, CollectionChange, CollectionModel, NewCollection
from deeptag.core.errors import Conflict, Forbidden
from deeptag.core.fields import Page, Precision
from deeptag.core.scope import Scope
from deeptag.storage import audit, images
from deeptag.storage.catalogue import Catalogue, Edit, View, sibling, within
from deeptag.storage.spaces import spaces_of
from deeptag.storage.statements import cursor_numbers, new_ids, now, page_of
from deeptag.storage.tables import collections


def create(connection: sa.Connection, scope: Scope, request: NewCollection, precision: Precision) -> Edit:
    if scope.collections is not None and request.name not in scope.collections:
        raise Forbidden(f"your key does not cover a collection named '{request.name}'")
    if connection.scalar(sa.select(collections.c.id).where(collections.c.name == request.name)):
        raise Conflict(f"a collection named '{request.name}' already exists")
    edit = Edit(
        connection,
        scope,
        id=new_ids(connection, collections)[0],
        name=request.name,
        precision=precision,
        duplicate_policy=request.duplicate_policy,
        last_change=0,
        created_at=now(),
    )
    connection.execute(collections.insert(), {name: getattr(edit, name) for name in collections.c.keys()})  # noqa: SIM118
    audit.record(connection, scope, request.name)
    return edit


def describe(view: View) -> Collection:
    models = [
        CollectionModel(
            name=space.model, revision=space.revision, dimension=space.dimension, ready=space.ready
        )
        for space in spaces_of(view)
    ]
    return Collection(
        name=view.name,
        models=models,
        precision=view.precision,
        duplicate_policy=view.duplicate_policy,
        image_count=images.count(view),
        created_at=view.created_at,
    )


def page(catalogue: Catalogue, scope: Scope, cursor: str | None, limit: int) -> Page[Collection]:
    (after,) = cursor_numbers(cursor or "0")
    query = collections.select().where(within(scope), collections.c.id > after).order_by(collections.c.id)
    with catalogue.database.read() as connection:
        views = [
            View(connection, scope, **row._mapping) for row in connection.execute(query.limit(limit + 1))
        ]
        ids = {view.name: view.id for view in views}
        return page_of([describe(view) for view in views], limit, lambda collection: ids[collection.name])


def update(edit: Edit, change: CollectionChange) -> Collection:
    if values := change.model_dump(exclude_none=True):
        edit.connection.execute(collections.update().where(collections.c.id == edit.id).values(values))
    return describe(sibling(edit, edit.id))


def delete(edit: Edit) -> None:
    edit.connection.execute(collections.delete().where(collections.c.id == edit.id))
