"""The trainer: trials of epochs of batches, which can stop after any batch and go on from the checkpoint."""

import math
import time
from pathlib import Path

import numpy as np
import torch

from deeptag.classification.training.checkpoint import Checkpoint, Tally, last_layer_size, task_digest
from deeptag.classification.training.courses import Course, LabelCourse, Lesson, correct
from deeptag.classification.training.feeding import Feeder
from deeptag.classification.training.hardware import DEVICE, reseed
from deeptag.classification.training.hyperparameters import (
    learning_rate,
    merit,
    out_of_patience,
    trial_recipe,
)
from deeptag.classification.training.learner import Learner
from deeptag.classification.training.networks import network_for
from deeptag.classification.training.task import Progress, Task
from deeptag.core.arrays import Ids
from deeptag.core.errors import InvalidInput
from deeptag.core.recipe_settings import ClusterRecipe, EpochScores


def advance(task: Task, folder: Path, seconds: float) -> Progress:
    torch.set_num_threads(task.threads)
    course, digest = _course(task), task_digest(task)
    state = Checkpoint.load(folder)
    if state is None or state.task_digest != digest:
        state = Checkpoint(digest)
    share_of_epoch = 0.0
    if not state.finished:
        deadline = None
        while True:
            trial = _Trial(task, course, state, folder)
            # Loading a large network takes seconds, which must not use up the call.
            deadline = deadline or time.monotonic() + seconds
            share_of_epoch = trial.run_until(deadline)
            if state.finished or time.monotonic() >= deadline:
                break
        if state.finished and state.kept is None:
            raise InvalidInput("Training diverged: the loss is no longer a number. Lower the learning_rate.")
        state.save(folder)
    trials_done = state.trial - 1 + (state.epoch - 1 + share_of_epoch) / course.epochs
    return Progress(
        finished=state.finished,
        fraction=1 if state.finished else trials_done / task.recipe.trials,
        curves=state.curves,
        kept=None if state.kept is None else state.curves[state.kept],
        trials=[trial_recipe(task.recipe, task.seed, trial + 1) for trial in range(state.trial)],
    )


def _course(task: Task) -> Course:
    if not isinstance(task.recipe, ClusterRecipe):
        return LabelCourse(task)
    from deeptag.classification.training.deepcluster import ClusterCourse

    return ClusterCourse(task.recipe, task.examples)


class _Diverged(Exception):
    pass


class _Trial:
    """Takes up the checkpoint's current trial, and moves the checkpoint on."""

    def __init__(self, task: Task, course: Course, state: Checkpoint, folder: Path) -> None:
        self._task, self._course, self._state = task, course, state
        self._recipe = trial_recipe(task.recipe, task.seed, state.trial)
        reseed(task.seed, state.trial)
        outputs = last_layer_size(state.learner["module"]) if state.learner else course.outputs
        network = network_for(self._recipe, outputs, task.weights_dir, restoring=bool(state.learner))
        self._learner = Learner(self._recipe, network)
        self._feeder = Feeder(task, self._recipe, network, folder)
        if state.learner or state.curves:
            state.check_frozen_weights(network.frozen_weights)
        state.frozen_weights = network.frozen_weights
        if state.learner:
            self._learner.restore(state.learner)
        state.learner = None

    def run_until(self, deadline: float) -> float:
        """Or until the trial ends. Returns how much of the current epoch is done."""
        try:
            while (share := self._run_epoch(deadline)) == 1:
                if self._should_stop():
                    return self._end()
                self._state.epoch += 1
                if time.monotonic() >= deadline:
                    break
        except _Diverged:
            self._drop_unvalidated_weights()
            return self._end()
        self._state.learner = self._learner.state()
        return share % 1

    def _run_epoch(self, deadline: float) -> float:
        state, tally = self._state, self._state.tally
        place = (self._task.seed, state.trial, state.epoch)
        if not tally.batches:
            reseed(*place)
            self._course.prepare(state, self._learner, self._feeder)
        lesson = self._course.lesson(state, np.random.default_rng(place))
        # Of nearly equal sizes: a last batch of one would break batch normalisation.
        batches = np.array_split(
            np.arange(len(lesson.rows)), math.ceil(len(lesson.rows) / self._recipe.batch_size)
        )
        curve = self._curve()
        while True:
            reseed(*place, tally.batches + 1)
            epochs_done = state.epoch - 1 + (tally.batches + 0.5) / len(batches)
            rate = learning_rate(self._recipe, epochs_done, self._course.epochs, curve)
            self._learn(lesson, batches[tally.batches], rate)
            if tally.batches == len(batches):
                self._score_epoch(rate)
                return 1
            if time.monotonic() >= deadline:
                return tally.batches / len(batches)

    def _learn(self, lesson: Lesson, batch: Ids, rate: float) -> None:
        examples = [self._task.examples[row] for row in lesson.rows[batch]]
        inputs = self._feeder.for_training(
            examples, lesson.views[batch].tolist(), lesson.turns[batch].tolist()
        )
        answers = lesson.answers[batch].to(DEVICE)
        logits, loss = self._learner.learn(inputs, lambda logits: self._course.loss(logits, answers), rate)
        if not math.isfinite(loss):
            raise _Diverged
        tally = self._state.tally
        tally.batches += 1
        tally.shown += len(batch)
        tally.loss += loss * len(batch)
        tally.correct += int(correct(logits, answers).sum())

    def _score_epoch(self, rate: float) -> None:
        state, tally = self._state, self._state.tally
        loss, accuracy = self._course.validate(self._learner, self._feeder)
        weights = {
            name: each.to("cpu", copy=True) for name, each in self._learner.result.state_dict().items()
        }
        if not math.isfinite(loss or 0) or not all(each.isfinite().all() for each in weights.values()):
            raise _Diverged
        state.curves.append(
            EpochScores(
                trial=state.trial,
                epoch=state.epoch,
                learning_rate=rate,
                loss=tally.loss / tally.shown,
                accuracy=tally.correct / tally.shown,
                validation_loss=loss,
                validation_accuracy=accuracy,
                cluster_agreement=state.agreement,
            )
        )
        if loss is None or state.kept is None or merit(state.curves[-1]) > merit(state.curves[state.kept]):
            state.kept, state.kept_weights = len(state.curves) - 1, weights
        state.tally = Tally()

    def _curve(self) -> list[EpochScores]:
        return [scores for scores in self._state.curves if scores.trial == self._state.trial]

    def _should_stop(self) -> bool:
        return (
            self._state.epoch == self._course.epochs
            or out_of_patience(self._recipe, self._curve())
            or self._course.converged(self._state)
        )

    def _drop_unvalidated_weights(self) -> None:
        """Weights from before a divergence stand only if a validation part vouches for them."""
        if not len(self._course.validation_rows):
            self._state.kept = self._state.kept_weights = None

    def _end(self) -> float:
        state = self._state
        state.finished = state.trial == self._recipe.trials
        if not state.finished:
            state.trial, state.epoch, state.tally = state.trial + 1, 1, Tally()
        return 0
