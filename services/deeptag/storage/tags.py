"""Tags on images, with the history of their edits."""

import itertools
from collections import Counter, namedtuple
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from deeptag.core.errors import NotFound
from deeptag.core.fields import Page
from deeptag.core.tagging import Retagged
from deeptag.core.tags import SEPARATOR, ImageTag, Tag, TagCount, TagEdit, TagSpec
from deeptag.core.tags import folded_facet as folded_facet
from deeptag.core.tags import folded_path as folded_path
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.number_lists import fetched
from deeptag.storage.statements import (
    among,
    batches,
    cursor_numbers,
    insert_all,
    insert_columns,
    json_list,
    new_ids,
    now,
    page_of,
)
from deeptag.storage.tables import image_tags, images, tag_edits, tags
from deeptag.storage.tag_concepts import tags_within

Link = tuple[int, int]
"""An image id and a tag id."""

_Given = namedtuple("_Given", ["path", "facet", "level", "language", "uri", "given_by"])

OF_IMAGE = (
    sa.select(json_list(*(tags.c[name] for name in _Given._fields[:-1]), image_tags.c.given_by))
    .select_from(image_tags.join(tags))
    .where(image_tags.c.image_id == images.c.id)
    .scalar_subquery()
)
"""A column for queries on `images`, which `from_json` reads."""


def tagged(view: View, terms: Sequence[TagSpec]) -> sa.ColumnElement[bool]:
    """The condition on `image_tags` for being one of the terms, or narrower."""

    def named(term: TagSpec) -> sa.ColumnElement[bool]:
        in_path = tags.c.folded_path.contains(folded_path(term.path), autoescape=True)
        return in_path if term.facet is None else in_path & (tags.c.folded_facet == folded_facet(term.facet))

    any_term = sa.or_(sa.false(), *map(named, terms))
    by_path = sa.select(tags.c.id).where(tags.c.collection_id == view.id, any_term)
    if by_concept := tags_within(view, terms):
        return among(image_tags.c.tag_id, by_concept.union(view.connection.scalars(by_path)))
    return image_tags.c.tag_id.in_(by_path)


def from_json(rows: list[list[str | None]] | None) -> list[ImageTag]:
    return [tag for _, tag in sorted((_reported(*row) for row in rows or ()), key=itemgetter(0))]


@lru_cache(maxsize=8192)
def _reported(*row: Any) -> tuple[tuple[str, str], ImageTag]:
    """After its place in an image's list. Images share these records, so nothing may change one."""
    given = _Given(*row)
    place = folded_path(given.path), folded_facet(given.facet)
    return place, ImageTag(**fields_of(given), given_by=given.given_by)


def give(edit: Edit, given: Sequence[tuple[int, TagSpec]]) -> int:
    ids = defined_all(edit, (spec for _, spec in given))
    return relink(edit, add={(image_id, ids[spec]) for image_id, spec in given}, remove=())


def offer(edit: Edit, offered: Sequence[tuple[int, TagSpec]]) -> None:
    """Give tags to stored images, except where someone has removed that tag from that image before."""
    ids = defined_all(edit, (spec for _, spec in offered))
    untouched = {(image_id, ids[spec]) for image_id, spec in offered}
    query = sa.select(images.c.id).where(edit.visible, among(images.c.id, {link[0] for link in untouched}))
    existing = set(edit.connection.scalars(query))
    untouched -= _found_in(edit, tag_edits, untouched)
    relink(edit, add={link for link in untouched if link[0] in existing}, remove=())


def change(
    edit: Edit,
    image_id: int,
    replace: Sequence[TagSpec] | None,
    add: Sequence[TagSpec],
    remove: Sequence[TagSpec],
) -> None:
    current = set(
        edit.connection.scalars(sa.select(image_tags.c.tag_id).where(image_tags.c.image_id == image_id))
    )
    wanted = set(current) if replace is None else {defined(edit, spec) for spec in replace}
    for spec in remove:
        wanted -= set(edit.connection.scalars(sa.select(tags.c.id).where(_same(edit, spec, any_facet=True))))
    wanted |= {defined(edit, spec) for spec in add}
    unwanted = [(image_id, tag_id) for tag_id in current - wanted]
    relink(edit, add={(image_id, tag_id) for tag_id in wanted}, remove=unwanted)


