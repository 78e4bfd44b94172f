"""What a classifier said about the images of its collection."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from deeptag.core.classification import PredictedImage, Prediction, unsure_because
from deeptag.core.classification_reports import Classifier
from deeptag.core.fields import Page
from deeptag.storage import classifiers
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import among, cursor_numbers, insert_all, page_of
from deeptag.storage.tables import images
from deeptag.storage.tables.classifiers import predictions


@dataclass(frozen=True)
class Verdict:
    image_id: int
    version: int
    familiar: bool
    probabilities: dict[int, float]
    """By the class's number; the likeliest class is always among them."""


def replace(edit: Edit, classifier: Classifier, verdicts: Sequence[Verdict]) -> None:
    image_ids = [verdict.image_id for verdict in verdicts]
    ours = predictions.c.classifier_id == classifier.id
    edit.connection.execute(predictions.delete().where(ours, among(predictions.c.image_id, image_ids)))
    existing = set(edit.connection.scalars(sa.select(images.c.id).where(among(images.c.id, image_ids))))
    rows = [
        {"classifier_id": classifier.id, "image_id": verdict.image_id, "version": verdict.version}
        | {"label": label, "probability": probability, "familiar": verdict.familiar}
        for verdict in verdicts
        if verdict.image_id in existing
        for label, probability in verdict.probabilities.items()
    ]
    insert_all(edit.connection, predictions, rows)


def made_by(classifier: Classifier, *conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """The condition on `images` for having a prediction about the present picture."""
    return sa.exists().where(_current(classifier), *conditions)


def page(
    view: View, classifier: Classifier, label: str | None, least: float | None, cursor: str | None, limit: int
) -> Page[PredictedImage]:
    """In order of id."""
    classifiers.require_applied(classifier)
    if label is None:
        wanted = predictions.c.probability >= (least or 0)
    else:
        wanted = classifiers.probable(classifier, label, 0.5 if least is None else least)
    (after,) = cursor_numbers(cursor or "0")
    listed = sa.select(images.c.id).where(view.visible, images.c.id > after, made_by(classifier, wanted))
    image_ids = view.connection.scalars(listed.order_by(images.c.id).limit(limit + 1)).all()
    query = sa.select(predictions, images.c.filename, images.c.external_id).where(
        _current(classifier), among(images.c.id, image_ids)
    )
    rows = view.connection.execute(query.order_by(images.c.id, predictions.c.probability.desc()))
    found = [
        _predicted(classifier, list(own)) for _, own in itertools.groupby(rows, lambda row: row.image_id)
    ]
    return page_of(found, limit, lambda image: image.id)


def _current(classifier: Classifier) -> sa.ColumnElement[bool]:
    return sa.and_(
        predictions.c.classifier_id == classifier.id,
        predictions.c.image_id == images.c.id,
        predictions.c.version == images.c.version,
    )


def _predicted(classifier: Classifier, rows: list[sa.Row[*tuple[Any, ...]]]) -> PredictedImage:
    best = rows[0]
    reason = unsure_because(best.familiar, best.probability)
    return PredictedImage(
        id=best.image_id,
        filename=best.filename,
        external_id=best.external_id,
        predictions=[
            Prediction(label=classifier.classes[row.label].label, probability=row.probability) for row in rows
        ],
        unsure=reason is not None,
        unsure_because=reason,
    )
