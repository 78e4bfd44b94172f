"""What crosses between a job and the worker that trains for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from deeptag.backbones.registry import Preprocessing
from deeptag.core.arrays import Vectors
from deeptag.core.recipe_settings import EpochScores, Recipe

CHECKPOINT = "checkpoint.pt"


@dataclass(frozen=True)
class Example:
    path: Path
    """A JPEG, such as a stored preview."""
    labels: tuple[int, ...] = ()
    """Class indexes: exactly one, or any number in a multi-label task. Only `advance` reads them."""
    group: int | None = None
    """Examples of one group stay on one side of the validation split. None is a group of its own."""


@dataclass(frozen=True)
class Task:
    recipe: Recipe
    """A `ClusterRecipe` runs DeepCluster, which ignores labels, groups and `classes`."""
    examples: Sequence[Example]
    """The training part. The validation part is taken from it."""
    classes: int = 0
    multi_label: bool = False
    seed: int = 0
    weights_dir: Path | None = None
    """Looked in before the hub."""
    threads: int = 1
    """Results repeat to the bit on the same machine with the same number."""
    cache: Path | None = None
    """A folder for resized pictures and frozen features, which folds and recipes can share at once.

    Losing it costs only time. None puts it inside the fit's folder.
    """


@dataclass(frozen=True)
class Progress:
    finished: bool
    fraction: float
    """Of the most that the fit may take; early stopping makes it jump."""
    curves: list[EpochScores]
    """Every finished epoch of every trial."""
    kept: EpochScores | None
    """The epoch whose weights are kept so far: the best on the validation part, or else the latest."""
    trials: list[Recipe]
    """The recipe of each trial begun. The chosen one is `trials[kept.trial - 1]`."""


@dataclass(frozen=True)
class Exported:
    """With the graph's vectors as they come, not scaled to unit length: logits = vectors @ weights.T + biases."""

    dimension: int
    input_size: int
    preprocessing: Preprocessing
    weights: Vectors
    """Classes x dimension. After DeepCluster these score its last clusters, and can be dropped."""
    biases: Vectors