def change_many(
    edit: Edit, image_ids: Sequence[int], add: Sequence[TagSpec], remove: Sequence[TagSpec]
) -> int:
    """Returns the number of edits."""
    wanted = {defined(edit, spec) for spec in add}
    same = sa.or_(sa.false(), *(_same(edit, spec, any_facet=True) for spec in remove))
    unwanted = set(edit.connection.scalars(sa.select(tags.c.id).where(same))) - wanted
    return relink(
        edit,
        add=set(itertools.product(image_ids, wanted)),
        remove=set(itertools.product(image_ids, unwanted)),
    )


def retagged(edit: Edit, edited: int) -> Retagged:
    return Retagged(edited=edited, change=edit.change if edited else None)


def undo(edit: Edit, number: int) -> int:
    """Reverse one change's tag edits, except where a later change touched the same tag on the same image."""
    later = tag_edits.alias()
    superseded = sa.exists().where(
        later.c.image_id == tag_edits.c.image_id,
        later.c.tag_id == tag_edits.c.tag_id,
        # The sum keeps the planner from reading all later edits for each of these.
        later.c.change + 0 > number,
    )
    earlier = tag_edits.alias()
    giver = sa.select(earlier.c.by).where(
        earlier.c.image_id == tag_edits.c.image_id,
        earlier.c.tag_id == tag_edits.c.tag_id,
        earlier.c.change < number,
    )
    last_giver = giver.order_by(earlier.c.change.desc()).limit(1).scalar_subquery()
    link = (tag_edits.c.image_id, tag_edits.c.tag_id)
    query = sa.select(*link, tag_edits.c.added, sa.case((~tag_edits.c.added, last_giver)), superseded)
    rows = edit.connection.execute(query.join(images).where(edit.visible, tag_edits.c.change == number)).all()
    if not rows:
        raise NotFound(f"change {number} of '{edit.name}' edited no tags")
    standing = [row[:4] for row in rows if not row[4]]
    relink(
        edit,
        add={(image, tag) for image, tag, added, _ in standing if not added},
        remove=[(image, tag) for image, tag, added, _ in standing if added],
        givers={(image, tag): giver for image, tag, _, giver in standing if giver},
    )
    return len(standing)


def history(view: View, image_id: int, cursor: str | None, limit: int) -> Page[TagEdit]:
    """Oldest first."""
    order = (tag_edits.c.change, tag_edits.c.tag_id)
    query = sa.select(tag_edits, tags).select_from(
        tag_edits.join(tags).join(images, images.c.id == tag_edits.c.image_id)
    )
    query = query.where(
        view.visible, images.c.id == image_id, sa.tuple_(*order) > tuple(cursor_numbers(cursor or "0-0", 2))
    )
    rows = page_of(
        list(view.connection.execute(query.order_by(*order).limit(limit + 1))),
        limit,
        lambda row: f"{row.change}-{row.tag_id}",
    )
    edits = [
        TagEdit(change=row.change, tag=Tag(**fields_of(row)), added=row.added, by=row.by, at=row.at)
        for row in rows.items
    ]
    return Page(items=edits, next_cursor=rows.next_cursor)


def counts(view: View, cursor: str | None, limit: int) -> Page[TagCount]:
    (after,) = cursor_numbers(cursor or "0")
    query = tags.select().where(
        tags.c.collection_id == view.id, tags.c.id > after, in_use(view.scope.sees_restricted)
    )
    shown = query.order_by(tags.c.id).limit(limit + 1).subquery()
    uses = sa.select(sa.func.count()).where(image_tags.c.tag_id == shown.c.id).scalar_subquery()
    found = view.connection.execute(sa.select(shown, uses.label("uses")).order_by(shown.c.id))
    rows, hidden = page_of(list(found), limit, lambda row: row.id), _hidden_uses(view)
    items = [TagCount(**fields_of(row), image_count=row.uses - hidden[row.id]) for row in rows.items]
    return Page(items=items, next_cursor=rows.next_cursor)


def in_use(restricted_too: bool) -> sa.ColumnElement[bool]:
    """The condition on `tags` that some image has it."""
    link, holder = image_tags.alias(), images.alias()
    used = sa.select(link.c.image_id).where(link.c.tag_id == tags.c.id).correlate(tags)
    if not restricted_too:
        used = used.where(~sa.exists().where(holder.c.id == link.c.image_id, holder.c.restricted))
    # Not by EXISTS, for which PostgreSQL may read all the links of every tag.
    return used.limit(1).scalar_subquery().is_not(None)


def _hidden_uses(view: View) -> Counter[int]:
    if view.scope.sees_restricted:
        return Counter()
    query = sa.select(image_tags.c.tag_id).where(image_tags.c.image_id.in_(view.restricted))
    return Counter(fetched(view.connection, query).tolist())


