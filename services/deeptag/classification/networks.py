"""The PyTorch recipes: fitting in steps that can be stopped and resumed, and keeping the result as a backbone."""

import hashlib
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deeptag.classification.arrays import Probabilities, classes_in, probabilities_of
from deeptag.classification.crops import Crops, Reader
from deeptag.classification.heads import Head, least_cosine, reference_rows
from deeptag.classification.learners import FINAL, Fitted, Lesson
from deeptag.classification.splitting import Part
from deeptag.classification.training import interface as training
from deeptag.core.arrays import Ids
from deeptag.core.errors import Conflict
from deeptag.core.geometry import unit
from deeptag.core.models import Pretraining
from deeptag.core.recipe_settings import Recipe
from deeptag.core.settings import Settings
from deeptag.jobs.own_models import ModelRecord, register_trained
from deeptag.jobs.running import JobStopped
from deeptag.jobs.workers import WorkerPool
from deeptag.storage import training_progress
from deeptag.storage.blobs import BlobStore, store_file
from deeptag.storage.statements import batches

STEPS_A_FIT = 100

_SECONDS_A_CALL = 30
_SECONDS_A_CHECKPOINT = 300
_PREDICTED_AT_ONCE = 256


@dataclass(frozen=True)
class Trainer:
    settings: Settings
    blobs: BlobStore
    crops: Crops
    pool: WorkerPool
    """Its own, since PyTorch keeps much memory and clashes with other OpenMP runtimes."""


@dataclass(frozen=True)
class NetworkLearner:
    trainer: Trainer
    recipe: Recipe
    steps_a_fit: int = STEPS_A_FIT

    def learn(
        self, lesson: Lesson, parts: Sequence[Part], keep: bool
    ) -> tuple[list[Probabilities], Fitted | None]:
        course = Course(self.trainer, self.recipe, lesson)
        tested = [course.tested(part) for part in parts]
        fitted = self._fitted(course, lesson) if keep else None
        course.forget_checkpoints()
        return tested, fitted

    def _fitted(self, course: "Course", lesson: Lesson) -> Fitted:
        exported, reader = course.backbone(f"{self.recipe.network}-job-{lesson.job.id}")
        # An image that was deleted during hours of training must not cost their result.
        found = self.trainer.crops.vectors(lesson.job, reader, lesson.crops)
        left = np.flatnonzero([crop in found for crop in lesson.crops])
        if not len(left):
            raise Conflict("every labelled image was deleted meanwhile")
        vectors, targets = np.stack([found[lesson.crops[row]] for row in left.tolist()]), lesson.targets[left]
        references = reference_rows(targets, lesson.seed)
        head = Head(
            "vector",
            exported.weights.T,
            exported.biases,
            targets.multi_label,
            unit(vectors[references]),
            least_cosine(vectors, targets.groups, references),
        )
        return Fitted(head, reader)


class Course:
    """One recipe's fits to one set of examples, which share their pictures and frozen features."""

    def __init__(self, trainer: Trainer, recipe: Recipe, lesson: Lesson) -> None:
        self._trainer, self._recipe, self._lesson = trainer, recipe, lesson
        self._job = lesson.job
        self._fits: list[str] = []
        targets = lesson.targets
        self._examples = [
            training.Example(lesson.materials.picture(crop), tuple(labels), group)
            for crop, labels, group in zip(
                lesson.crops, classes_in(targets.truth), targets.groups.tolist(), strict=True
            )
        ]

    def tested(self, part: Part) -> Probabilities:
        task, folder = self._fit(part.name, part.training)
        logits = [
            self._job.wait_for(self._trainer.pool.submit(training.predict, task, folder, batch))
            for batch in batches((self._examples[row] for row in part.test), _PREDICTED_AT_ONCE)
        ]
        shutil.rmtree(folder)
        return probabilities_of(np.concatenate(logits), task.multi_label)

    def backbone(self, name: str) -> tuple[training.Exported, Reader]:
        task, folder = self._fit(FINAL, np.arange(len(self._examples)))
        graph = folder / "graph.onnx"
        exported = self._job.wait_for(self._trainer.pool.submit(training.export, task, folder, graph))
        source = f"{self._lesson.arm}, trained by job {self._job.id}"
        pretraining: Pretraining = "supervised" if task.classes else "self-supervised"
        record = ModelRecord(
            name,
            exported.dimension,
            exported.input_size,
            source,
            exported.preprocessing.resampling,
            pretraining,
        )
        register_trained(self._job, self._trainer.blobs, record, graph, replace=bool(task.classes))
        return exported, Reader(name, self._trainer.crops.embedder.prepare(name, None).revision)

    def forget_checkpoints(self) -> None:
        with self._job.edit() as edit:
            training_progress.drop_checkpoints(edit, self._fits)

    def _fit(self, part: str, rows: Ids) -> tuple[training.Task, Path]:
        lesson, settings = self._lesson, self._trainer.settings
        task = training.Task(
            self._recipe,
            [self._examples[row] for row in rows],
            len(lesson.labels),
            lesson.targets.multi_label,
            lesson.seed,
            settings.weights_dir,
            threads=settings.workers,
            cache=lesson.folder / "cache",
        )
        examples = [(one.path.name, one.labels, one.group) for one in task.examples]
        fit = hashlib.sha256(repr((self._recipe.model_dump(), lesson.seed, examples)).encode()).hexdigest()
        self._fits.append(fit)
        (folder := lesson.folder / fit).mkdir(exist_ok=True)
        with self._job.view() as view:
            saved = training_progress.checkpoint(view, fit)
        if saved:
            with self._trainer.blobs.local_file("classifiers", saved) as file:
                shutil.copyfile(file, folder / training.CHECKPOINT)
        self._run(task, folder, part)
        return task, folder

    def _run(self, task: training.Task, folder: Path, part: str) -> None:
        before, drawn, saved_at = self._job.done, 0, time.monotonic()
        while True:
            try:
                call = self._trainer.pool.submit(training.advance, task, folder, _SECONDS_A_CALL)
                progress = self._job.wait_for(call)
                self._job.done = before + int(STEPS_A_FIT * (1 if progress.finished else progress.fraction))
                self._job.advance(0)
            except JobStopped:
                self._save(folder)
                raise
            if len(progress.curves) > drawn:
                drawn = len(progress.curves)
                self._lesson.draw(
                    part, "epoch", [one.model_dump(exclude_none=True) for one in progress.curves]
                )
            if progress.finished or time.monotonic() - saved_at > _SECONDS_A_CHECKPOINT:
                self._save(folder)
                saved_at = time.monotonic()
            if progress.finished:
                return

    def _save(self, folder: Path) -> None:
        # The worker replaces the file whole, and may do so while this one is being read.
        kept = folder / "kept"
        with suppress(FileNotFoundError):
            shutil.copyfile(folder / training.CHECKPOINT, kept)
            digest = store_file(self._trainer.blobs, "classifiers", kept)
            with self._job.edit() as edit:
                training_progress.keep_checkpoint(edit, self._trainer.blobs, folder.name, digest)
