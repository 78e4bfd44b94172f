"""Renaming and merging tags, as edits that can be undone.

Images, boxes and suggestions move from the old tag to the new one. The old tag stays in the history, which also
keeps a rescan from giving it again.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from deeptag.core import limits
from deeptag.core.errors import InvalidInput, NotFound
from deeptag.core.tags import SEPARATOR, Renamed, Renaming, TagSpec, terms_of
from deeptag.storage import tables, tags
from deeptag.storage.catalogue import Edit
from deeptag.storage.statements import among, insert_all
from deeptag.storage.tables import image_tags, images
from deeptag.storage.tables.vocabularies import tag_renames
from deeptag.storage.tables.workbench import region_tags, regions, suggestions

_DETAILS = ("path", "facet", "level", "language", "uri")
_USES = (
    (image_tags.c.tag_id, image_tags.join(images)),
    (region_tags.c.tag_id, region_tags.join(regions).join(images)),
    (suggestions.c.tag_id, suggestions.join(images)),
    (suggestions.c.instead_id, suggestions.join(images)),
)

_Moves = Mapping[int, int]
_Move = Sequence[Any]
"""A row's id, the tag that it had, the tag that it got, and what else undoing it needs."""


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
        "regions": _move_regions(edit, moves),
        "suggestions": _move_suggestions(edit, moves),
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
    undone = _restore_regions(edit, record["regions"]) + _restore_suggestions(edit, record["suggestions"])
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


def _respell(edit: Edit, wanted: Mapping[int, TagSpec], to: TagSpec) -> list[_Move]:
    """The new name is spelt as it was asked for, and inherits the details that it lacks."""
    changed: list[_Move] = []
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


def _move_images(edit: Edit, moves: _Moves) -> None:
    query = sa.select(image_tags).join(images).where(edit.visible, among(image_tags.c.tag_id, moves))
    links = edit.connection.execute(query).all()
    givers = {(link.image_id, moves[link.tag_id]): link.given_by for link in links}
    old = {(link.image_id, link.tag_id) for link in links}
    tags.relink(edit, add=set(givers), remove=old - givers.keys(), givers=givers)


def _region_links(edit: Edit, condition: sa.ColumnElement[bool]) -> dict[tuple[int, int], int]:
    query = sa.select(region_tags, images.c.id).select_from(_USES[1][1]).where(edit.visible, condition)
    return {(region, tag): image for region, tag, image in edit.connection.execute(query)}


def _relink_regions(edit: Edit, before: Mapping[tuple[int, int], int], after: set[tuple[int, int]]) -> None:
    added, removed = (
        [{"region_id": r, "tag_id": t} for r, t in links]
        for links in (after - before.keys(), before.keys() - after)
    )
    if removed:
        link = (column == sa.bindparam(column.name) for column in region_tags.c)
        edit.connection.execute(region_tags.delete().where(*link), removed)
    insert_all(edit.connection, region_tags, added)
    touched = {row["region_id"] for row in (*added, *removed)}
    edit.note("edited", (image for (region, _), image in before.items() if region in touched))


def _move_regions(edit: Edit, moves: _Moves) -> list[_Move]:
    before = _region_links(edit, among(region_tags.c.tag_id, {*moves, *moves.values()}))
    _relink_regions(edit, before, {(region, moves.get(tag, tag)) for region, tag in before})
    return [
        (region, tag, moves[tag], (region, moves[tag]) in before) for region, tag in before if tag in moves
    ]


def _restore_regions(edit: Edit, moved: list[_Move]) -> int:
    present = _region_links(edit, among(region_tags.c.region_id, {move[0] for move in moved}))
    standing = [move for move in moved if (move[0], move[2]) in present]
    gained = {(region, new) for region, _, new, had_it in standing if not had_it}
    restored = {(region, old) for region, old, _, _ in standing}
    _relink_regions(edit, present, (present.keys() - gained) | restored)
    return len(restored - present.keys())


def _move_suggestions(edit: Edit, moves: _Moves) -> list[_Move]:
    """Decided ones too, so that what was dismissed is not suggested again under its new name."""
    moved: list[_Move] = []
    for column in (suggestions.c.tag_id, suggestions.c.instead_id):
        query = sa.select(suggestions.c.id, column).join(images).where(edit.visible, among(column, moves))
        wanted = [(row_id, old, moves[old], column.name) for row_id, old in edit.connection.execute(query)]
        made = _repoint(edit, wanted)
        # The rest would repeat a suggestion that is already there.
        repeats = {move[0] for move in wanted} - {move[0] for move in made}
        edit.connection.execute(suggestions.delete().where(among(suggestions.c.id, repeats)))
        moved += made
    pointless = (suggestions.c.collection_id == edit.id) & (suggestions.c.tag_id == suggestions.c.instead_id)
    edit.connection.execute(suggestions.delete().where(pointless))
    return moved


def _restore_suggestions(edit: Edit, moved: list[_Move]) -> int:
    query = sa.select(suggestions.c.id).join(images).where(edit.visible)
    seen = set(edit.connection.scalars(query.where(among(suggestions.c.id, {move[0] for move in moved}))))
    return len(
        _repoint(edit, [(row_id, new, old, name) for row_id, old, new, name in moved if row_id in seen])
    )


def _repoint(edit: Edit, wanted: Sequence[_Move]) -> list[_Move]:
    """Those that could be made: the suggestion still has the old tag, and no other has the new one."""
    query = suggestions.select().where(suggestions.c.collection_id == edit.id)
    tag_ids = {tag_id for move in wanted for tag_id in move[1:3]}
    concerned = among(suggestions.c.tag_id, tag_ids) | among(suggestions.c.instead_id, tag_ids)
    rows = {row.id: row for row in edit.connection.execute(query.where(concerned))}
    taken = {(row.image_id, row.version, row.action, row.tag_id) for row in rows.values()}
    made: list[_Move] = []
    for row_id, old, new, name in wanted:
        if (row := rows.get(row_id)) is None or row._mapping[name] != old:
            continue
        if name == "tag_id":
            if (place := (row.image_id, row.version, row.action, new)) in taken:
                continue
            taken.add(place)
        made.append((row_id, old, new, name))
    for name in {move[3] for move in made}:
        changes = [{"row": row_id, name: new} for row_id, _, new, column in made if column == name]
        edit.connection.execute(suggestions.update().where(suggestions.c.id == sa.bindparam("row")), changes)
    return made
