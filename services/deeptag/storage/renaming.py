"""Renaming and merging tags, as edits that can be undone.

Images, boxes and suggestions move from the old tag to the new one. The old tag stays in the history, which also
keeps a rescan from giving it again.
"""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from deeptag.core import limits
from deeptag.core.errors import InvalidInput, NotFound
from deeptag.core.tags import SEPARATOR, Renamed, Renaming, TagSpec, terms_of
from deeptag.storage import tables, tag_moves, tags
from deeptag.storage.catalogue import Edit
from deeptag.storage.statements import among
from deeptag.storage.tables import image_tags, images
from deeptag.storage.tables.vocabularies import tag_renames
from deeptag.storage.tables.workbench import region_tags, regions, suggestions
from deeptag.storage.tag_moves import Move, Moves

_DETAILS = ("path", "facet", "level", "language", "uri")
_USES = (
    (image_tags.c.tag_id, image_tags.join(images)),
    (region_tags.c.tag_id, region_tags.join(regions).join(images)),
    (suggestions.c.tag_id, suggestions.join(images)),
    (suggestions.c.instead_id, suggestions.join(images)),
)


def rename(edit: Edit, request: Renaming) -> Renamed:
    targets = {
        row.id: _target(row, old, request.to) for old in request.tags for row in _under(edit, old, request.to)
    }
    ids = tags.defined_all(edit, (TagSpec(path=spec.path, facet=spec.facet) for spec in targets.values()))
    ends = {old: ids[TagSpec(path=spec.path, facet=spec.facet)] for old, spec in targets.items()}
    respelt = _respell(edit, {ends[old]: spec for old, spec in targets.items()}, request.to)
    moves = {old: new for old, new in ends.items() if old != new}
    if not (moves or respelt):
        return Renamed(tags=0, images=0, change=None)
    _move_images(edit, moves)
    record = {
        "regions": tag_moves.move_regions(edit, moves),
        "suggestions": tag_moves.move_suggestions(edit, moves),
        "tags": respelt,
    }
    edit.connection.execute(
        tag_renames.insert(), {"collection_id": edit.id, "change": edit.change, "moves": record}
    )
    renamed = len(ends.keys() & {*moves, *(move[0] for move in respelt)})
    return Renamed(tags=renamed, images=len(edit.noted), change=edit.change)


def undo(edit: Edit, number: int) -> int:
    """Any change's tag edits, and whatever else a renaming moved. Returns the number of things put back."""
    this = (tag_renames.c.collection_id == edit.id) & (tag_renames.c.change == number)
    record = edit.connection.scalar(sa.select(tag_renames.c.moves).where(this))
    if record is None:
        return tags.undo(edit, number)
    undone = tag_moves.restore_regions(edit, record["regions"]) + tag_moves.restore_suggestions(
        edit, record["suggestions"]
    )
    undone += sum(_redefine(edit, tag_id, after, before) for tag_id, before, after in record["tags"])
    try:
        return undone + tags.undo(edit, number)
    except NotFound:
        return undone


def _under(edit: Edit, old: TagSpec, to: TagSpec) -> list[Any]:
    """The tag and its narrower ones, as far as the caller can see them in use."""
    start, end = tags.folded_path(old.path), tags.folded_path(to.path)
    known = tables.tags.c
    used = (
        sa.select(column).select_from(source).where(edit.visible, column == known.id)
        for column, source in _USES
    )
    query = tables.tags.select().where(
        known.collection_id == edit.id,
        known.folded_path.startswith(start, autoescape=True),
        sa.true() if old.facet is None else known.folded_facet == tags.folded_facet(old.facet),
        sa.or_(*(use.exists() for use in used)),
    )
    rows = edit.connection.execute(query.order_by(known.id)).all()
    if not rows:
        raise NotFound(
            f"'{edit.name}' has no tag '{old.path}'; name it by its whole path, as in 'Broad|Narrow'"
        )
    # When A becomes A|B, what is already under A|B stays.
    moves_down = end != start and end.startswith(start)
    return [row for row in rows if not (moves_down and row.folded_path.startswith(end))]


def _target(row: Any, old: TagSpec, to: TagSpec) -> TagSpec:
    path = SEPARATOR.join([to.path, *terms_of(row.path)[len(terms_of(old.path)) :]])
    if len(path) > limits.TEXT_LENGTH:
        raise InvalidInput(f"'{row.path}' would become longer than {limits.TEXT_LENGTH} characters")
    return TagSpec(
        path=path, facet=to.facet or row.facet, level=row.level, language=row.language, uri=row.uri
    )


def _respell(edit: Edit, wanted: Mapping[int, TagSpec], to: TagSpec) -> list[Move]:
    """The new name is spelt as it was asked for, and inherits the details that it lacks."""
    changed: list[Move] = []
    for row in edit.connection.execute(tables.tags.select().where(among(tables.tags.c.id, wanted))).all():
        spec, before = wanted[row.id], {name: row._mapping[name] for name in _DETAILS}
        after = {name: before[name] or getattr(spec, name) for name in _DETAILS} | {"path": spec.path}
        after |= to.model_dump(exclude_none=True) if spec.path == to.path else {}
        if after != before and _redefine(edit, row.id, before, after):
            changed.append((row.id, before, after))
    return changed


def _redefine(edit: Edit, tag_id: int, before: dict[str, Any], after: dict[str, Any]) -> int:
    as_before = (tables.tags.c[name] == value for name, value in before.items())
    change = tables.tags.update().where(tables.tags.c.id == tag_id, *as_before).values(after)
    if not edit.connection.execute(change).rowcount:
        return 0
    tagged = sa.select(images.c.id).join(image_tags).where(edit.visible, image_tags.c.tag_id == tag_id)
    edit.note("edited", edit.connection.scalars(tagged).all())
    return 1


def _move_images(edit: Edit, moves: Moves) -> None:
    query = sa.select(image_tags).join(images).where(edit.visible, among(image_tags.c.tag_id, moves))
    links = edit.connection.execute(query).all()
    givers = {(link.image_id, moves[link.tag_id]): link.given_by for link in links}
    old = {(link.image_id, link.tag_id) for link in links}
    tags.relink(edit, add=set(givers), remove=old - givers.keys(), givers=givers)
