"""The recipes that need no PyTorch, and what every recipe is given."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from deeptag.classification.arrays import Probabilities, Targets
from deeptag.classification.crops import Crops, Reader
from deeptag.classification.heads import Head
from deeptag.classification.materials import Materials
from deeptag.classification.splitting import Part
from deeptag.core.errors import Conflict, InvalidInput
from deeptag.core.geometry import unit
from deeptag.jobs.embedding import caption
from deeptag.jobs.running import RunningJob
from deeptag.jobs.workers import WorkerPool
from deeptag.storage import training_progress
from deeptag.storage.crop_vectors import Crop

FINAL = "final"

# A rough floor, since no examples set one: SigLIP 2 gives most unrelated pictures less.
_UNRELATED_COSINE = 0.05


@dataclass(frozen=True)
class Lesson:
    job: RunningJob
    arm: str
    crops: Sequence[Crop]
    targets: Targets
    labels: Sequence[str]
    seed: int
    materials: Materials
    folder: Path

    def draw(self, part: str, axis: str, steps: Sequence[Mapping[str, float]]) -> None:
        with self.job.edit() as edit:
            training_progress.draw(edit, self.job.id, self.arm, part, axis, steps)


@dataclass(frozen=True)
class Fitted:
    head: Head
    reader: Reader


class Learner(Protocol):
    @property
    def steps_a_fit(self) -> int: ...

    def learn(
        self, lesson: Lesson, parts: Sequence[Part], keep: bool
    ) -> tuple[list[Probabilities], Fitted | None]:
        """The predictions for each test part. With `keep`, also a fit to every example."""


@dataclass(frozen=True)
class LinearLearner:
    pool: WorkerPool
    reader: Reader
    steps_a_fit: int = 1

    def learn(
        self, lesson: Lesson, parts: Sequence[Part], keep: bool
    ) -> tuple[list[Probabilities], Fitted | None]:
        # It imports SciPy, which no other command should wait for.
        from deeptag.classification import linear

        np.save(file := lesson.folder / "vectors.npy", lesson.materials.vectors(self.reader, lesson.crops))
        everything = Part(FINAL, np.arange(len(lesson.crops)), np.arange(0))

        def start(part: Part) -> Future[linear.Fit]:
            return self.pool.submit(linear.fit, file, lesson.targets[part.training], part, lesson.seed)

        fits = []
        for part, pending in self.pool.in_order([*parts, everything] if keep else parts, start):
            fits.append(lesson.job.wait_for(pending))
            lesson.draw(part.name, "candidate", fits[-1].tuning)
            lesson.job.advance()
        fitted = Fitted(fits[-1].head, self.reader) if keep else None
        return [fit.tested for fit in fits[: len(parts)]], fitted


@dataclass(frozen=True)
class NameLearner:
    """Learns nothing from the examples, which serve only to test it."""

    crops: Crops
    reader: Reader
    steps_a_fit: int = 0

    def learn(
        self, lesson: Lesson, parts: Sequence[Part], keep: bool
    ) -> tuple[list[Probabilities], Fitted | None]:
        if lesson.targets.multi_label:
            raise InvalidInput("the recipe 'names' gives each image one label; set multi_label to false")
        fitted = self.fitted(lesson.labels)
        probabilities = fitted.head.probabilities(lesson.materials.vectors(self.reader, lesson.crops))
        return [probabilities[part.test] for part in parts], fitted

    def fitted(self, labels: Sequence[str]) -> Fitted:
        embedder = self.crops.embedder
        info = embedder.text_model(self.reader.model)
        if info.revision != self.reader.revision:
            raise Conflict(
                f"the collection was embedded with other weights of '{self.reader.model}'; add it again"
            )
        phrases = unit(embedder.embed_texts(self.reader.model, [caption(label) for label in labels]))
        weights, biases = np.float32(info.logit_scale) * phrases.T, np.zeros(len(labels), np.float32)
        head = Head("direction", weights, biases, False, phrases, _UNRELATED_COSINE)
        return Fitted(head, self.reader)
