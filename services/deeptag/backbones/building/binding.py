"""Puts a weights file into a backbone's graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import GraphOptimizationLevel
from safetensors import SafetensorError, safe_open

from deeptag.backbones.registry import Backbone
from deeptag.backbones.session import open_session, session_options
from deeptag.core.arrays import Vectors
from deeptag.core.errors import WeightsUnavailable


def float_model(backbone: Backbone, weights_path: Path, graph: Path | None = None) -> onnx.ModelProto:
    """The network with every weight bound, and with batch norms and other constants folded into them."""
    model = onnx.load(graph or backbone.graph_path)
    with reading(backbone, weights_path) as file:
        _bind(model.graph, file)
    return _folded(model)


@contextmanager
def reading(backbone: Backbone, weights_path: Path) -> Iterator[Any]:
    try:
        with safe_open(weights_path, framework="np") as file:
            yield file
    except (SafetensorError, ValueError, TypeError) as error:
        raise WeightsUnavailable(
            f"{weights_path} does not hold {backbone.name} weights like those of {backbone.repo}: {error}."
        ) from error


def _bind(graph: onnx.GraphProto, file: Any) -> None:
    stored = set(file.keys())
    for slot in graph.input[1:]:
        if slot.name not in stored:
            raise ValueError(f"it has no tensor {slot.name}")
        tensor = _checked(slot, file.get_tensor(slot.name))
        graph.initializer.append(numpy_helper.from_array(tensor, slot.name))
    del graph.input[1:]


def _checked(slot: onnx.ValueInfoProto, tensor: Vectors) -> Vectors:
    shape = tuple(axis.dim_value for axis in slot.type.tensor_type.shape.dim)
    if tensor.shape != shape:
        raise ValueError(f"{slot.name} has shape {tensor.shape} instead of {shape}")
    if tensor.dtype.kind != "f" or not np.isfinite(tensor).all():
        raise ValueError(f"{slot.name} is not made of finite floating-point numbers")
    return tensor.astype(np.float32, copy=False)


def _folded(model: onnx.ModelProto) -> onnx.ModelProto:
    options = session_options()
    # Higher levels lay the weights out for this CPU, and a cache may be shared by several kinds.
    options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_BASIC
    with TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, "folded.onnx"))
        # That fusion would hide the linear layers from the quantiser; it is applied when a model is loaded.
        open_session(model.SerializeToString(), options, without=("MatMulAddFusion",))
        return onnx.load(options.optimized_model_filepath)
