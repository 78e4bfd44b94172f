"""A finished fit: its predictions, and its export as a backbone and a linear layer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from deeptag.classification.training.augmentation import centre
from deeptag.classification.training.checkpoint import Checkpoint, last_layer_size
from deeptag.classification.training.feeding import Feeder
from deeptag.classification.training.networks import network_for
from deeptag.classification.training.task import Example, Exported, Task
from deeptag.core.arrays import Vectors
from deeptag.core.errors import Conflict


class _Crop(nn.Module):  # type: ignore[misc]
    """Backbones are given the whole frame, so the crop is part of the graph."""

    def __init__(self, kept: slice) -> None:
        super().__init__()
        self._kept = kept

    def forward(self, images: Tensor) -> Tensor:
        return images[:, :, self._kept, self._kept]


class Fitted:
    def __init__(self, task: Task, folder: Path) -> None:
        torch.set_num_threads(task.threads)
        state = Checkpoint.load(folder)
        if not (state and state.finished and state.kept_weights):
            raise Conflict("The training has not finished.")
        self._task, self._folder = task, folder
        outputs = last_layer_size(state.kept_weights)
        self._network = network_for(task.recipe, outputs, task.weights_dir, restoring=True)
        state.check_frozen_weights(self._network.frozen_weights)
        self._network.trained.load_state_dict(state.kept_weights)

    def logits(self, examples: Sequence[Example]) -> Vectors:
        if not examples:
            return np.empty((0, self._network.head[-1].out_features), np.float32)
        feeder = Feeder(self._task, self._task.recipe, self._network, self._folder)
        return np.asarray(feeder.outputs(self._network.trained, examples))

    def export(self, path: Path) -> Exported:
        from deeptag.backbones.export.modules import export_module

        recipe, network = self._task.recipe, self._network
        module = nn.Sequential(_Crop(centre(recipe)), network.body, *network.head[:-1])
        module.to("cpu", memory_format=torch.contiguous_format).eval()
        dimension = export_module(module, recipe.frame, network.preprocessing, path)
        weights, biases = (each.detach().cpu().numpy() for each in network.head[-1].parameters())
        return Exported(dimension, recipe.frame, network.preprocessing, weights, biases)
