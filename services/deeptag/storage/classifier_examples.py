"""What a classifier learnt from, and what it predicted for each example while that was held out."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from deeptag.core.classification_reports import Classifier, Example, GroupResult, Report
from deeptag.core.fields import Page
from deeptag.core.images import ImageRef
from deeptag.storage import classifiers
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.crop_vectors import Crop, box_from, box_text
from deeptag.storage.images import matching_ids
from deeptag.storage.statements import among, batches, cursor_numbers, insert_all, page_of
from deeptag.storage.tables import images
from deeptag.storage.tables.classifiers import classifier_examples as examples

MISLABELLED_FROM = 0.5
_IN_A_REPORT = 50


@dataclass(frozen=True)
class NewExample:
    crop: Crop
    labels: Sequence[int]
    group_number: int
    """From 1, for the group with the most errors."""
    group_name: str | None
    """The value of this example's own field or object, so that one image never shows another's."""
    fold: int | None = None
    predicted: Sequence[int] | None = None
    probability: float | None = None
    doubt: float | None = None


def add(edit: Edit, classifier: Classifier, new: Sequence[NewExample]) -> None:
    existing = set(matching_ids(edit, None))
    ordered = sorted(new, key=lambda one: 2 if one.doubt is None else -one.doubt)
    rows = (
        {name: getattr(one, name) for name in ("group_number", "group_name", "fold", "probability", "doubt")}
        | one.crop._asdict()
        | {"classifier_id": classifier.id, "place": place, "box": box_text(one.crop.box)}
        | {
            "labels": _fenced(one.labels),
            "predicted": None if one.predicted is None else _fenced(one.predicted),
        }
        for place, one in enumerate(ordered, 1)
        if one.crop.image_id in existing
    )
    for batch in batches(rows):
        insert_all(edit.connection, examples, batch)


def page(
    view: View,
    classifier: Classifier,
    cursor: str | None,
    limit: int,
    *,
    label: str | None = None,
    predicted: str | None = None,
    mislabelled: bool = False,
) -> Page[Example]:
    """The most doubtful first."""
    query = _of(view, classifier).where(examples.c.place > cursor_numbers(cursor or "0")[0])
    for column, wanted in ((examples.c.labels, label), (examples.c.predicted, predicted)):
        if wanted is not None:
            query = query.where(column.contains(_fenced([classifiers.class_number(classifier, wanted)])))
    if mislabelled:
        query = query.where(examples.c.doubt >= MISLABELLED_FROM)
    rows = page_of(list(view.connection.execute(query.limit(limit + 1))), limit, lambda row: row.place)
    return Page(items=[_example(classifier, row) for row in rows.items], next_cursor=rows.next_cursor)


def every(view: View, classifier: Classifier) -> Iterator[Example]:
    return (_example(classifier, row) for row in view.connection.execute(_of(view, classifier)).all())


def places(view: View, classifier: Classifier) -> dict[Crop, int]:
    """In order of image."""
    query = _of(view, classifier).with_only_columns(
        examples.c.image_id, examples.c.version, examples.c.box, examples.c.place
    )
    rows = view.connection.execute(query.order_by(None).order_by(examples.c.image_id))
    return {Crop(image_id, version, box_from(box)): place for image_id, version, box, place in rows}


def standing(view: View, classifier: Classifier, wanted: Iterable[int]) -> dict[int, Example]:
    """By place: those whose picture has not been replaced."""
    query = _of(view, classifier).where(
        among(examples.c.place, wanted), examples.c.version == images.c.version
    )
    return {row.place: _example(classifier, row) for row in view.connection.execute(query)}


def group_results(view: View, classifier: Classifier, cursor: str | None, limit: int) -> Page[GroupResult]:
    """In order of number, and so those with the most errors first."""
    number = examples.c.group_number
    tested = _of(view, classifier).where(examples.c.fold.is_not(None)).order_by(None).order_by(number)
    later = tested.with_only_columns(number).where(number > cursor_numbers(cursor or "0")[0]).distinct()
    numbers = view.connection.scalars(later.limit(limit + 1)).all()
    rows = view.connection.execute(tested.where(among(number, numbers)).order_by(examples.c.place))
    groups = itertools.groupby(rows, lambda row: row.group_number)
    return page_of([_group(classifier, list(own)) for _, own in groups], limit, lambda one: one.number)


def report(view: View, classifier: Classifier) -> Report:
    return Report(
        **vars(classifiers.evaluation(view, classifier)),
        classifier=classifier,
        worst_groups=group_results(view, classifier, None, _IN_A_REPORT).items,
        likely_mislabelled=page(view, classifier, None, _IN_A_REPORT, mislabelled=True).items,
    )


def _of(view: View, classifier: Classifier) -> sa.Select[*tuple[Any, ...]]:
    query = sa.select(examples, images.c.filename, images.c.external_id).select_from(examples.join(images))
    return query.where(examples.c.classifier_id == classifier.id, view.visible).order_by(examples.c.place)


def _fenced(numbers: Iterable[int]) -> str:
    return "|" + "".join(f"{number}|" for number in numbers)


def _named(classifier: Classifier, fenced: str) -> list[str]:
    return [classifier.classes[int(number)].label for number in fenced.split("|")[1:-1]]


def _group(classifier: Classifier, rows: Sequence[sa.Row[*tuple[Any, ...]]]) -> GroupResult:
    return GroupResult(
        number=rows[0].group_number,
        name=min((row.group_name for row in rows if row.group_name), default=rows[0].filename),
        labels=sorted({label for row in rows for label in _named(classifier, row.labels)}),
        examples=len(rows),
        correct=sum(row.labels == row.predicted for row in rows),
    )


def _example(classifier: Classifier, row: sa.Row[*tuple[Any, ...]]) -> Example:
    return Example(
        image=ImageRef(id=row.image_id, filename=row.filename, external_id=row.external_id),
        box=box_from(row.box),
        labels=_named(classifier, row.labels),
        group=row.group_number,
        fold=row.fold,
        predicted=row.predicted and _named(classifier, row.predicted),
        probability=row.probability,
        doubt=row.doubt,
    )
