"""Traces a backbone into an ONNX graph whose weights are inputs."""

from collections.abc import Callable
from functools import partial

import onnx
import timm
import torch
from onnxscript import optimizer
from safetensors.torch import load_file
from torch import Tensor

from deeptag.backbones.export import dinov2, siglip
from deeptag.backbones.export.modules import forget_tracing
from deeptag.backbones.export.timm_models import first_dense
from deeptag.backbones.registry import Backbone
from deeptag.backbones.session import BATCH, INPUT, OUTPUT
from deeptag.backbones.weights import hub_weights

Forward = Callable[[dict[str, Tensor], Tensor], Tensor]


class _FromPixels(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, backbone: Backbone, names: list[str], network: Forward) -> None:
        super().__init__()
        self.names, self.network, self.preprocessing = names, network, backbone.preprocessing

    def forward(self, pixels: Tensor, weights: list[Tensor]) -> Tensor:
        # A row at a time: broadcasting over three interleaved channels is many times slower.
        side = pixels.shape[2]
        mean = 255 * torch.tensor(self.preprocessing.mean * side)
        deviation = 255 * torch.tensor(self.preprocessing.deviation * side)
        rows = (pixels.flatten(2).float() - mean) / deviation
        images = rows.unflatten(2, (side, 3)).permute(0, 3, 1, 2)
        return self.network(dict(zip(self.names, weights, strict=True)), images)


class _FromRows(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, names: list[str]) -> None:
        super().__init__()
        self.names = names

    def forward(self, rows: Tensor, weights: list[Tensor]) -> Tensor:
        return siglip.phrase(dict(zip(self.names, weights, strict=True)), rows)


def weightless_graph(backbone: Backbone) -> onnx.ModelProto:
    network, parameters = _network(backbone)
    pixels = torch.zeros(2, backbone.input_size, backbone.input_size, 3, dtype=torch.uint8)
    return _traced(_FromPixels(backbone, list(parameters), network), INPUT, pixels, parameters)


def weightless_text_graph(backbone: Backbone) -> onnx.ModelProto:
    """It starts from each token's row of the table, which is too large to be bound like the other weights."""
    assert backbone.text
    parameters = load_file(hub_weights(backbone).path)
    rows = torch.zeros(2, backbone.text.length, parameters.pop(backbone.text.table).shape[1])
    return _traced(_FromRows(list(parameters)), "rows", rows, parameters)


def _traced(
    module: torch.nn.Module, name: str, example: Tensor, parameters: dict[str, Tensor]
) -> onnx.ModelProto:
    program = torch.onnx.export(
        module.eval(),
        (example, list(parameters.values())),
        input_names=[name, *parameters],
        output_names=[OUTPUT],
        dynamic_shapes=({0: torch.export.Dim.DYNAMIC}, [None] * len(parameters)),
        opset_version=20,
        optimize=False,
        verbose=False,
    )
    optimizer.optimize(program.model)
    return _trimmed(program.model_proto)


def _network(backbone: Backbone) -> tuple[Forward, dict[str, Tensor]]:
    """The forward pass, and parameters that give it names and shapes. Their values are not kept."""
    if backbone.family == "transformer":
        return siglip.picture if backbone.text else dinov2.class_token, load_file(hub_weights(backbone).path)
    model = timm.create_model(backbone.repo.removeprefix("timm/")).eval()
    features = first_dense(model).forward if backbone.name == "vgg19-fc" else model.forward_features
    model.forward = lambda images: features(images).mean((2, 3))
    return partial(torch.func.functional_call, model), model.state_dict()


def _trimmed(model: onnx.ModelProto) -> onnx.ModelProto:
    """Drop the weights that nothing reads (the classifier's), and the tracer's notes."""
    graph = model.graph
    read = {name for node in graph.node for name in node.input}
    for unread in [value for value in graph.input if value.name not in read]:
        graph.input.remove(unread)
    for border in (graph.input[0], graph.output[0]):
        border.type.tensor_type.shape.dim[0].dim_param = BATCH
    del graph.value_info[:]
    forget_tracing(model)
    return model
