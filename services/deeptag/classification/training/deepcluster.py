"""DeepCluster (Caron et al., 2018): turned pictures first, then the network's own clusters as its labels."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch
from scipy.cluster.vq import kmeans2
from scipy.stats import entropy
from torch import Tensor, nn
from torch.nn import functional

from deeptag.classification.training.checkpoint import Checkpoint
from deeptag.classification.training.courses import Lesson
from deeptag.classification.training.feeding import Feeder
from deeptag.classification.training.learner import Learner
from deeptag.classification.training.task import Example
from deeptag.core.arrays import Ids
from deeptag.core.errors import InvalidInput
from deeptag.core.recipe_settings import ClusterRecipe

_COMPONENTS = 256
_PICTURES_A_CLUSTER = 4
_KMEANS_ROUNDS = 20


class ClusterCourse:
    def __init__(self, recipe: ClusterRecipe, examples: Sequence[Example]) -> None:
        self._recipe, self._examples = recipe, examples
        self._clusters = min(recipe.clusters, len(examples) // _PICTURES_A_CLUSTER)
        if self._clusters < 2:
            raise InvalidInput(f"DeepCluster needs at least {2 * _PICTURES_A_CLUSTER} pictures.")
        self.epochs = recipe.rotation_epochs + recipe.epochs
        self.outputs = len(examples) if recipe.rotation_task == "same-picture" else 4
        self.validation_rows: Ids = np.empty(0, np.int64)

    def prepare(self, state: Checkpoint, learner: Learner, feeder: Feeder) -> None:
        if state.epoch <= self._recipe.rotation_epochs:
            return
        features = feeder.outputs(_without_last_layer(learner.result), self._examples)
        clusters = _kmeans(_whitened(features.nan_to_num(0, 0, 0)), self._clusters)
        if state.clusters is not None:
            state.agreement = normalised_mutual_information(state.clusters.numpy(), clusters)
        state.clusters = torch.from_numpy(clusters)
        # The new clusters' numbers have nothing to do with the old ones'.
        learner.replace_last_layer(self._clusters)

    def lesson(self, state: Checkpoint, draw: np.random.Generator) -> Lesson:
        count = len(self._examples)
        none = np.zeros(count, np.int64)
        if state.clusters is not None:
            # Clusters are shown equally often, or the network learns to put everything into the largest.
            chances = 1 / np.bincount(state.clusters.numpy())[state.clusters.numpy()]
            rows = draw.choice(count, count, p=chances / chances.sum())
            return Lesson(rows, none, none, state.clusters[rows])
        rows = draw.permutation(count)
        if self._recipe.rotation_task == "same-picture":
            return Lesson(rows, none, 10 * draw.integers(36, size=count), torch.from_numpy(rows))
        quarters = draw.integers(4, size=count)
        return Lesson(rows, none, 90 * quarters, torch.from_numpy(quarters))

    def loss(self, logits: Tensor, answers: Tensor) -> Tensor:
        return functional.cross_entropy(logits, answers)

    def validate(self, learner: Learner, feeder: Feeder) -> tuple[None, None]:
        return None, None

    def converged(self, state: Checkpoint) -> bool:
        return state.agreement is not None and state.agreement >= self._recipe.converged_at


def normalised_mutual_information(first: Ids, second: Ids) -> float:
    """0 for clusterings that each put everything together, which have collapsed rather than converged."""
    joint = first * (second.max() + 1) + second
    one, other, both = (entropy(np.unique(each, return_counts=True)[1]) for each in (first, second, joint))
    return float((one + other - both) / ((one + other) / 2)) if one + other else 0


def _without_last_layer(module: nn.Sequential) -> nn.Module:
    if isinstance(module[-1], nn.Sequential):
        return nn.Sequential(*module[:-1], module[-1][:-1])
    return module[:-1]


def _whitened(features: Tensor) -> Tensor:
    centred = features - features.mean(0)
    # Whitening all the components that few pictures span would leave them equally far apart.
    components = min(_COMPONENTS, features.shape[1], len(features) // _PICTURES_A_CLUSTER)
    directions, spreads, _ = torch.pca_lowrank(centred, components, center=False)
    return functional.normalize(directions * (spreads > 1e-4 * spreads[0]))


def _kmeans(points: Tensor, count: int) -> Ids:
    """SciPy's, since scikit-learn's OpenMP runtime and PyTorch's cannot share a process everywhere."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # An empty cluster is never shown.
        _, clusters = kmeans2(points.numpy(), count, _KMEANS_ROUNDS, minit="points")
    return np.asarray(clusters, np.int64)
