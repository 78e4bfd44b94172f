"""What both quantisers need in order to read one graph and write another."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
Input = str | Array | np.generic

CONTRIB = "com.microsoft"

# Without VNNI, x86 adds pairs of products in 16 bits and saturates silently. 2 * 255 * 64 still fits.
WEIGHT_LIMIT = 64
_LARGEST_BIAS = 2**30


class Rewrite:
    """A source graph to look things up in, and the nodes of the graph that will replace it."""

    def __init__(self, source: onnx.ModelProto) -> None:
        self.source = source
        self._constants = {tensor.name: tensor for tensor in source.graph.initializer}
        self._nodes: dict[str, onnx.NodeProto] = {}
        self.readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in source.graph.node:
            for name in node.input:
                self.readers[name].append(node)

    def constant(self, name: str) -> Array:
        return numpy_helper.to_array(self._constants[name])

    def sole_reader(self, name: str, op_type: str) -> onnx.NodeProto | None:
        readers = self.readers[name]
        return readers[0] if [reader.op_type for reader in readers] == [op_type] else None

    def has_written(self, name: str) -> bool:
        return name in self._nodes

    def keep(self, node: onnx.NodeProto) -> None:
        self._nodes[node.output[0]] = node

    def add(self, op_type: str, inputs: list[Input], output: str, **attributes: Any) -> None:
        """Each input is the name of a tensor, or the value of a new constant."""
        names = [item if isinstance(item, str) else self._new_constant(item) for item in inputs]
        self.keep(helper.make_node(op_type, names, [output], name=f"to {output}", **attributes))

    def finished(self) -> onnx.ModelProto:
        nodes = list(self._nodes.values())
        read = {name for node in nodes for name in node.input}
        constants = [tensor for name, tensor in self._constants.items() if name in read]
        old = self.source
        graph = helper.make_graph(nodes, old.graph.name, old.graph.input, old.graph.output, constants)
        return helper.make_model(graph, opset_imports=old.opset_import, ir_version=old.ir_version)

    def _new_constant(self, value: Array | np.generic) -> str:
        name = f"constant {len(self._constants)}"
        self._constants[name] = numpy_helper.from_array(np.asarray(value), name)
        return name


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


@dataclass(frozen=True)
class RoundedWeights:
    """A row for each output channel, as integers and the step by which to multiply them."""

    integers: Array
    steps: Array
    error: Array

    def drift(self, mean_input: Array) -> Array:
        """How far the rounding moves each output's mean. Pooling would keep that, so the bias undoes it."""
        drift: Array = (self.error * mean_input).sum(axis=1)
        return drift


def weight_steps(rows: Array, bias: Array | float) -> Array:
    """The finest that hold each row, and its bias if that is to be an integer too."""
    steps: Array = np.maximum(np.abs(rows).max(axis=1) / WEIGHT_LIMIT, np.abs(bias) / _LARGEST_BIAS)
    return steps.clip(min=1e-20).astype(np.float32)


def rounded_weights(rows: Array, bias: Array | float = 0.0) -> RoundedWeights:
    steps = weight_steps(rows, bias)
    integers = np.rint(rows / steps[:, np.newaxis]).astype(np.int8)
    return RoundedWeights(integers, steps, integers * steps[:, np.newaxis] - rows)
