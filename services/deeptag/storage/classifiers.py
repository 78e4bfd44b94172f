"""The versions of each classifier."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from deeptag.core.classification_reports import Class, Classifier, Evaluation
from deeptag.core.classification_requests import PLAIN_RECIPES, TrainingRequest
from deeptag.core.errors import Conflict, InvalidInput, NotFound
from deeptag.core.fields import Page, composed
from deeptag.core.filters import Filter, Predicted
from deeptag.core.scope import Role, Scope
from deeptag.storage import models
from deeptag.storage.catalogue import Catalogue, Edit, View, within
from deeptag.storage.statements import cursor_numbers, new_ids, now, page_of
from deeptag.storage.tables import collections, images
from deeptag.storage.tables.classifiers import classifiers, crop_vectors, predictions

_REPORTED = sa.select(
    *(column for column in classifiers.c if column.name != "evaluation"),
    collections.c.name.label("collection"),
).join(collections)
_PICTURED = images.alias()
_STILL_PICTURED = (
    sa.exists()
    .where(_PICTURED.c.id == predictions.c.image_id, _PICTURED.c.version == predictions.c.version)
    .correlate(predictions)
)
"""The condition on `predictions` for being about an image's present picture."""


@dataclass(frozen=True)
class Trained:
    model: str
    revision: str
    head: str
    """The digest of its arrays in the blob store."""
    multi_label: bool
    restricted: bool
    classes: Sequence[Class]
    evaluation: Evaluation | None


@dataclass(frozen=True)
class Follower:
    id: int
    collection_id: int


def add(edit: Edit, job_id: int, request: TrainingRequest, trained: Trained) -> Classifier:
    named = (classifiers.c.collection_id == edit.id) & (classifiers.c.name == request.name)
    latest = edit.connection.scalar(sa.select(sa.func.max(classifiers.c.version)).where(named))
    # A table's rows and a filter can name images that a reader may not see.
    training = request.model_dump(mode="json", exclude={"labels": {"rows"}, "filter": True})
    scores = trained.evaluation
    row: dict[str, Any] = vars(trained) | {
        "id": new_ids(edit.connection, classifiers)[0],
        "collection_id": edit.id,
        "name": request.name,
        "version": (latest or 0) + 1,
        "job_id": job_id,
        "accuracy": scores and scores.accuracy,
        "macro_f1": scores and scores.macro.f1,
        "applied": False,
        "created_at": now(),
        "classes": [one.model_dump(mode="json") for one in trained.classes],
        "training": training,
        "evaluation": scores and scores.model_dump(mode="json"),
    }
    edit.connection.execute(classifiers.insert(), row)
    return get(edit, row["id"])


def get(view: View, classifier_id: int) -> Classifier:
    found = _found(view, classifiers.c.id == classifier_id)
    if not found:
        raise NotFound(f"there is no classifier {classifier_id}")
    return found[0]


@contextmanager
def viewing(
    catalogue: Catalogue, scope: Scope, classifier_id: int, role: Role = "read"
) -> Iterator[tuple[View, Classifier]]:
    with catalogue.view(scope, catalogue.collection_of(scope, classifiers, classifier_id), role) as view:
        yield view, get(view, classifier_id)


@contextmanager
def editing(catalogue: Catalogue, scope: Scope, classifier_id: int) -> Iterator[tuple[Edit, Classifier]]:
    with catalogue.edit_of(scope, classifiers, classifier_id) as edit:
        yield edit, get(edit, classifier_id)


def of_job(view: View, job_id: int) -> Classifier | None:
    return next(iter(_found(view, classifiers.c.job_id == job_id)), None)


def page(
    connection: sa.Connection,
    scope: Scope,
    collection_id: int | None,
    name: str | None,
    cursor: str | None,
    limit: int,
) -> Page[Classifier]:
    """Newest first, from one collection or from all that the caller may see."""
    query = _REPORTED.where(_seen_by(scope)).order_by(classifiers.c.id.desc()).limit(limit + 1)
    if collection_id is not None:
        query = query.where(classifiers.c.collection_id == collection_id)
    if name is not None:
        query = query.where(classifiers.c.name == composed(name))
    if cursor:
        query = query.where(classifiers.c.id < cursor_numbers(cursor)[0])
    return page_of([_reported(row) for row in connection.execute(query)], limit, lambda one: one.id)


def stored(view: View, classifier: Classifier, *columns: str) -> sa.Row[*tuple[Any, ...]]:
    wanted = sa.select(*(classifiers.c[name] for name in columns))
    return view.connection.execute(wanted.where(classifiers.c.id == classifier.id)).one()


