"""Batches for the trained part of a network: pictures, or the frozen body's features of them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from deeptag.classification.training.augmentation import fixed_view, random_view
from deeptag.classification.training.frames import cached, frame_of
from deeptag.classification.training.hardware import DEVICE
from deeptag.classification.training.networks import Network
from deeptag.classification.training.task import Example, Task
from deeptag.core.arrays import Pixels, Vectors
from deeptag.core.recipe_settings import Recipe

# Frames are several times the size of their JPEGs. Past this they are decoded in every epoch instead.
_MOST_CACHED_BYTES = 4 * 2**30
_EVALUATION_BATCH = 16


class Feeder:
    def __init__(self, task: Task, recipe: Recipe, network: Network, folder: Path) -> None:
        self._recipe, self._network = recipe, network
        self._cache = task.cache or folder / "cache"
        self._random_view = random_view(recipe)
        frames_are_reused = self._random_view or not network.frozen_weights
        self._caches_frames = (
            frames_are_reused and len(task.examples) * 3 * recipe.frame**2 <= _MOST_CACHED_BYTES
        )
        self._mean, self._deviation = (
            255 * torch.tensor(values, device=DEVICE)[:, None, None]
            for values in (network.preprocessing.mean, network.preprocessing.deviation)
        )

    def for_training(self, examples: Sequence[Example], views: Iterable[int], turns: Iterable[int]) -> Tensor:
        """Each example in a random view or else in the fixed one given, turned by so many degrees."""
        shown = list(zip(examples, views, turns, strict=True))
        if not self._random_view and not any(turn for _, _, turn in shown):
            return self._fixed([(example, view) for example, view, _ in shown])
        return self._inputs([self._varied(*each) for each in shown])

    def outputs(self, module: nn.Module, examples: Sequence[Example]) -> Tensor:
        """What the trained part, or a beginning of it, makes of each example's plain view."""
        module.eval()
        starts = range(0, len(examples), _EVALUATION_BATCH)
        batches = (
            [(example, 0) for example in examples[start : start + _EVALUATION_BATCH]] for start in starts
        )
        with torch.no_grad():
            return torch.cat([module(self._fixed(batch)).cpu() for batch in batches])

    def _varied(self, example: Example, view: int, turn: int) -> Pixels:
        frame = self._frame(example)
        picture = Image.fromarray(frame if self._random_view else fixed_view(self._recipe, frame, view))
        picture = picture.rotate(turn, Image.Resampling.BILINEAR, fillcolor=(128, 128, 128))
        return np.asarray(self._random_view(picture) if self._random_view else picture)

    def _fixed(self, shown: Sequence[tuple[Example, int]]) -> Tensor:
        if self._network.frozen_weights:
            return torch.from_numpy(np.stack([self._features(*each) for each in shown])).to(DEVICE)
        return self._inputs([fixed_view(self._recipe, self._frame(example), view) for example, view in shown])

    def _features(self, example: Example, view: int) -> Vectors:
        """Computed alone, so that no rounding depends on which batch first met the example."""
        recipe = self._recipe

        def compute() -> Vectors:
            features: Vectors = (
                self._inputs([fixed_view(recipe, self._frame(example), view)])[0].cpu().numpy()
            )
            return features

        kind = (self._network.frozen_weights, recipe.frame, recipe.size, view and recipe.augmentation, view)
        return cached(self._cache, example, kind, compute)

    def _frame(self, example: Example) -> Pixels:
        decode: Callable[[], Pixels] = partial(frame_of, example, self._recipe.frame)
        return cached(self._cache, example, self._recipe.frame, decode) if self._caches_frames else decode()

    def _inputs(self, pictures: Sequence[Pixels]) -> Tensor:
        # Permuting leaves the channels last in memory, where convolutions are quickest.
        pixels = torch.from_numpy(np.stack(pictures)).to(DEVICE).permute(0, 3, 1, 2)
        images = (pixels.float() - self._mean) / self._deviation
        if not self._network.frozen_weights:
            return images
        with torch.no_grad():
            return self._network.body(images)
