"""DINOv2's forward pass, arranged for inference. The tests hold it against the one in `transformers`."""

import torch
from torch import Tensor
from torch.nn import functional

from deeptag.backbones.export.layers import Parameters, attention, linear, norm, patch_tokens, weight_and_bias

_LAYERS, _HEADS, _PATCH = 12, 6, 14


def class_token(parameters: Parameters, images: Tensor) -> Tensor:
    tokens = _embeddings(parameters, images)
    for index in range(_LAYERS):
        tokens = _layer(parameters, f"encoder.layer.{index}", tokens, last=index == _LAYERS - 1)
    return norm(parameters, "layernorm", tokens).flatten(1)


def _embeddings(parameters: Parameters, images: Tensor) -> Tensor:
    side = images.shape[-1] // _PATCH
    tokens = patch_tokens(parameters, "embeddings.patch_embeddings.projection", images)
    positions = parameters["embeddings.position_embeddings"]
    first = (parameters["embeddings.cls_token"] + positions[:, :1]).expand(images.shape[0], -1, -1)
    return torch.cat([first, tokens + _resized_grid(positions[:, 1:], side)], dim=1)


def _resized_grid(positions: Tensor, side: int) -> Tensor:
    trained_side = round(positions.shape[1] ** 0.5)
    grid = positions.transpose(1, 2).unflatten(2, (trained_side, trained_side))
    return functional.interpolate(grid, size=(side, side), mode="bicubic").flatten(2).transpose(1, 2)


def _layer(parameters: Parameters, name: str, tokens: Tensor, *, last: bool) -> Tensor:
    context = asking = norm(parameters, f"{name}.norm1", tokens)
    if last:  # Only the class token leaves the network, so the others need not be updated.
        tokens, asking = tokens[:, :1], context[:, :1]
    attended = _attention(parameters, f"{name}.attention.attention", asking, context)
    gain = parameters[f"{name}.layer_scale1.lambda1"]
    tokens = tokens + _scaled_linear(parameters, f"{name}.attention.output.dense", attended, gain)
    hidden = functional.gelu(linear(parameters, f"{name}.mlp.fc1", norm(parameters, f"{name}.norm2", tokens)))
    gain = parameters[f"{name}.layer_scale2.lambda1"]
    return tokens + _scaled_linear(parameters, f"{name}.mlp.fc2", hidden, gain)


def _attention(parameters: Parameters, name: str, asking: Tensor, context: Tensor) -> Tensor:
    query = linear(parameters, f"{name}.query", asking)
    key, value = (linear(parameters, f"{name}.{part}", context) for part in ("key", "value"))
    return attention(query, key, value, _HEADS)


def _scaled_linear(parameters: Parameters, name: str, tokens: Tensor, gain: Tensor) -> Tensor:
    """The gain goes on the weights, where it is folded in once, instead of on every token."""
    weight, bias = weight_and_bias(parameters, name)
    return functional.linear(tokens, weight * gain[:, None], bias * gain)
