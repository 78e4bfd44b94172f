"""Traces a backbone into an ONNX graph whose weights are inputs."""

from collections.abc import Callable
from functools import partial

import onnx
import timm
import torch
from onnxscript import optimizer
from safetensors.torch import load_file
from torch import Tensor

from deeptag.backbones.export import dinov2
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


def weightless_graph(backbone: Backbone) -> onnx.ModelProto:
    network, parameters = _network(backbone)
    pixels = torch.zeros(2, backbone.input_size, backbone.input_size, 3, dtype=torch.uint8)
    program = torch.onnx.export(
        _FromPixels(backbone, list(parameters), network).eval(),
        (pixels, list(parameters.values())),
        input_names=[INPUT, *parameters],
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
    if not backbone.repo.startswith("timm/"):
        return dinov2.class_token, load_file(hub_weights(backbone).path)
    model = timm.create_model(backbone.repo.removeprefix("timm/")).eval()
    model.forward = lambda images: model.forward_features(images).mean((2, 3))
    return partial(torch.func.functional_call, model), model.state_dict()


def _trimmed(model: onnx.ModelProto) -> onnx.ModelProto:
    """Drop the weights that nothing reads (the classifier's), and the tracer's notes with their file paths."""
    graph = model.graph
    read = {name for node in graph.node for name in node.input}
    for unread in [value for value in graph.input if value.name not in read]:
        graph.input.remove(unread)
    for border in (graph.input[0], graph.output[0]):
        border.type.tensor_type.shape.dim[0].dim_param = BATCH
    del graph.value_info[:]
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    return model
