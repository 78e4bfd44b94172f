"""SigLIP's two forward passes, arranged for inference. The tests hold them against those in `transformers`."""

from torch import Tensor
from torch.nn import functional

from deeptag.backbones.export.layers import Parameters, attention, linear, norm, patch_tokens

_LAYERS, _HEADS = 12, 12


def picture(parameters: Parameters, images: Tensor) -> Tensor:
    tokens = patch_tokens(parameters, "vision_model.embeddings.patch_embedding", images)
    tokens = _encoded(parameters, "vision_model", tokens, only_last=False)
    pooled = _pooled(parameters, "vision_model.head", norm(parameters, "vision_model.post_layernorm", tokens))
    return (pooled + _mlp(parameters, "vision_model.head", "layernorm", pooled)).flatten(1)


def phrase(parameters: Parameters, rows: Tensor) -> Tensor:
    last = _encoded(parameters, "text_model", rows, only_last=True)
    return linear(
        parameters, "text_model.head", norm(parameters, "text_model.final_layer_norm", last)
    ).flatten(1)


def _encoded(parameters: Parameters, tower: str, tokens: Tensor, *, only_last: bool) -> Tensor:
    tokens = tokens + parameters[f"{tower}.embeddings.position_embedding.weight"]
    for index in range(_LAYERS):
        name = f"{tower}.encoder.layers.{index}"
        context = asking = norm(parameters, f"{name}.layer_norm1", tokens)
        if only_last and index == _LAYERS - 1:
            tokens, asking = tokens[:, -1:], context[:, -1:]
        query = linear(parameters, f"{name}.self_attn.q_proj", asking)
        key, value = (linear(parameters, f"{name}.self_attn.{part}_proj", context) for part in "kv")
        tokens = tokens + linear(
            parameters, f"{name}.self_attn.out_proj", attention(query, key, value, _HEADS)
        )
        tokens = tokens + _mlp(parameters, name, "layer_norm2", tokens)
    return tokens


def _pooled(parameters: Parameters, name: str, tokens: Tensor) -> Tensor:
    """One learnt probe attends to all the patches."""
    sources = (parameters[f"{name}.probe"].expand(tokens.shape[0], -1, -1), tokens, tokens)
    weights, biases = (parameters[f"{name}.attention.in_proj_{part}"].chunk(3) for part in ("weight", "bias"))
    query, key, value = map(functional.linear, sources, weights, biases)
    return linear(parameters, f"{name}.attention.out_proj", attention(query, key, value, _HEADS))


def _mlp(parameters: Parameters, name: str, norm_name: str, tokens: Tensor) -> Tensor:
    hidden = linear(parameters, f"{name}.mlp.fc1", norm(parameters, f"{name}.{norm_name}", tokens))
    return linear(parameters, f"{name}.mlp.fc2", functional.gelu(hidden, approximate="tanh"))
