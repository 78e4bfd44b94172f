"""A classifier's head, from the blob store."""

from functools import lru_cache

import numpy as np

from deeptag.classification.arrays import Probabilities
from deeptag.classification.crops import Reader
from deeptag.classification.heads import Head
from deeptag.core.classification import Prediction
from deeptag.core.classification_reports import Classifier
from deeptag.storage import classifiers
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import View


def head_of(view: View, blobs: BlobStore, classifier: Classifier) -> Head:
    return _loaded(blobs, classifiers.stored(view, classifier, "head").head)


def reader_of(classifier: Classifier) -> Reader:
    return Reader(classifier.model, classifier.revision)


def best_first(classifier: Classifier, probabilities: Probabilities, k: int) -> list[Prediction]:
    return [
        Prediction(label=classifier.classes[place].label, probability=float(probabilities[place]))
        for place in np.argsort(-probabilities, kind="stable")[:k]
    ]


@lru_cache(maxsize=8)
def _loaded(blobs: BlobStore, digest: str) -> Head:
    return Head.from_bytes(blobs.get("classifiers", digest))
