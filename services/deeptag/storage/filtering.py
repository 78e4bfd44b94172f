"""A filter as a condition on `images`."""

import operator
from collections.abc import Iterator

import sqlalchemy as sa

from deeptag.core.filters import Filter, Range, Value
from deeptag.core.metadata import as_number, as_text
from deeptag.storage import classifiers
from deeptag.storage.catalogue import View
from deeptag.storage.statements import among
from deeptag.storage.tables import image_objects, image_tags, images, metadata_values
from deeptag.storage.tables.classifiers import predictions
from deeptag.storage.tags import tagged

Condition = sa.ColumnElement[bool]

_COMPARISONS = {"gte": operator.ge, "gt": operator.gt, "lte": operator.le, "lt": operator.lt}


def matching(view: View, wanted: Filter | None, *, few: bool = False) -> Condition:
    """With `few`, each candidate image is probed; otherwise the indexes list every match first."""
    if wanted is None:
        return view.visible

    def has(table: sa.Table, condition: Condition) -> Condition:
        if few:
            return sa.exists().where(table.c.image_id == images.c.id, condition)
        return images.c.id.in_(sa.select(table.c.image_id).where(condition))

    parts = [has(image_tags, tagged(view, [tag])) for tag in wanted.tags]
    if wanted.any_tags is not None:
        parts.append(has(image_tags, tagged(view, wanted.any_tags)))
    if wanted.without_tags:
        parts.append(~has(image_tags, tagged(view, wanted.without_tags)))
    for key, value in wanted.metadata.items():
        parts.append(has(metadata_values, sa.and_(metadata_values.c.key == key, *_valued(value))))
    if wanted.objects is not None:
        parts.append(has(image_objects, image_objects.c.name.in_(wanted.objects)))
    if wanted.ids is not None:
        parts.append(among(images.c.id, wanted.ids))
    if wanted.predicted is not None:
        parts.append(has(predictions, classifiers.predicting(view, wanted.predicted)))
    if wanted.external_id is not None:
        parts.append(images.c.external_id == wanted.external_id)
    if wanted.filename is not None:
        parts.append(images.c.filename == wanted.filename)
    if wanted.name_contains is not None:
        names = (images.c.filename, images.c.external_id)
        parts.append(sa.or_(*(_holds(view, name, wanted.name_contains) for name in names)))
    return sa.and_(view.visible, *parts)


def _holds(view: View, column: sa.ColumnElement[str], text: str) -> Condition:
    """In either case. Both databases are several times quicker when they fold only A to Z."""
    if view.connection.dialect.name == "sqlite":
        return column.contains(text, autoescape=True)
    return (column.collate("C") if text.isascii() else column).icontains(text, autoescape=True)


def _valued(wanted: Value | list[Value] | Range) -> Iterator[Condition]:
    if isinstance(wanted, Range):
        for name, bound in wanted.model_dump(exclude_none=True).items():
            compare, number = _COMPARISONS[name], as_number(bound)
            by_number = sa.false() if number is None else compare(metadata_values.c.number, number)
            # A bound such as "1950" is a number to a number, and text to a date.
            not_a_number = sa.true() if number is None else metadata_values.c.number.is_(None)
            yield (
                by_number | (not_a_number & compare(metadata_values.c.text, bound))
                if isinstance(bound, str)
                else by_number
            )
    else:
        yield metadata_values.c.text.in_(
            [as_text(one) for one in (wanted if isinstance(wanted, list) else [wanted])]
        )
