"""The jobs that train a classifier, compare recipes and run DeepCluster."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deeptag.classification import scoring
from deeptag.classification.arrays import Probabilities, Targets
from deeptag.classification.examples import Examples, learning_view, named_classes
from deeptag.classification.grouping import Folds, folds_of
from deeptag.classification.learners import Fitted, Learner, Lesson, LinearLearner, NameLearner
from deeptag.classification.materials import Materials
from deeptag.classification.networks import STEPS_A_FIT, Course, NetworkLearner, Trainer
from deeptag.classification.outcomes import outcomes
from deeptag.classification.plans import Plan, examples_for, plans_of, unlabelled_crops
from deeptag.classification.sweeping import Sweeps
from deeptag.core.classification_reports import (
    Arm,
    Class,
    Classifier,
    ComparisonResult,
    DeepClusterResult,
    Evaluation,
    TrainingResult,
)
from deeptag.core.classification_requests import (
    LINEAR,
    ComparisonRequest,
    DeepClusterRequest,
    Experiment,
    TrainingRequest,
)
from deeptag.core.errors import Conflict
from deeptag.core.recipe_settings import Recipe
from deeptag.core.recipes import DEEPCLUSTER
from deeptag.jobs.running import RunningJob
from deeptag.jobs.workers import WorkerPool
from deeptag.storage import classifier_examples, classifiers, images, reclaiming, tables
from deeptag.storage.catalogue import View
from deeptag.storage.classifier_examples import NewExample
from deeptag.storage.crop_vectors import Crop


@dataclass(frozen=True)
class _Setting:
    """What the arms of an experiment share."""

    examples: Examples
    folds: Folds
    materials: Materials
    fetching_seconds: dict[str, float]


@dataclass(frozen=True)
class _Tried:
    evaluation: Evaluation
    tested: list[Probabilities]
    fitted: Fitted | None


@dataclass(frozen=True)
class Experiments:
    trainer: Trainer
    pool: WorkerPool
    sweeps: Sweeps

    def train(self, job: RunningJob, request: TrainingRequest) -> TrainingResult:
        with job.view() as view:
            if made := classifiers.of_job(view, job.id):
                return TrainingResult(classifier=made, left_out=[])
            (plan,) = plans_of(view, request)
        if request.labels.names:
            learner, classes = self._learner(plan), named_classes(request.labels)
            assert isinstance(learner, NameLearner)
            fitted = learner.fitted([one.label for one in classes])
            return TrainingResult(classifier=self._kept(job, request, fitted, classes, None, []), left_out=[])
        with self._materials(job) as materials:
            setting = self._prepared(job, request, [plan], materials, extra_fits=1)
            tried = self._tried(job, request, plan, setting, keep=True)
        examples, folds = setting.examples, setting.folds
        assert tried.fitted is not None
        rows = outcomes(examples.crops, folds, tried.tested)
        made = self._kept(job, request, tried.fitted, examples.classes, tried.evaluation, rows)
        return TrainingResult(classifier=made, left_out=examples.left_out)

    def compare(self, job: RunningJob, request: ComparisonRequest) -> ComparisonResult:
        with job.view() as view:
            plans = plans_of(view, request)
        with self._materials(job) as materials:
            setting = self._prepared(job, request, plans, materials, extra_fits=0)
            arms = [
                Arm(
                    **vars(self._tried(job, request, plan, setting, keep=False).evaluation),
                    recipe=plan.recipe,
                    model=plan.model,
                    input=plan.input,
                )
                for plan in plans
            ]
        return ComparisonResult(arms=arms, left_out=setting.examples.left_out)

    def deepcluster(self, job: RunningJob, request: DeepClusterRequest) -> DeepClusterResult:
        with job.view() as view:
            crops = unlabelled_crops(view, request)
        job.total = STEPS_A_FIT
        with self._materials(job) as materials:
            materials.fetch(None, crops)
            if not (crops := list(materials.held(None))):
                raise Conflict("every selected image was deleted meanwhile")
            nothing = Targets(np.zeros((len(crops), 0), bool), np.arange(len(crops)), False)
            lesson = Lesson(job, "deepcluster", crops, nothing, [], request.seed, materials, materials.folder)
            course = Course(self.trainer, DEEPCLUSTER.overridden(request.settings), lesson)
            _, reader = course.backbone(request.name)
            course.forget_checkpoints()
        return DeepClusterResult(backbone=reader.model, images=len(crops))

    def _prepared(
        self,
        job: RunningJob,
        request: Experiment,
        plans: Sequence[Plan],
        materials: Materials,
        extra_fits: int,
    ) -> _Setting:
        with job.view() as before:
            examples = examples_for(before, request, plans)
        if "duplicates" in request.split.keep_together:
            self.sweeps.cover(job, {crop.image_id for crop in examples.crops})
        seconds = {}
        for plan in plans:
            started = time.perf_counter()
            materials.fetch(plan.reader, plan.shown(examples.crops))
            seconds[plan.title] = time.perf_counter() - started
        held = [(plan, materials.held(plan.reader)) for plan in plans]

        def at_hand(crop: Crop) -> bool:
            return all(plan.shown([crop])[0] in crops for plan, crops in held)

        with job.view() as view:
            # That can take hours. What arrived meanwhile was neither swept nor fetched.
            if view.last_change != before.last_change or not all(map(at_hand, examples.crops)):
                examples = examples_for(view, request, plans, at_hand)
            examples.left_out.extend(_restricted_note(view, request))
            folds = folds_of(learning_view(view, request.with_restricted), examples, request.split)
        steps = sum(self._learner(plan).steps_a_fit for plan in plans) * (len(folds.parts) + extra_fits)
        job.total = job.done + steps
        return _Setting(examples, folds, materials, seconds)

    def _tried(
        self, job: RunningJob, request: Experiment, plan: Plan, setting: _Setting, keep: bool
    ) -> _Tried:
        examples, folds, materials = setting.examples, setting.folds, setting.materials
        started, seed, crops = time.perf_counter(), request.split.seed, plan.shown(examples.crops)
        with self._folder() as folder:
            lesson = Lesson(job, plan.title, crops, folds.targets, examples.labels, seed, materials, folder)
            tested, fitted = self._learner(plan).learn(lesson, folds.parts, keep)
        seconds = setting.fetching_seconds[plan.title] + time.perf_counter() - started
        targets = folds.targets[np.concatenate([part.test for part in folds.parts])]
        scores = job.wait_for(
            self.pool.submit(scoring.scores, np.concatenate(tested), targets, examples.labels, seed)
        )
        evaluation = Evaluation(**vars(scores), split=folds.made, seconds=seconds, warnings=folds.warnings)
        return _Tried(evaluation, tested, fitted)

    def _learner(self, plan: Plan) -> Learner:
        if isinstance(plan.reads, Recipe):
            return NetworkLearner(self.trainer, plan.reads)
        assert plan.reader is not None
        if plan.recipe == LINEAR:
            return LinearLearner(self.pool, plan.reader)
        return NameLearner(self.trainer.crops, plan.reader)

    def _kept(
        self,
        job: RunningJob,
        request: TrainingRequest,
        fitted: Fitted,
        classes: Sequence[Class],
        evaluation: Evaluation | None,
        rows: Sequence[NewExample],
    ) -> Classifier:
        blobs, reader = self.trainer.blobs, fitted.reader
        digest = blobs.put("classifiers", fitted.head.to_bytes())
        trained = classifiers.Trained(
            reader.model,
            reader.revision,
            digest,
            fitted.head.multi_label,
            request.with_restricted,
            classes,
            evaluation,
        )
        with job.edit() as edit:
            reclaiming.spare(edit.connection, blobs, "classifiers", [digest])
            made = classifiers.add(edit, job.id, request, trained)
            classifier_examples.add(edit, made, rows)
        return made

    @contextmanager
    def _materials(self, job: RunningJob) -> Iterator[Materials]:
        with self._folder() as folder:
            yield Materials(job, self.trainer.blobs, self.trainer.crops, folder)

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(
            dir=self.trainer.settings.scratch, ignore_cleanup_errors=True
        ) as folder:
            yield Path(folder)


def _restricted_note(view: View, request: Experiment) -> list[str]:
    count = 0 if request.with_restricted else images.count(view, tables.images.c.restricted)
    return [f"the collection's restricted images ({count:,}), which take part only on request"] * bool(count)
