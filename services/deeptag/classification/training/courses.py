"""What the trainer teaches in each epoch: here, the examples' own labels."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from deeptag.classification.training.augmentation import view_count
from deeptag.classification.training.checkpoint import Checkpoint
from deeptag.classification.training.feeding import Feeder
from deeptag.classification.training.holdout import split
from deeptag.classification.training.learner import Learner
from deeptag.classification.training.task import Task
from deeptag.core.arrays import Ids
from deeptag.core.errors import InvalidInput


@dataclass(frozen=True)
class Lesson:
    """An epoch's showings in order: the row of the example, its fixed view, its turn in degrees, its answer."""

    rows: Ids
    views: Ids
    turns: Ids
    answers: Tensor
    """Class indexes, or a row of booleans for each showing."""


class Course(Protocol):
    epochs: int
    outputs: int
    """The size of the last layer at the start."""
    validation_rows: Ids

    def prepare(self, state: Checkpoint, learner: Learner, feeder: Feeder) -> None:
        """Called once, before an epoch's first batch. What it finds goes into the checkpoint."""

    def lesson(self, state: Checkpoint, draw: np.random.Generator) -> Lesson: ...

    def loss(self, logits: Tensor, answers: Tensor) -> Tensor: ...

    def validate(self, learner: Learner, feeder: Feeder) -> tuple[float, float] | tuple[None, None]:
        """The loss and the accuracy."""

    def converged(self, state: Checkpoint) -> bool: ...


def correct(logits: Tensor, answers: Tensor) -> Tensor:
    return logits.argmax(1) == answers if answers.ndim == 1 else ((logits > 0) == answers).all(1)


class LabelCourse:
    def __init__(self, task: Task) -> None:
        _check(task)
        self._task = task
        self.epochs, self.outputs = task.recipe.epochs, task.classes
        self._rows, self.validation_rows = split(task.examples, task.recipe.validation, task.seed)
        if task.recipe.trials > 1 and not len(self.validation_rows):
            raise InvalidInput(
                "There are too few groups to hold any out for comparing trials. Set trials to 1."
            )
        members = np.zeros((len(task.examples), task.classes), bool)
        for row, example in enumerate(task.examples):
            members[row, list(example.labels)] = True
        self._answers = torch.from_numpy(members if task.multi_label else members.argmax(1))
        self._weights = self._class_weights(members[self._rows].sum(0)) if task.recipe.class_weights else None

    def prepare(self, state: Checkpoint, learner: Learner, feeder: Feeder) -> None:
        """Labels are the same in every epoch."""

    def lesson(self, state: Checkpoint, draw: np.random.Generator) -> Lesson:
        views = view_count(self._task.recipe)
        places, shown_views = np.divmod(draw.permutation(len(self._rows) * views), views)
        rows = self._rows[places]
        return Lesson(rows, shown_views, np.zeros_like(rows), self._answers[rows])

    def loss(self, logits: Tensor, answers: Tensor) -> Tensor:
        weights = None if self._weights is None else self._weights.to(logits.device)
        if self._task.multi_label:
            return functional.binary_cross_entropy_with_logits(logits, answers.float(), pos_weight=weights)
        return functional.cross_entropy(logits, answers, weights)

    def validate(self, learner: Learner, feeder: Feeder) -> tuple[float, float] | tuple[None, None]:
        if not len(self.validation_rows):
            return None, None
        logits = feeder.outputs(learner.result, [self._task.examples[row] for row in self.validation_rows])
        answers = self._answers[self.validation_rows]
        shares = None if self._weights is None or self._task.multi_label else self._weights[answers].numpy()
        accuracy = np.average(correct(logits, answers).numpy(), weights=shares)
        return self.loss(logits, answers).item(), round(float(accuracy), 6)

    def converged(self, state: Checkpoint) -> bool:
        return False

    def _class_weights(self, counts: Ids) -> Tensor:
        others = np.maximum(len(self._rows) - counts, 1)
        shares = others if self._task.multi_label else len(self._rows) / self._task.classes
        return torch.from_numpy(shares / np.maximum(counts, 1)).float()


def _check(task: Task) -> None:
    if len(task.examples) < 4 or task.classes < (1 if task.multi_label else 2):
        raise InvalidInput("Training a network needs at least four examples and two classes.")
    for example in task.examples:
        if not task.multi_label and len(example.labels) != 1:
            raise InvalidInput(
                f"{example.path.name} has {len(example.labels)} labels, and needs exactly one."
            )
        if not all(0 <= label < task.classes for label in example.labels):
            raise InvalidInput(f"{example.path.name} has a label outside the {task.classes} classes.")
