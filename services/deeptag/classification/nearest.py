"""The labelled examples that are most like a picture."""

import tempfile
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from deeptag.classification.crops import stored_vectors
from deeptag.classification.stored_heads import reader_of
from deeptag.core.arrays import Ids, Vectors
from deeptag.core.classification import Neighbour
from deeptag.core.classification_reports import Classifier
from deeptag.core.geometry import unit
from deeptag.storage import classifier_examples
from deeptag.storage.catalogue import View
from deeptag.storage.crop_vectors import Crop
from deeptag.storage.memory import Memory
from deeptag.storage.statements import batches

_CLASSIFIERS_KEPT = 4


@dataclass(frozen=True)
class _Directions:
    places: Ids
    vectors: Vectors
    """Mapped from a file, so that the system can take their memory back."""


class NearestExamples:
    """A classifier's examples never change, so their vectors are read once, for all callers."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._kept = Memory[_Directions](_CLASSIFIERS_KEPT)
        self._reading = threading.Lock()

    def to(
        self, view: View, classifier: Classifier, vector: Vectors, count: int, itself: Crop | None
    ) -> list[Neighbour]:
        examples = self._directions(view, classifier)
        if not len(examples.places):
            return []
        cosines, weighed = examples.vectors @ unit(vector), 4 * count
        while True:
            rows = _highest(cosines, weighed)
            scores = dict(zip(examples.places[rows].tolist(), cosines[rows].tolist(), strict=True))
            shown = classifier_examples.standing(view, classifier, scores)
            found = [
                Neighbour(image=one.image, box=one.box, labels=one.labels, score=score)
                for place, score in scores.items()
                if (one := shown.get(place))
                and not (itself and (one.image.id, one.box) == (itself.image_id, itself.box))
            ]
            # Some may have been deleted or replaced since, or be hidden from this caller.
            if len(found) >= count or weighed >= len(cosines):
                return found[:count]
            weighed *= 4

    def _directions(self, view: View, classifier: Classifier) -> _Directions:
        # A restored backup can use an id again, and a backbone can leave the collection and come back.
        space = reader_of(classifier).space(view)
        key = (classifier.id, classifier.created_at, space and space.id)
        if kept := self._kept.get(key):
            return kept
        with self._reading:
            whole = replace(view, scope=view.scope.seeing_all())
            return self._kept.of(key, lambda: self._read(whole, classifier))

    def _read(self, view: View, classifier: Classifier) -> _Directions:
        place_of, places = classifier_examples.places(view, classifier), []
        with tempfile.TemporaryFile(dir=self._scratch) as file:
            for batch in batches(place_of):
                if found := stored_vectors(view, reader_of(classifier), batch):
                    file.write(unit(np.stack(list(found.values()))).data)
                    places += [place_of[crop] for crop in found]
            file.flush()
            vectors = (
                np.memmap(file, np.float32, "r").reshape(len(places), -1)
                if places
                else np.empty((0, 0), np.float32)
            )
        return _Directions(np.array(places, np.int64), vectors)


def _highest(values: Vectors, count: int) -> Ids:
    rows = np.argpartition(-values, min(count, len(values)) - 1)[:count]
    return rows[np.argsort(-values[rows], kind="stable")]
