"""A collection's backbones. Each revision of one is a space: the vectors that may be compared."""

import itertools
from dataclasses import dataclass, replace

import sqlalchemy as sa

from deeptag.backbones.embedder import ModelInfo
from deeptag.backbones.registry import TEXT_BACKBONE, embeds_text
from deeptag.core.errors import Conflict, InvalidInput, NotFound
from deeptag.storage import models
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import new_ids
from deeptag.storage.tables import spaces


@dataclass(frozen=True)
class Space:
    id: int
    collection_id: int
    position: int
    model: str
    revision: str
    dimension: int
    ready: bool
    snapshot: str | None
    snapshot_change: int | None


def spaces_of(view: View) -> list[Space]:
    rows = view.space_rows or view.connection.execute(
        spaces.select().where(spaces.c.collection_id == view.id)
    )
    # JSON from SQLite has no booleans.
    found = [replace(space, ready=bool(space.ready)) for space in itertools.starmap(Space, rows)]
    return sorted(found, key=lambda space: (space.position, space.id))


def how_to_add(collection: str, model: str) -> str:
    return f"run `deeptag models add {collection} {model}` (POST /v1/collections/{collection}/models)"


def ready_space(view: View, model: str | None) -> Space:
    """The space that answers for a backbone, or for the collection's default one."""
    every = spaces_of(view)
    model = model or every[0].model
    named = [space for space in every if space.model == model]
    if not named:
        present = ", ".join(dict.fromkeys(space.model for space in every))
        raise InvalidInput(
            f"'{view.name}' has no vectors from '{model}', only from {present}; {how_to_add(view.name, model)}"
        )
    for space in named:
        if space.ready:
            return space
    raise Conflict(
        f"'{view.name}' is not yet fully embedded with '{model}'; wait for that job, or {how_to_add(view.name, model)}"
    )


def text_space(view: View, model: str | None = None) -> Space:
    """The space that phrases can be compared with: that backbone's, or else the first that embeds text."""
    capable = [space.model for space in spaces_of(view) if embeds_text(space.model)]
    if model is not None and not embeds_text(model):
        ready_space(view, model)
        remedy = f"choose '{capable[0]}'" if capable else how_to_add(view.name, TEXT_BACKBONE)
        raise InvalidInput(f"'{model}' embeds pictures only, so it cannot be searched by text; {remedy}")
    if not capable:
        raise InvalidInput(
            f"'{view.name}' has no backbone that embeds text; {how_to_add(view.name, TEXT_BACKBONE)}"
        )
    return ready_space(view, model or capable[0])


def revision_conflict(collection: str, model: ModelInfo) -> Conflict:
    return Conflict(
        f"'{collection}' was embedded with other weights or preprocessing than the installed {model.revision}; "
        f"restore those, or {how_to_add(collection, model.name)} and wait while it is embedded again"
    )


def ensure(edit: Edit, model: ModelInfo, *, ready: bool) -> Space:
    every = spaces_of(edit)
    for space in every:
        if (space.model, space.revision) == (model.name, model.revision):
            return space
    models.require_usable(edit.connection, edit.scope, model.name, hold=True)
    # A new revision keeps its backbone's place, so the default stays the default.
    places = {space.model: space.position for space in every}
    position = places.get(model.name, max(places.values(), default=0) + 1)
    space_id = new_ids(edit.connection, spaces)[0]
    space = Space(space_id, edit.id, position, model.name, model.revision, model.dimension, ready, None, None)
    edit.connection.execute(spaces.insert(), vars(space))
    return space


def mark_ready(edit: Edit, space: Space) -> None:
    """It takes over from the backbone's other revisions."""
    same_model = (spaces.c.collection_id == edit.id) & (spaces.c.model == space.model)
    edit.connection.execute(spaces.update().where(same_model).values(ready=spaces.c.id == space.id))


def remove(edit: Edit, model: str) -> None:
    every = spaces_of(edit)
    if not any(space.model == model for space in every):
        raise NotFound(f"'{edit.name}' has no backbone '{model}'")
    if not any(space.ready and space.model != model for space in every):
        raise Conflict(f"'{model}' is the only backbone that '{edit.name}' can be searched with")
    edit.connection.execute(spaces.delete().where(spaces.c.collection_id == edit.id, spaces.c.model == model))


def record_snapshot(connection: sa.Connection, space_id: int, digest: str, change: int) -> str | None:
    """Returns the snapshot that is no longer needed."""
    this = spaces.c.id == space_id
    before = connection.execute(sa.select(spaces.c.snapshot).where(this)).first()
    connection.execute(spaces.update().where(this).values(snapshot=digest, snapshot_change=change))
    if before is None:
        return digest
    return None if before.snapshot == digest else before.snapshot


def removed(connection: sa.Connection, space_ids: list[int]) -> set[int]:
    return set(space_ids) - set(connection.scalars(sa.select(spaces.c.id).where(spaces.c.id.in_(space_ids))))
