"""Backbones that were imported or trained here. A trained one is known only to keys that cover its collection."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import sqlalchemy as sa

from deeptag.backbones.registry import (
    BACKBONES,
    DEFAULT_BACKBONE,
    Network,
    OwnModel,
    Preprocessing,
    unknown_backbone,
)
from deeptag.core.classification_requests import PLAIN_RECIPES
from deeptag.core.errors import Conflict, InvalidInput, NotFound
from deeptag.core.models import AvailableModel, Pretraining, Resampling
from deeptag.core.scope import Scope
from deeptag.storage import audit, reclaiming
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import View, within
from deeptag.storage.statements import now
from deeptag.storage.tables import collections, schema, spaces
from deeptag.storage.tables.classifiers import classifiers
from deeptag.storage.tables.models import own_models


@dataclass(frozen=True)
class ModelRecord:
    name: str
    dimension: int
    input_size: int
    source: str
    """For people: where the weights came from."""
    resampling: Resampling = "bicubic"
    pretraining: Pretraining | None = None


def available(connection: sa.Connection, scope: Scope) -> list[AvailableModel]:
    built_in = [
        AvailableModel(
            name=name,
            dimension=backbone.dimension,
            default=name == DEFAULT_BACKBONE,
            pretraining=backbone.pretraining,
            embeds_text=backbone.text is not None,
            input_size=backbone.input_size,
            source=backbone.repo,
        )
        for name, backbone in BACKBONES.items()
    ]
    rows = connection.execute(_known_to(scope).order_by(own_models.c.created_at, own_models.c.name))
    return [*built_in, *map(_described, rows)]


def described(connection: sa.Connection, scope: Scope, name: str) -> AvailableModel:
    for model in available(connection, scope):
        if model.name == name:
            return model
    raise NotFound(f"there is no backbone named '{name}'")


def require_usable(connection: sa.Connection, scope: Scope, name: str, *, hold: bool = False) -> None:
    """Another collection's model looks the same as an absent one. `hold` makes a deletion wait for this write."""
    if name in BACKBONES:
        return
    query = _known_to(scope).where(own_models.c.name == name)
    if not connection.execute(query.with_for_update(read=True, of=own_models) if hold else query).first():
        raise unknown_backbone(name)


def network(connection: sa.Connection, blobs: BlobStore, name: str) -> Network:
    """Whoever asks: see `require_usable`."""
    if name in BACKBONES:
        return BACKBONES[name]
    row = connection.execute(own_models.select().where(own_models.c.name == name)).first()
    if row is None:
        raise unknown_backbone(name)
    return _runnable(row, blobs)


def every_own(connection: sa.Connection, blobs: BlobStore) -> list[OwnModel]:
    return [_runnable(row, blobs) for row in connection.execute(own_models.select())]


def require_free(connection: sa.Connection, name: str) -> None:
    if name in BACKBONES or connection.scalar(sa.select(own_models.c.name).where(own_models.c.name == name)):
        raise Conflict(f"a backbone named '{name}' already exists; choose another name")


def add(
    connection: sa.Connection, blobs: BlobStore, record: ModelRecord, sha256: str, collection_id: int | None
) -> None:
    require_free(connection, record.name)
    reclaiming.spare(connection, blobs, "models", [sha256])
    row = vars(record) | {"sha256": sha256, "collection_id": collection_id, "created_at": now()}
    connection.execute(own_models.insert(), row)


def delete(connection: sa.Connection, scope: Scope, name: str) -> None:
    scope.require("admin")
    model = described(connection, scope, name)
    if model.collection is None:
        scope.require_whole_service()
    if model.built_in:
        raise InvalidInput(f"'{name}' is built in, and cannot be deleted")
    connection.execute(own_models.delete().where(own_models.c.name == name))
    if user := _user_of(connection, scope, name):
        raise Conflict(f"'{name}' is in use by {user}; remove it there first")
    audit.record(connection, scope, model.collection)


def discard_trained(view: View, name: str) -> None:
    """Delete a model that this collection trained, unless something still uses it."""
    if _user_of(view.connection, view.scope, name) is None:
        ours = (own_models.c.name == name) & (own_models.c.collection_id == view.id)
        view.connection.execute(own_models.delete().where(ours))


def require_none_lent(view: View) -> None:
    """A collection's trained models go with it, and another collection may depend on one."""
    lent = sa.select(own_models.c.name).join(spaces, spaces.c.model == own_models.c.name)
    lent = lent.where(own_models.c.collection_id == view.id, spaces.c.collection_id != view.id)
    if name := view.connection.scalar(lent.limit(1)):
        raise Conflict(
            f"'{name}' was trained on '{view.name}' and would go with it, but another collection uses it; "
            "remove it there first"
        )


def _user_of(connection: sa.Connection, scope: Scope, name: str) -> str | None:
    users = sa.select(collections.c.name, within(scope)).join(spaces).where(spaces.c.model == name)
    if found := connection.execute(users.limit(1)).first():
        return f"the collection '{found[0]}'" if found[1] else "another collection"
    for table in schema.tables.values():
        for column in table.c:
            if "model" in column.info and connection.scalar(sa.select(column).where(column == name).limit(1)):
                return str(column.info["model"])
    return None


def _known_to(scope: Scope) -> sa.Select[*tuple[Any, ...]]:
    query = sa.select(own_models, collections.c.name.label("collection")).outerjoin(collections)
    if not scope.sees_restricted:
        # A network is as hidden as its classifier, until someone gives it to a collection.
        its_own = classifiers.c.training["recipe"].as_string().not_in(list(PLAIN_RECIPES))
        hidden = own_models.c.name.in_(
            sa.select(classifiers.c.model).where(classifiers.c.restricted, its_own)
        )
        query = query.where(~hidden | own_models.c.name.in_(sa.select(spaces.c.model)))
    return query.where(own_models.c.collection_id.is_(None) | within(scope))


def _described(row: Any) -> AvailableModel:
    return AvailableModel(**row._mapping, default=False, built_in=False)


def _runnable(row: Any, blobs: BlobStore) -> OwnModel:
    file = partial(blobs.local_file, "models", row.sha256)
    return OwnModel(row.name, row.dimension, row.input_size, Preprocessing(row.resampling), row.sha256, file)
