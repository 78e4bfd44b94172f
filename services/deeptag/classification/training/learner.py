"""The trained part of a network with its optimiser and its moving average: all that one batch changes."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from deeptag.classification.training.hardware import DEVICE, gradient_scaler, mixed_precision
from deeptag.classification.training.networks import Network
from deeptag.core.recipe_settings import Recipe


class Learner:
    def __init__(self, recipe: Recipe, network: Network) -> None:
        self._recipe, self._network = recipe, network
        self._module = network.trained
        self._optimiser = _optimiser(recipe, self._module)
        self._scaler = gradient_scaler()
        self._updates = 0
        self.result = copy.deepcopy(self._module) if recipe.weight_average else self._module
        """What is validated and kept."""

    def learn(self, inputs: Tensor, loss_of: Callable[[Tensor], Tensor], rate: float) -> tuple[Tensor, float]:
        """One update. Returns the logits and the loss from before it."""
        self._module.train()
        for group in self._optimiser.param_groups:
            group["lr"] = rate
        with mixed_precision():
            logits = self._module(inputs).float()
        loss = loss_of(logits)
        self._optimiser.zero_grad()
        self._scaler.scale(loss).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._updates += 1
        if self._recipe.weight_average:
            self._average()
        return logits.detach(), loss.item()

    def replace_last_layer(self, outputs: int) -> None:
        head = self._network.head
        head[-1] = nn.Linear(head[-1].in_features, outputs).to(DEVICE)
        self._optimiser = _optimiser(self._recipe, self._module)

    def state(self) -> dict[str, Any]:
        parts = {name: part.state_dict() for name, part in self._parts().items()}
        return parts | {"updates": self._updates}

    def restore(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            # A checkpoint from a machine without float16 has no scale to give.
            if state[name]:
                part.load_state_dict(state[name])
        self._updates = state["updates"]

    def _parts(self) -> dict[str, Any]:
        return {
            "module": self._module,
            "result": self.result,
            "optimiser": self._optimiser,
            "scaler": self._scaler,
        }

    def _average(self) -> None:
        # The decay grows to the recipe's, or the random start would outweigh thousands of updates.
        decay = min(self._recipe.weight_average, (1 + self._updates) / (10 + self._updates))
        pairs = zip(self.result.state_dict().values(), self._module.state_dict().values(), strict=True)
        for average, current in pairs:
            if average.is_floating_point():
                average.lerp_(current, 1 - decay)


def _optimiser(recipe: Recipe, module: nn.Module) -> torch.optim.Optimizer:
    groups = [
        {
            "params": [each for each in module.parameters() if each.ndim > 1],
            "weight_decay": recipe.weight_decay,
        },
        {"params": [each for each in module.parameters() if each.ndim <= 1], "weight_decay": 0},
    ]
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(groups, recipe.learning_rate, recipe.momentum)
    return torch.optim.AdamW(groups, recipe.learning_rate, (recipe.momentum, 0.999))
