"""Tags that a machine suggests or doubts. None changes an image until someone accepts it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from deeptag.core.errors import Conflict, NotFound
from deeptag.core.fields import Page
from deeptag.core.tagging import Action, Queue, Retagged, Status, Suggestion, SuggestionDecisions
from deeptag.core.tags import Tag, TagSpec
from deeptag.storage import images, tables, tags
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import among, batches, cursor_numbers, insert_columns, new_ids, now, page_of
from deeptag.storage.tables import image_tags
from deeptag.storage.tables.workbench import suggestions

_MILLION = 10**6
_KEY = (suggestions.c.image_id, suggestions.c.version, suggestions.c.tag_id, suggestions.c.action)
_WITH_IMAGE = suggestions.join(
    tables.images,
    (tables.images.c.id == suggestions.c.image_id) & (tables.images.c.version == suggestions.c.version),
)
_TAGGED = sa.exists().where(
    image_tags.c.image_id == suggestions.c.image_id, image_tags.c.tag_id == suggestions.c.tag_id
)
# Someone may have done by hand what a suggestion proposes.
_STILL_APPLIES = (suggestions.c.action == "remove") == _TAGGED


@dataclass(frozen=True)
class Proposal:
    image_id: int
    version: int
    tag: TagSpec
    score: float
    action: Action = "add"
    instead: TagSpec | None = None


def offer(edit: Edit, source: str, proposals: Sequence[Proposal], *, restricted: bool = False) -> int:
    """Queue them, except those that were decided or are queued already. Returns how many are new.

    Keys that do not see restricted images do not see `restricted` suggestions, so others take the place of those.
    """
    tag_ids = tags.defined_all(edit, (spec for one in proposals for spec in (one.tag, one.instead) if spec))
    added = 0
    for batch in batches(proposals):
        pictured = sa.select(tables.images.c.id, tables.images.c.version).where(
            edit.visible, among(tables.images.c.id, {one.image_id for one in batch})
        )
        versions = dict(edit.connection.execute(pictured).all())
        keyed = {
            (one.image_id, one.version, tag_ids[one.tag], one.action): one
            for one in batch
            if versions.get(one.image_id) == one.version
        }
        earlier = sa.select(
            suggestions.c.id, suggestions.c.restricted & (suggestions.c.status == "open"), *_KEY
        )
        replaced = []
        for row_id, yields, *key in edit.connection.execute(
            earlier.where(among(suggestions.c.image_id, versions))
        ):
            if restricted or not yields:
                keyed.pop(tuple(key), None)
            elif tuple(key) in keyed:
                replaced.append(row_id)
        edit.connection.execute(suggestions.delete().where(among(suggestions.c.id, replaced)))
        columns: dict[str, Sequence[Any]] = {
            "id": new_ids(edit.connection, suggestions, len(keyed)),
            **{column.name: [key[place] for key in keyed] for place, column in enumerate(_KEY)},
            "instead_id": [one.instead and tag_ids[one.instead] for one in keyed.values()],
            "millionths": [round(_MILLION * one.score) for one in keyed.values()],
        }
        shared = {"collection_id": edit.id, "source": source, "status": "open", "restricted": restricted}
        insert_columns(edit.connection, suggestions, columns, **shared)
        added += len(keyed)
    return added


def withdraw(edit: Edit, source: str, *conditions: sa.ColumnElement[bool]) -> None:
    """Drop a source's open suggestions, before it makes new ones."""
    # The sum keeps SQLite from reading the whole queue where the conditions name a few images.
    theirs = (suggestions.c.collection_id + 0 == edit.id) & (suggestions.c.source == source)
    edit.connection.execute(suggestions.delete().where(theirs, suggestions.c.status == "open", *conditions))


def queues(view: View) -> list[Queue]:
    kind = (suggestions.c.source, suggestions.c.action)
    query = _listed(view, "open", *kind, sa.func.count().label("open")).group_by(*kind).order_by(*kind)
    return [Queue(**row._mapping) for row in view.connection.execute(query)]


