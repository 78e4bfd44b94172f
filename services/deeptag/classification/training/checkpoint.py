"""The whole state of a fit, in one file that holds only tensors and plain values."""

import hashlib
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from deeptag.classification.training.task import CHECKPOINT, Task
from deeptag.core.errors import Conflict
from deeptag.core.recipe_settings import EpochScores


@dataclass
class Tally:
    """Of the epoch under way."""

    batches: int = 0
    shown: int = 0
    loss: float = 0
    correct: int = 0


@dataclass
class Checkpoint:
    task_digest: str
    frozen_weights: str | None = None
    trial: int = 1
    epoch: int = 1
    tally: Tally = field(default_factory=Tally)
    finished: bool = False
    curves: list[EpochScores] = field(default_factory=list)
    learner: dict[str, Any] | None = None
    """None before a trial's first batch."""
    kept: int | None = None
    """The place in `curves` of the epoch that gave `kept_weights`."""
    kept_weights: dict[str, Tensor] | None = None
    clusters: Tensor | None = None
    """DeepCluster's for this epoch, and their agreement with those of the last."""
    agreement: float | None = None

    def save(self, folder: Path) -> None:
        plain = {"tally": vars(self.tally), "curves": [scores.model_dump() for scores in self.curves]}
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{CHECKPOINT}.partial"
        with partial.open("wb") as file:
            torch.save(vars(self) | plain, file)
        partial.replace(folder / CHECKPOINT)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint | None":
        path = folder / CHECKPOINT
        if not path.exists():
            return None
        try:
            state = torch.load(path, "cpu", weights_only=True)
            curves = [EpochScores(**scores) for scores in state["curves"]]
            return cls(**state | {"tally": Tally(**state["tally"]), "curves": curves})
        except (RuntimeError, pickle.UnpicklingError, EOFError, OSError, KeyError, TypeError):
            raise Conflict(f"The checkpoint {path} is damaged. Start the training again.") from None

    def check_frozen_weights(self, sha256: str | None) -> None:
        if sha256 != self.frozen_weights:
            raise Conflict("The pretrained weights have changed since this training began. Start it again.")


def last_layer_size(weights: dict[str, Tensor]) -> int:
    return len(next(reversed(weights.values())))


def task_digest(task: Task) -> str:
    """A file counts by its size, since a resumed job fetches the same pictures to other paths."""
    examples = [(each.path.stat().st_size, each.labels, each.group) for each in task.examples]
    described = (task.recipe.model_dump_json(), task.classes, task.multi_label, task.seed, examples)
    return hashlib.sha256(repr(described).encode()).hexdigest()
