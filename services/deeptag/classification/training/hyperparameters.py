"""The learning rate at each moment, when to stop, and what a random search tries."""

import math
from collections.abc import Sequence

import numpy as np

from deeptag.core.recipe_settings import EpochScores, Recipe


def learning_rate(recipe: Recipe, epochs_done: float, epochs: int, curve: Sequence[EpochScores]) -> float:
    """`epochs_done` counts fractions of an epoch, and `curve` is this trial's."""
    match recipe.schedule:
        case "cosine":
            share = (1 + math.cos(math.pi * epochs_done / epochs)) / 2
        case "step":
            share = recipe.decay_factor ** (epochs_done // recipe.decay_epochs)
        case "plateau":
            plateaus = sum(1 for stale in _staleness(curve) if stale and stale % recipe.decay_epochs == 0)
            share = recipe.decay_factor**plateaus
        case "constant":
            share = 1
    rate = max(recipe.learning_rate * share, min(recipe.final_learning_rate, recipe.learning_rate))
    return float(rate * min(1, epochs_done / recipe.warmup_epochs) if recipe.warmup_epochs else rate)


def out_of_patience(recipe: Recipe, curve: Sequence[EpochScores]) -> bool:
    return curve[-1].validation_loss is not None and 0 < recipe.patience <= _staleness(curve)[-1]


def _staleness(curve: Sequence[EpochScores]) -> list[int]:
    """For each epoch, how many had passed since the accuracy or the loss was last at its best."""
    best, stale, counts = np.full(2, -np.inf), 0, []
    for scores in curve:
        stale = 0 if any(best < merit(scores)) else stale + 1
        best = np.maximum(best, merit(scores))
        counts.append(stale)
    return counts


def merit(scores: EpochScores) -> tuple[float, float]:
    """Accuracy comes first: the loss turns up as a network grows overconfident, while it is still learning."""
    if scores.validation_accuracy is None or scores.validation_loss is None:
        return scores.accuracy, -scores.loss
    return scores.validation_accuracy, -scores.validation_loss


def trial_recipe(recipe: Recipe, seed: int, trial: int) -> Recipe:
    """Rates are drawn on a logarithmic scale, within a factor of ten of the recipe's own."""
    if trial == 1:
        return recipe
    draw = np.random.default_rng([seed, trial])
    changes: dict[str, object] = {
        "learning_rate": float(np.clip(recipe.learning_rate * 10 ** draw.uniform(-1, 1), 1e-7, 10)),
        "weight_decay": min(recipe.weight_decay * 10 ** draw.uniform(-1, 1), 1),
        "dropout": [round(draw.uniform(0.1, 0.6), 2) for _ in recipe.dropout],
    }
    if recipe.augmentation.startswith("crop+"):
        changes["augmentation"] = str(draw.choice(["crop+jitter", "crop+randaugment"]))
    return recipe.overridden(changes)
