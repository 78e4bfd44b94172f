"""The parts that transformers share, as functions of named weights and in the form that the quantiser reads."""

from collections.abc import Mapping

import torch
from torch import Tensor
from torch.nn import functional

_EPSILON = 1e-6

Parameters = Mapping[str, Tensor]


def patch_tokens(parameters: Parameters, name: str, images: Tensor) -> Tensor:
    """The published convolution, as the linear layer that it amounts to."""
    weight, bias = weight_and_bias(parameters, name)
    patch = weight.shape[-1]
    side = images.shape[-1] // patch
    patches = images.reshape(-1, 3, side, patch, side, patch).permute(0, 2, 4, 1, 3, 5)
    return functional.linear(patches.flatten(3).flatten(1, 2), weight.flatten(1), bias)


def attention(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    return torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention",
        (query, key, value),
        {"num_heads": heads},
        dtype=query.dtype,
        shape=query.shape,
        version=1,
    )


def norm(parameters: Parameters, name: str, tokens: Tensor) -> Tensor:
    return functional.layer_norm(tokens, tokens.shape[-1:], *weight_and_bias(parameters, name), _EPSILON)


def linear(parameters: Parameters, name: str, tokens: Tensor) -> Tensor:
    return functional.linear(tokens, *weight_and_bias(parameters, name))


def weight_and_bias(parameters: Parameters, name: str) -> tuple[Tensor, Tensor]:
    return parameters[f"{name}.weight"], parameters[f"{name}.bias"]