def fields_of(row: Any) -> dict[str, Any]:
    name = row.path.rpartition(SEPARATOR)[2]
    return {
        "name": name,
        "path": row.path,
        "facet": row.facet,
        "level": row.level,
        "language": row.language,
        "uri": row.uri,
    }


def _same(view: View, spec: TagSpec, *, any_facet: bool = False) -> sa.ColumnElement[bool]:
    same_path = (tags.c.collection_id == view.id) & (tags.c.folded_path == folded_path(spec.path))
    if any_facet and spec.facet is None:
        return same_path
    return same_path & (tags.c.folded_facet == folded_facet(spec.facet))


def defined(edit: Edit, spec: TagSpec) -> int:
    return defined_all(edit, [spec])[spec]


def defined_all(edit: Edit, specs: Iterable[TagSpec]) -> dict[TagSpec, int]:
    """Their ids. A tag's first spelling stays; details given later are kept."""
    keys = {spec: (folded_path(spec.path), folded_facet(spec.facet)) for spec in dict.fromkeys(specs)}
    query = sa.select(tags.c.folded_path, tags.c.folded_facet, tags.c.id).where(
        tags.c.collection_id == edit.id
    )
    ids = {
        (path, facet): tag_id
        for batch in batches({path for path, _ in keys.values()})
        for path, facet, tag_id in edit.connection.execute(query.where(tags.c.folded_path.in_(batch)))
    }
    new: dict[tuple[str, str], TagSpec] = {}
    for spec, key in keys.items():
        if key not in ids:
            new.setdefault(key, spec)
    if new:
        ids |= zip(new, new_ids(edit.connection, tags, len(new)), strict=True)
    rows = [
        {
            "id": ids[key],
            "collection_id": edit.id,
            "folded_path": key[0],
            "folded_facet": key[1],
            **vars(spec),
        }
        for key, spec in new.items()
    ]
    insert_all(edit.connection, tags, rows)
    for spec, key in keys.items():
        if new.get(key) is not spec and (
            details := spec.model_dump(exclude={"path", "facet"}, exclude_none=True)
        ):
            edit.connection.execute(tags.update().where(tags.c.id == ids[key]).values(details))
    return {spec: ids[key] for spec, key in keys.items()}


def relink(
    edit: Edit,
    add: set[Link],
    remove: Collection[Link],
    *,
    by: str | None = None,
    givers: Mapping[Link, str] | None = None,
) -> int:
    """Returns the number of edits: links that were not already as asked.

    They are the caller's unless `by` says otherwise. `givers` keeps the credit for links that only come back.
    """
    present = _found_in(edit, image_tags, [*add, *remove])
    added, remove = sorted(add - present), sorted(present.intersection(remove))
    by = by or edit.scope.holder
    credited = [givers.get(link, by) for link in added] if givers else [by] * len(added)
    insert_columns(edit.connection, image_tags, _columns(added) | {"given_by": credited})
    for tag_id, links in itertools.groupby(sorted(remove, key=itemgetter(1)), itemgetter(1)):
        holders = among(image_tags.c.image_id, map(itemgetter(0), links))
        edit.connection.execute(image_tags.delete().where(image_tags.c.tag_id == tag_id, holders))
    at = now()
    for was_added, changed in ((True, added), (False, remove)):
        if changed:
            common = {"change": edit.change, "added": was_added, "by": by, "at": at}
            insert_columns(edit.connection, tag_edits, _columns(changed), **common)
    edit.note("edited", (image_id for image_id, _ in (*added, *remove)))
    return len(added) + len(remove)


def _columns(links: Sequence[Link]) -> dict[str, list[Any]]:
    return {"image_id": [link[0] for link in links], "tag_id": [link[1] for link in links]}


def _found_in(view: View, table: sa.Table, links: Collection[Link]) -> set[Link]:
    """Those of them that the table has, and perhaps more of the same images and tags."""
    if not links:
        return set()
    tag_ids = {tag_id for _, tag_id in links}
    # The sum keeps SQLite from trying each of many tags with each of many images.
    of_the_tags = among(table.c.tag_id + 0 if len(tag_ids) > 1 else table.c.tag_id, tag_ids)
    query = sa.select(table.c.image_id, table.c.tag_id).where(
        among(table.c.image_id, {image_id for image_id, _ in links}), of_the_tags
    )
    return {(image_id, tag_id) for image_id, tag_id in view.connection.execute(query)}