def evaluation(view: View, classifier: Classifier) -> Evaluation:
    if (document := stored(view, classifier, "evaluation").evaluation) is None:
        raise NotFound(f"'{classifier.name}' was made from names alone, so there was nothing to test it on")
    return Evaluation.model_validate(document)


def change(edit: Edit, classifier: Classifier, **values: Any) -> None:
    edit.connection.execute(classifiers.update().where(classifiers.c.id == classifier.id).values(values))


def stop_following(edit: Edit, classifier: Classifier) -> None:
    """Whichever of its versions does, among those that the caller sees."""
    for version in _found(edit, classifiers.c.name == classifier.name):
        change(edit, version, followed_change=None)


def behind(connection: sa.Connection) -> list[Follower]:
    """Those that follow a collection which has changed since they last looked."""
    query = sa.select(classifiers.c.id, classifiers.c.collection_id).join(collections)
    rows = connection.execute(query.where(classifiers.c.followed_change < collections.c.last_change))
    return [Follower(*row) for row in rows]


def caught_up(edit: Edit, classifier: Classifier, change_number: int) -> None:
    following = (classifiers.c.id == classifier.id) & classifiers.c.followed_change.is_not(None)
    edit.connection.execute(classifiers.update().where(following).values(followed_change=change_number))


def delete(edit: Edit, classifier: Classifier) -> None:
    edit.connection.execute(classifiers.delete().where(classifiers.c.id == classifier.id))
    if classifier.recipe not in PLAIN_RECIPES:
        edit.connection.execute(crop_vectors.delete().where(crop_vectors.c.revision == classifier.revision))
        models.discard_trained(edit, classifier.model)
    edit.touch()


def suggestion_source(classifier: Classifier) -> str:
    """One for all its versions, so that a newer one replaces what an older one suggested."""
    return f"classifier {classifier.name}"


def class_number(classifier: Classifier, label: str) -> int:
    if (number := _place_of(classifier, label)) is not None:
        return number
    known = ", ".join(one.label for one in classifier.classes[:30])
    raise InvalidInput(f"'{classifier.name}' has no class '{label[:100]}'; it has {known}")


def require_applied(classifier: Classifier) -> None:
    if not classifier.applied:
        raise Conflict(
            f"version {classifier.version} of '{classifier.name}' has not classified '{classifier.collection}'; "
            f"run `deeptag classifiers apply {classifier.name}` (POST /v1/classifiers/{classifier.id}/predictions)"
        )


def predicting(view: View, wanted: Predicted) -> sa.ColumnElement[bool]:
    """The condition on `predictions` that a filter stands for."""
    if not (versions := _versions(view, wanted)):
        which = f"version {wanted.version} of" if wanted.version else "classifier named"
        raise InvalidInput(f"'{view.name}' has no {which} '{wanted.classifier}'")
    classifier = max(versions, key=lambda one: (one.applied, one.version))
    require_applied(classifier)
    return probable(classifier, wanted.label, wanted.min_probability)


def as_seen(view: View, stored: Filter | None) -> Filter | None:
    """A filter that someone else gave, without its part about a classifier that is hidden from the caller."""
    if view.scope.sees_restricted or stored is None or (wanted := stored.predicted) is None:
        return stored
    known = any(_place_of(one, wanted.label) is not None for one in _versions(view, wanted))
    return stored if known else stored.model_copy(update={"predicted": None})


def probable(classifier: Classifier, label: str, least: float) -> sa.ColumnElement[bool]:
    return sa.and_(
        predictions.c.classifier_id == classifier.id,
        predictions.c.label == class_number(classifier, label),
        predictions.c.probability >= least,
        predictions.c.familiar,
        _STILL_PICTURED,
    )


def _versions(view: View, wanted: Predicted) -> list[Classifier]:
    named = _found(view, classifiers.c.name == wanted.classifier)
    return [one for one in named if wanted.version in (None, one.version)]


def _place_of(classifier: Classifier, label: str) -> int | None:
    spellings = ((one.label.casefold(), one.tag.path.casefold()) for one in classifier.classes)
    return next((number for number, own in enumerate(spellings) if composed(label).casefold() in own), None)


def _seen_by(scope: Scope) -> sa.ColumnElement[bool]:
    return within(scope) & (sa.true() if scope.sees_restricted else ~classifiers.c.restricted)


def _found(view: View, condition: sa.ColumnElement[bool]) -> list[Classifier]:
    query = _REPORTED.where(classifiers.c.collection_id == view.id, _seen_by(view.scope), condition)
    return [_reported(row) for row in view.connection.execute(query)]


def _reported(row: sa.Row[*tuple[Any, ...]]) -> Classifier:
    return Classifier(
        **row._mapping,
        recipe=row.training["recipe"],
        input=row.training["input"],
        follows_arrivals=row.followed_change is not None,
    )
