"""Int8 for the linear layers of a vision transformer. Attention, norms and sums stay in float32.

Each activation is scaled by its own range as it arrives, which is why a call takes one picture.
"""

import numpy as np
import onnx

from deeptag.backbones.building.calibration import Calibration
from deeptag.backbones.building.editing import CONTRIB, Array, Rewrite, attributes_of, rounded_weights

# How much of the spread between channels moves from activations to weights (as in SmoothQuant).
_SMOOTHING = 0.6


def tensors_to_calibrate(model: onnx.ModelProto) -> list[str]:
    return sorted({node.input[0] for node in model.graph.node if node.op_type == "MatMul"})


def quantised(model: onnx.ModelProto, calibration: Calibration) -> onnx.ModelProto:
    """A linear layer whose input has no calibration stays in float32."""
    graph = Rewrite(model)
    divisors: dict[str, Array] = {}
    for node in model.graph.node:
        output = node.output[0]
        if graph.has_written(output):
            continue
        readers = {reader.op_type for reader in graph.readers[output]}
        if node.op_type == "LayerNormalization" and readers == {"MatMul"}:
            divisors[output] = _smoothed_norm(graph, node, calibration[output].peak)
        elif node.op_type == "MatMul" and node.input[0] in calibration:
            source = node.input[0]
            _linear(graph, node, calibration[source].mean, divisors.get(source, np.ones(1, np.float32)))
        elif node.op_type == "Gelu":  # The tanh form is off by far less than a byte's step.
            graph.add("FastGelu", [node.input[0]], output, domain=CONTRIB)
        else:
            graph.keep(node)
    return graph.finished()


def _smoothed_norm(graph: Rewrite, node: onnx.NodeProto, peak: Array) -> Array:
    """A few loud channels would leave the rest only a few levels, so have the norm divide them down."""
    weights = np.hstack([graph.constant(reader.input[1]) for reader in graph.readers[node.output[0]]])
    largest_weight = np.abs(weights).max(axis=1).clip(min=1e-4)
    divisor: Array = peak.clip(min=1e-4) ** _SMOOTHING / largest_weight ** (1 - _SMOOTHING)
    gain, shift = (graph.constant(name) / divisor for name in node.input[1:])
    graph.add(node.op_type, [node.input[0], gain, shift], node.output[0], **attributes_of(node))
    return divisor


def _linear(graph: Rewrite, node: onnx.NodeProto, mean: Array, divisor: Array) -> None:
    (add_bias,) = graph.readers[node.output[0]]
    rows = graph.constant(node.input[1]).T * divisor
    rounded = rounded_weights(rows)
    bias = graph.constant(add_bias.input[1]) - rounded.drift(mean / divisor)
    graph.add(
        "DynamicQuantizeMatMul",
        [node.input[0], rounded.integers.T, rounded.steps, "", bias.astype(np.float32)],
        add_bias.output[0],
        domain=CONTRIB,
    )
