"""Classifying a whole collection, and the images that arrive in it later."""

import logging
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np

from deeptag.classification.crops import Crops, Work, whole_pictures
from deeptag.classification.heads import Head
from deeptag.classification.labels import classes_given
from deeptag.classification.stored_heads import head_of, reader_of
from deeptag.core.arrays import Vectors
from deeptag.core.classification import ApplyRequest, unsure_because
from deeptag.core.classification_reports import ApplyResult, Classifier
from deeptag.core.errors import DeepTagError
from deeptag.core.fields import Record
from deeptag.core.filters import LEAST_PROBABILITY
from deeptag.core.scope import Scope
from deeptag.jobs.running import RunningJob
from deeptag.storage import classifiers, filtering, predictions, regions, suggestions, tables
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue, Edit, View
from deeptag.storage.crop_vectors import Crop
from deeptag.storage.predictions import Verdict
from deeptag.storage.statements import among, batches
from deeptag.storage.suggestions import Proposal
from deeptag.storage.tables.workbench import suggestions as suggestion_table

_IMAGES_A_COMMIT = 2000
_FOLLOWER = Scope(holder="classifier", role="curate", sees_restricted=True)

log = logging.getLogger(__name__)


class Application(Record):
    classifier_id: int
    request: ApplyRequest


@dataclass
class _Chore:
    catalogue: Catalogue
    collection_id: int
    total: int | None = None

    def view(self) -> AbstractContextManager[View]:
        return self.catalogue.view(_FOLLOWER, self.collection_id)

    def edit(self) -> AbstractContextManager[Edit]:
        return self.catalogue.edit(_FOLLOWER, self.collection_id, "read")

    def advance(self, steps: int = 1) -> None:
        """Nobody watches its progress."""


@dataclass(frozen=True)
class Applier:
    catalogue: Catalogue
    blobs: BlobStore
    crops: Crops

    def run(self, job: RunningJob, application: Application) -> ApplyResult:
        request = application.request
        with job.view() as view:
            classifier = classifiers.get(view, application.classifier_id)
            selected = whole_pictures(view, filtering.matching(view, request.filter))
        job.total = len(selected)
        suggest_from = request.min_probability if request.suggest else None
        result = self._classify(job, classifier, selected, suggest_from)
        with job.edit() as edit:
            classifiers.change(edit, classifier, applied=True)
            if request.follow:
                classifiers.stop_following(edit, classifier)
                classifiers.change(
                    edit, classifier, followed_change=view.last_change, suggest_from=suggest_from
                )
            edit.touch()
        return result

    def follow_arrivals(self) -> None:
        with self.catalogue.database.read() as connection:
            followers = classifiers.behind(connection)
        for follower in followers:
            try:
                with self.catalogue.database.exclusive(f"classifier {follower.id}"):
                    self._catch_up(_Chore(self.catalogue, follower.collection_id), follower.id)
            except DeepTagError as error:
                log.warning("classifier %s cannot classify new images: %s", follower.id, error)

    def _catch_up(self, chore: _Chore, classifier_id: int) -> None:
        with chore.view() as view:
            classifier = classifiers.get(view, classifier_id)
            since, suggest_from = classifiers.stored(view, classifier, "followed_change", "suggest_from")
            if since is None:
                return
            arrived = among(tables.images.c.id, view.changed_since(since, "embedded"))
            selected = whole_pictures(view, arrived & ~predictions.made_by(classifier))
        if selected:
            self._classify(chore, classifier, selected, suggest_from)
        with chore.edit() as edit:
            classifiers.caught_up(edit, classifier, view.last_change)
            if selected:
                edit.touch()

    def _classify(
        self, work: Work, classifier: Classifier, selected: Sequence[Crop], suggest_from: float | None
    ) -> ApplyResult:
        result = ApplyResult(classified=0, unsure=0, suggested=0)
        for batch in batches(selected, _IMAGES_A_COMMIT):
            with work.view() as view:
                head = head_of(view, self.blobs, classifiers.get(view, classifier.id))
                crops = _shown(view, classifier, batch)
            verdicts = _verdicts(head, self.crops.vectors(work, reader_of(classifier), crops))
            with work.edit() as edit:
                predictions.replace(edit, classifiers.get(edit, classifier.id), verdicts)
                if suggest_from is not None:
                    result.suggested += _suggest(edit, classifier, verdicts, suggest_from)
            result.classified += len(verdicts)
            result.unsure += sum(
                bool(unsure_because(one.familiar, max(one.probabilities.values()))) for one in verdicts
            )
            result.without_vector += len(batch) - len(verdicts)
            work.advance(len(batch))
        return result


def _shown(view: View, classifier: Classifier, pictures: Sequence[Crop]) -> list[Crop]:
    """A classifier of boxes is shown an image's boxes, where it has any."""
    if classifier.input == "whole":
        return list(pictures)
    drawn = regions.current(view, among(tables.images.c.id, [picture.image_id for picture in pictures]))
    boxed = {region.image_id for region in drawn}
    boxes = [Crop(region.image_id, region.version, region.box) for region in drawn]
    return [*boxes, *(picture for picture in pictures if picture.image_id not in boxed)]


def _verdicts(head: Head, found: dict[Crop, Vectors]) -> list[Verdict]:
    """An image has each class with the highest probability that one of its familiar boxes has it with."""
    if not found:
        return []
    vectors = np.stack(list(found.values()))
    probabilities, familiar = head.probabilities(vectors), head.familiar(vectors)
    rows_of: dict[tuple[int, int], list[int]] = {}
    for row, crop in enumerate(found):
        rows_of.setdefault(crop[:2], []).append(row)
    verdicts = []
    for picture, rows in rows_of.items():
        known = [row for row in rows if familiar[row]]
        best = probabilities[known or rows].max(axis=0)
        kept = np.flatnonzero(best >= min(LEAST_PROBABILITY, best.max()))
        verdicts.append(
            Verdict(*picture, bool(known), dict(zip(kept.tolist(), best[kept].tolist(), strict=True)))
        )
    return verdicts


def _suggest(edit: Edit, classifier: Classifier, verdicts: Sequence[Verdict], least: float) -> int:
    source = classifiers.suggestion_source(classifier)
    image_ids = [verdict.image_id for verdict in verdicts]
    replaced = among(suggestion_table.c.image_id, image_ids)
    # Only someone who sees both a hidden version and an open one may put one in the other's place.
    if edit.scope == _FOLLOWER or not edit.scope.sees_restricted:
        replaced &= suggestion_table.c.restricted == classifier.restricted
    suggestions.withdraw(edit, source, replaced)
    tagged = classes_given(edit, classifier.classes, among(tables.images.c.id, image_ids))
    exclusive = not classifier.multi_label and classifier.input == "whole"
    proposals = [
        Proposal(verdict.image_id, verdict.version, classifier.classes[label].tag, probability)
        for verdict in verdicts
        if verdict.familiar and not (exclusive and tagged.get(verdict.image_id))
        for label, probability in verdict.probabilities.items()
        if probability >= least
        and label not in tagged.get(verdict.image_id, ())
        and not (exclusive and probability < max(verdict.probabilities.values()))
    ]
    return suggestions.offer(edit, source, proposals, restricted=classifier.restricted)