def page(
    view: View, status: Status, action: Action | None, source: str | None, cursor: str | None, limit: int
) -> Page[Suggestion]:
    order = (suggestions.c.millionths, suggestions.c.id)
    query = _listed(view, status, suggestions).order_by(*(column.desc() for column in order)).limit(limit + 1)
    if cursor:
        query = query.where(sa.tuple_(*order) < tuple(cursor_numbers(cursor, 2)))
    for column, wanted in ((suggestions.c.action, action), (suggestions.c.source, source)):
        query = query if wanted is None else query.where(column == wanted)
    rows = page_of(list(view.connection.execute(query)), limit, lambda row: f"{row.millionths}-{row.id}")
    shown = images.by_ids(view, {row.image_id for row in rows.items})
    tag_ids = {tag_id for row in rows.items for tag_id in (row.tag_id, row.instead_id) if tag_id}
    named = {
        row.id: Tag(**tags.fields_of(row))
        for row in view.connection.execute(tables.tags.select().where(tables.tags.c.id.in_(tag_ids)))
    }
    items = [
        Suggestion(
            **row._mapping,
            image=shown[row.image_id],
            tag=named[row.tag_id],
            instead=named.get(row.instead_id),
            score=row.millionths / _MILLION,
        )
        for row in rows.items
    ]
    return Page(items=items, next_cursor=rows.next_cursor)


def decide(edit: Edit, decisions: SuggestionDecisions) -> Retagged:
    wanted = {*decisions.accept, *decisions.dismiss, *decisions.reopen}
    query = (
        sa.select(suggestions).select_from(_WITH_IMAGE).where(_visible(edit), among(suggestions.c.id, wanted))
    )
    rows = {row.id: row for row in edit.connection.execute(query)}
    if unknown := wanted - rows.keys():
        raise NotFound(
            f"'{edit.name}' has no suggestion {min(unknown)}; a later audit or picture may have replaced it"
        )
    accepted = [rows[row_id] for row_id in decisions.accept]
    if kept := [row_id for row_id in decisions.dismiss if rows[row_id].status == "accepted"]:
        raise Conflict(f"suggestion {kept[0]} was accepted meanwhile; edit the image's tags instead")
    additions = {(row.image_id, row.tag_id if row.action == "add" else row.instead_id) for row in accepted}
    edited = tags.relink(
        edit,
        add={link for link in additions if link[1]},
        remove={(row.image_id, row.tag_id) for row in accepted if row.action == "remove"},
    )
    for status, ids in (
        ("accepted", decisions.accept),
        ("dismissed", decisions.dismiss),
        ("open", decisions.reopen),
    ):
        these = suggestions.update().where(among(suggestions.c.id, ids))
        edit.connection.execute(
            these.values(status=status, by=None if status == "open" else edit.scope.holder, at=now())
        )
    return tags.retagged(edit, edited)


def _listed(view: View, status: Status, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    query = sa.select(*columns).select_from(_WITH_IMAGE)
    query = query.where(
        suggestions.c.collection_id == view.id, suggestions.c.status == status, _visible(view)
    )
    return query.where(_STILL_APPLIES) if status == "open" else query


def _visible(view: View) -> sa.ColumnElement[bool]:
    """A tag that only restricted images hold is as hidden as they are, also where it is suggested for another."""
    if view.scope.sees_restricted:
        return view.visible
    hidden = sa.select(tables.tags.c.id).where(
        tables.tags.c.collection_id == view.id,
        tags.in_use(restricted_too=True),
        ~tags.in_use(restricted_too=False),
    )
    instead = sa.func.coalesce(suggestions.c.instead_id, suggestions.c.tag_id)
    return (
        view.visible
        & ~suggestions.c.restricted
        & suggestions.c.tag_id.not_in(hidden)
        & instead.not_in(hidden)
    )
