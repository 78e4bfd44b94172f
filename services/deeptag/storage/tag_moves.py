"""Moving boxes and suggestions from one tag to another, and back. They have no history of their own."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from deeptag.storage.catalogue import Edit
from deeptag.storage.statements import among, insert_all
from deeptag.storage.tables import images
from deeptag.storage.tables.workbench import region_tags, regions, suggestions

Moves = Mapping[int, int]
Move = Sequence[Any]
"""A row's id, the tag that it had, the tag that it got, and what else undoing it needs."""


def _region_links(edit: Edit, condition: sa.ColumnElement[bool]) -> dict[tuple[int, int], int]:
    query = (
        sa.select(region_tags, images.c.id)
        .select_from(region_tags.join(regions).join(images))
        .where(edit.visible, condition)
    )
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


def move_regions(edit: Edit, moves: Moves) -> list[Move]:
    before = _region_links(edit, among(region_tags.c.tag_id, {*moves, *moves.values()}))
    _relink_regions(edit, before, {(region, moves.get(tag, tag)) for region, tag in before})
    return [
        (region, tag, moves[tag], (region, moves[tag]) in before) for region, tag in before if tag in moves
    ]


def restore_regions(edit: Edit, moved: list[Move]) -> int:
    present = _region_links(edit, among(region_tags.c.region_id, {move[0] for move in moved}))
    standing = [move for move in moved if (move[0], move[2]) in present]
    gained = {(region, new) for region, _, new, had_it in standing if not had_it}
    restored = {(region, old) for region, old, _, _ in standing}
    _relink_regions(edit, present, (present.keys() - gained) | restored)
    return len(restored - present.keys())


def move_suggestions(edit: Edit, moves: Moves) -> list[Move]:
    """Decided ones too, so that what was dismissed is not suggested again under its new name."""
    moved: list[Move] = []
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


def restore_suggestions(edit: Edit, moved: list[Move]) -> int:
    query = sa.select(suggestions.c.id).join(images).where(edit.visible)
    seen = set(edit.connection.scalars(query.where(among(suggestions.c.id, {move[0] for move in moved}))))
    return len(
        _repoint(edit, [(row_id, new, old, name) for row_id, old, new, name in moved if row_id in seen])
    )


def _repoint(edit: Edit, wanted: Sequence[Move]) -> list[Move]:
    """Those that could be made: the suggestion still has the old tag, and no other has the new one."""
    query = suggestions.select().where(suggestions.c.collection_id == edit.id)
    tag_ids = {tag_id for move in wanted for tag_id in move[1:3]}
    concerned = among(suggestions.c.tag_id, tag_ids) | among(suggestions.c.instead_id, tag_ids)
    rows = {row.id: row for row in edit.connection.execute(query.where(concerned))}
    taken = {(row.image_id, row.version, row.action, row.tag_id) for row in rows.values()}
    made: list[Move] = []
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
