"""Writes a PyTorch network as one ONNX file that DeepTag can serve."""

import logging
import warnings
from pathlib import Path

import onnx
import torch

from deeptag.backbones.own.adapting import Feed, write_adapted
from deeptag.backbones.registry import Preprocessing

_RESULT = "features"


def export_module(
    module: torch.nn.Module, input_size: int, preprocessing: Preprocessing, path: Path, *, bgr: bool = False
) -> int:
    """`module` takes normalised N x 3 x S x S floats and gives N x D. The file takes our pixels. Returns D.

    The module is left on the CPU, in float32 and in evaluation mode.
    """
    # The exporter remarks on its own internals, which nobody who imports a model can act on.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.cpu().float().eval(),
            (torch.zeros(1, 3, input_size, input_size),),
            output_names=[_RESULT],
            opset_version=20,
            optimize=False,  # ONNX Runtime folds the same things when it loads the file, and faster.
            verbose=False,
        )
    model = program.model_proto
    forget_tracing(model)
    return write_adapted(model, Feed("channels first", input_size, preprocessing, bgr), _RESULT, path)


def forget_tracing(model: onnx.ModelProto) -> None:
    """The tracer's notes hold this machine's file paths."""
    graph = model.graph
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
