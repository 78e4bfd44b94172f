"""Which images to label next."""

import numpy as np
import sqlalchemy as sa

from deeptag.classification.crops import Reader, stored_vectors, whole_pictures
from deeptag.classification.heads import Head
from deeptag.classification.labels import classes_given
from deeptag.classification.stored_heads import best_first, head_of, reader_of
from deeptag.core.arrays import Ids, Vectors
from deeptag.core.classification import LabellingQueue, QueuedImage, QueueRequest
from deeptag.core.classification_reports import Classifier
from deeptag.core.geometry import unit
from deeptag.core.tags import folded_facet
from deeptag.storage import classifiers, filtering, images, spaces, tables
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import View
from deeptag.storage.crop_vectors import Crop
from deeptag.storage.statements import among, json_list

# Each request weighs a sample, so that it answers at once whatever the collection's size.
_WEIGHED, _COMPARED = 10_000, 2_000
_AT_A_GLANCE = 200
_PREDICTIONS_SHOWN = 3


def queue(view: View, blobs: BlobStore, request: QueueRequest) -> LabellingQueue:
    classifier = classifiers.get(view, request.classifier_id) if request.classifier_id else None
    selected = images.ids_where(view, filtering.matching(view, request.filter))
    done = np.isin(selected, _labelled(view, request.facet, classifier))
    labelled, waiting = selected[done], selected[~done & ~np.isin(selected, request.skip)]
    head = classifier and head_of(view, blobs, classifier)
    reader = reader_of(classifier) if classifier else None
    found = stored_vectors(view, reader, _sample(view, waiting, _WEIGHED)) if reader else {}
    if not found:
        # Also for a trained network that has not yet classified the collection, and so has no vectors of it.
        space = spaces.ready_space(view, request.model)
        reader, head = Reader(space.model, space.revision), None
        found = stored_vectors(view, reader, _sample(view, waiting, _COMPARED))
    items = []
    if found and reader:
        crops, vectors = list(found), np.stack(list(found.values()))
        stored = stored_vectors(view, reader, _sample(view, labelled, _WEIGHED))
        known = unit(np.reshape(list(stored.values()), (-1, vectors.shape[1])))
        rows = (
            _doubtful(head, vectors, known, request.limit)
            if head
            else _typical(vectors, _covered(unit(vectors), known), request.limit)
        )
        shown = images.by_ids(view, [crops[row].image_id for row in rows])
        items = [QueuedImage(**vars(shown[crops[row].image_id]), predictions=[]) for row in rows]
        if head and classifier:
            for item, probabilities in zip(items, head.probabilities(vectors[rows]), strict=True):
                item.predictions = best_first(classifier, probabilities, _PREDICTIONS_SHOWN)
    return LabellingQueue(items=items, labelled=len(labelled), unlabelled=len(selected) - len(labelled))


def _labelled(view: View, facet: str | None, classifier: Classifier | None) -> list[int]:
    if classifier and not facet:
        facet = classifier.training["labels"]["facet"]
        if not facet:
            return list(classes_given(view, classifier.classes))
    query = sa.select(json_list(tables.image_tags.c.image_id)).select_from(
        tables.image_tags.join(tables.tags)
    )
    query = query.where(tables.tags.c.collection_id == view.id)
    if facet:
        query = query.where(tables.tags.c.folded_facet == folded_facet(facet))
    return view.connection.scalar(query) or []


def _sample(view: View, image_ids: Ids, size: int) -> list[Crop]:
    """By a scramble of the ids, so that labelling one image leaves the others in it."""
    chosen = image_ids[np.argsort(image_ids * 2654435761 % 2**32)[:size]]
    return whole_pictures(view, among(tables.images.c.id, chosen.tolist()))


def _covered(directions: Vectors, known: Vectors) -> Vectors:
    """The cosine of each to the nearest image that is labelled."""
    covered = np.zeros(len(directions), np.float32)
    for start in range(0, len(known), _COMPARED):
        covered = np.maximum(covered, (directions @ known[start : start + _COMPARED].T).max(axis=1))
    return covered


def _typical(vectors: Vectors, covered: Vectors, limit: int) -> list[int]:
    """Each is the image that brings the most others nearer to a labelled one."""
    directions = unit(vectors)
    cosines = directions @ directions.T
    rows: list[int] = []
    for _ in range(min(limit, len(vectors))):
        gains = np.maximum(cosines, covered).sum(axis=1)
        gains[rows] = -1
        rows.append(int(gains.argmax()))
        covered = np.maximum(covered, cosines[rows[-1]])
    return rows


def _doubtful(head: Head, vectors: Vectors, known: Vectors, limit: int) -> list[int]:
    """The closest calls, less so those that resemble an image which is labelled or earlier in the queue."""
    probabilities, directions = head.probabilities(vectors), unit(vectors)
    if head.multi_label:
        margins = np.abs(2 * probabilities - 1).min(axis=1)
    else:
        margins = np.diff(np.sort(probabilities, axis=1)[:, -2:], axis=1)[:, 0]
    # More labelled images can only lower an image's worth, so only the leaders are compared with all of them.
    covered, is_exact = _covered(directions, known[:_AT_A_GLANCE]), np.zeros(len(vectors), bool)
    rows: list[int] = []
    while len(rows) < min(limit, len(vectors)):
        worth = (1 - margins) * np.sqrt(np.maximum(1 - covered, 0))
        worth[rows] = -1
        if is_exact[best := int(worth.argmax())]:
            rows.append(best)
            covered = np.maximum(covered, directions @ directions[best])
        else:
            leaders = [best, *np.argsort(np.where(is_exact, np.inf, -worth))[:_AT_A_GLANCE]]
            covered[leaders] = np.maximum(covered[leaders], _covered(directions[leaders], known))
            is_exact[leaders] = True
    return rows
