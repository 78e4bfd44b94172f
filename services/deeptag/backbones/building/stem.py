"""A wide first convolution in integers, on the pixels themselves, which are bytes already."""

import numpy as np
import onnx

from deeptag.backbones.building.editing import WEIGHT_LIMIT, Array, Rewrite, attributes_of, weight_steps
from deeptag.backbones.session import INPUT

# Roughly how photos are correlated: between neighbouring pixels, and between the colours of one.
_NEIGHBOURS, _COLOURS = 0.97, 0.9
_ONE, _ZERO = np.float32(1), np.uint8(0)


def write_stem(graph: Rewrite, stem: list[onnx.NodeProto], output: str, step: Array) -> None:
    """In place of the nodes from the normalising to the max pool. `step` is that of each output channel."""
    nodes = {node.op_type: node for node in stem}
    mean, deviation = (graph.constant(nodes[name].input[1])[:3] for name in ("Sub", "Div"))
    weight, bias = map(graph.constant, nodes["Conv"].input[1:])
    window = attributes_of(nodes["Conv"])
    rows = (weight / deviation.reshape(3, 1, 1)).reshape(len(weight), -1)
    steps = weight_steps(rows, bias)
    integers = _rounded_for_photos(rows / steps[:, np.newaxis], weight.shape[-1])
    offsets = bias / steps - integers @ mean.repeat(weight[0, 0].size)
    _frame(graph, np.rint(mean).astype(np.uint8), window["pads"][0], "framed pixels")
    graph.add("Transpose", ["framed pixels"], "planes", perm=[0, 3, 1, 2])
    graph.add(
        "QLinearConv",
        [
            *("planes", _ONE, _ZERO),
            *(integers.reshape(weight.shape), steps / step, np.zeros(len(weight), np.int8)),
            *(_ONE, _ZERO, np.rint(offsets).astype(np.int32)),
        ],
        "bytes of the stem",
        strides=window["strides"],
    )
    graph.add("MaxPool", ["bytes of the stem"], output, **attributes_of(nodes["MaxPool"]))


def _frame(graph: Rewrite, colour: Array, width: int, output: str) -> None:
    """The network pads with the mean colour, and a convolution can pad only with a grey."""
    side = graph.source.graph.input[0].type.tensor_type.shape.dim[1].dim_value
    edge, top = np.tile(colour, (1, side, width, 1)), np.tile(colour, (1, width, side + 2 * width, 1))
    graph.add("Concat", [edge, INPUT, edge], "widened pixels", axis=2)
    graph.add("Concat", [top, "widened pixels", top], output, axis=1)


def _rounded_for_photos(rows: Array, side: int) -> Array:
    """Each weight's error is made up for by the weights on pixels like its own (as in GPTQ).

    Rounded one by one, an edge filter would respond to plain brightness, and drown a faded picture's detail.
    """
    along = _NEIGHBOURS ** np.abs(np.subtract.outer(np.arange(side), np.arange(side)))
    covariance = np.kron(_COLOURS + (1 - _COLOURS) * np.eye(3), np.kron(along, along))
    shares = np.linalg.cholesky(np.linalg.inv(covariance)).T
    rows = rows.astype(np.float64)
    for index, share in enumerate(shares):
        error = rows[:, index] - np.rint(rows[:, index].clip(-WEIGHT_LIMIT, WEIGHT_LIMIT))
        rows -= np.outer(error, share / share[index])
    return np.rint(rows).astype(np.int8)
