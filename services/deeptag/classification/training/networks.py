"""A recipe's network: a body that gives features, and a head that ends in one linear layer."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from deeptag.backbones.registry import Preprocessing
from deeptag.classification.training.hardware import DEVICE
from deeptag.classification.training.pretrained import PRETRAINED, starting_weights
from deeptag.classification.training.small_networks import small_alexnet, small_resnet
from deeptag.core.errors import InvalidInput, WeightsUnavailable
from deeptag.core.recipe_settings import Recipe

_SMALL = {"small_alexnet": small_alexnet, "small_resnet": small_resnet}


@dataclass(frozen=True)
class Network:
    body: nn.Module
    head: nn.Sequential
    preprocessing: Preprocessing
    frozen_weights: str | None
    """The SHA-256 of the body's weights, if training leaves them as they are."""

    @property
    def trained(self) -> nn.Module:
        """The part that learns, and so the part that a checkpoint holds."""
        return self.head if self.frozen_weights else nn.Sequential(self.body, self.head)


def network_for(recipe: Recipe, outputs: int, weights_dir: Path | None, *, restoring: bool) -> Network:
    """`restoring` says that a checkpoint will fill the trained part, whose starting weights are then not needed."""
    source = PRETRAINED.get(recipe.network)
    body, width = _timm_body(recipe) if source else _SMALL[recipe.network](recipe.size)
    frozen_weights = None
    if source and (recipe.layers == "head" or not restoring):
        weights = starting_weights(source, weights_dir)
        _load(body, weights.path, recipe.network)
        frozen_weights = weights.sha256 if recipe.layers == "head" else None
    body.to(DEVICE, memory_format=torch.channels_last).eval()
    head = _head(recipe, width, outputs).to(DEVICE)
    return Network(body, head, source.preprocessing if source else Preprocessing(), frozen_weights)


def _timm_body(recipe: Recipe) -> tuple[nn.Module, int]:
    import timm

    sized = {"img_size": recipe.size} if recipe.network.startswith("vit") else {}
    body = timm.create_model(recipe.network, num_classes=0, **sized)
    return body, body.head_hidden_size


def _load(body: nn.Module, path: Path, name: str) -> None:
    """timm's own loader passes over missing tensors once the classifier is replaced, and leaves them random."""
    from timm.layers import resample_abs_pos_embed

    from deeptag.backbones.export.timm_models import load_exactly

    try:
        tensors = load_file(path)
        if hasattr(body, "pos_embed") and "pos_embed" in tensors:
            tensors["pos_embed"] = resample_abs_pos_embed(tensors["pos_embed"], body.patch_embed.grid_size)
        load_exactly(body, name, tensors)
    except (InvalidInput, SafetensorError, RuntimeError) as error:
        cause = "it is not a safetensors file" if isinstance(error, SafetensorError) else error
        raise WeightsUnavailable(
            f"{path} cannot be used: {cause}. "
            f"Replace it with model.safetensors from https://huggingface.co/{PRETRAINED[name].repo}."
        ) from None


def _head(recipe: Recipe, width: int, outputs: int) -> nn.Sequential:
    layers = []
    for units, rate in zip(recipe.dense, recipe.dropout, strict=True):
        layers += [nn.Linear(width, units), nn.ReLU(), nn.Dropout(rate)]
        width = units
    return nn.Sequential(*layers, nn.Linear(width, outputs))
