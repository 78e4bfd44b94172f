"""Int8 for the linear layers of a vision transformer. Attention, norms and sums stay in float32.

Each activation is scaled by its own range as it arrives, which is why a call takes one picture.
"""

import numpy as np
import onnx

from deeptag.backbones.building.calibration import Calibration
from deeptag.backbones.building.editing import CONTRIB, Array, Rewrite, attributes_of, rounded_weights

# How much of the spread between channels moves from activations to weights (as in SmoothQuant).
_SMOOTHING = 0.6
# From batch, patch row, row, patch column, column, colour. The first is the order of published weights.
_PATCHES_BY_COLOUR, _PATCHES_BY_PIXEL = [0, 1, 3, 5, 2, 4], [0, 1, 3, 2, 4, 5]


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
    integers = rounded.integers.T
    if _reorders_patches(graph, node):
        integers = integers.reshape(3, -1, len(rows)).swapaxes(0, 1).reshape(integers.shape)
    source, step, zero = _bytes_of(graph, node.input[0])
    graph.add(
        "MatMulIntegerToFloat",
        [source, integers, step, rounded.steps, zero, "", bias.astype(np.float32)],
        add_bias.output[0],
        domain=CONTRIB,
    )


def _reorders_patches(graph: Rewrite, linear: onnx.NodeProto) -> bool:
    """If this layer reads the patches, leave their colours interleaved: parting them takes 0.6 ms."""
    cutting = next(node for node in graph.source.graph.node if node.op_type == "Transpose")
    (flattening,) = graph.readers[cutting.output[0]]
    if linear.input[0] not in flattening.output or attributes_of(cutting)["perm"] != _PATCHES_BY_COLOUR:
        return False
    graph.add("Transpose", [cutting.input[0]], cutting.output[0], perm=_PATCHES_BY_PIXEL)
    return True


def _bytes_of(graph: Rewrite, name: str) -> list[str]:
    """With their step and zero. Query, key and value read the same ones."""
    outputs = [f"{part} of {name}" for part in ("bytes", "step", "zero")]
    graph.keep(onnx.helper.make_node("DynamicQuantizeLinear", [name], outputs))
    return outputs
