"""Static int8 for convolutional networks, in integers up to the last convolution.

ONNX gives an activation one scale, which is too coarse where channels differ widely in size, as they
do after a concatenation. So the graph is told that scales are 1, and each channel's true step is folded
into the weights that write it and the weights that read it. Concatenating, pooling and adding then move bytes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from deeptag.backbones.building.calibration import Calibration
from deeptag.backbones.building.editing import CONTRIB, Array, Input, Rewrite, attributes_of, rounded_weights
from deeptag.backbones.building.stem import write_stem

_ONE = np.float32(1)
# 1 would fit each channel's range to its own peak, and 0 would give all of them the loudest one's.
# In between, a channel that was quiet in calibration still has room to fire.
_OWN_SHARE = 0.75
# Less for sums, whose signed terms reach only half as far.
_OWN_SHARE_IN_SUMS = 0.5
# The early, narrow sums grow with contrast. They get twice the range, as drawings have more than any photo.
_WIDEST_EARLY_SUM = 512


@dataclass(frozen=True)
class _Coded:
    """A tensor of bytes. In each channel, the real value is `step * (byte - zero)`."""

    name: str
    step: Array
    zero: Array
    mean: Array


def tensors_to_calibrate(model: onnx.ModelProto) -> list[str]:
    rewrite = Rewrite(model)
    stem, rest = _split_after_stem(rewrite)
    computed = [node for node in rest if node.op_type in ("Conv", "BatchNormalization", "Add")]
    return [stem[-1].output[0], *(_result(rewrite, node) for node in computed)]


def quantised(model: onnx.ModelProto, calibration: Calibration) -> onnx.ModelProto:
    return _Quantiser(model, calibration).run()


def _split_after_stem(rewrite: Rewrite) -> tuple[list[onnx.NodeProto], list[onnx.NodeProto]]:
    nodes = list(rewrite.source.graph.node)
    end = [node.op_type for node in nodes].index("Relu") + 1
    if nodes[end].op_type == "MaxPool":
        end += 1
    return nodes[:end], nodes[end:]


def _result(rewrite: Rewrite, node: onnx.NodeProto) -> str:
    """A ReLU costs nothing, as a byte whose zero is 0 cannot go below it, so it joins the node before."""
    return str((rewrite.sole_reader(node.output[0], "Relu") or node).output[0])


def _chains_of_sums(rewrite: Rewrite) -> dict[str, list[str]]:
    """For each sum and each of its terms, all the sums that build on one another with it."""
    chains: dict[str, list[str]] = {}
    for node in rewrite.source.graph.node:
        if node.op_type == "Add":
            chain = next((chains[name] for name in node.input if name in chains), [])
            chain.append(_result(rewrite, node))
            chains |= dict.fromkeys([*node.input, chain[-1]], chain)
    return chains


def _with_room(peak: Array, own_share: float) -> Array:
    top = max(peak.max(), np.float32(1e-6))
    raised: Array = top * (peak / top).clip(min=1 / 64) ** own_share
    return raised


class _Quantiser:
    def __init__(self, model: onnx.ModelProto, calibration: Calibration) -> None:
        self._graph = Rewrite(model)
        self._calibration = calibration
        self._coded: dict[str, _Coded] = {}
        self._chains = _chains_of_sums(self._graph)

    def run(self) -> onnx.ModelProto:
        rewriters = {
            "Conv": self._convolution,
            "BatchNormalization": self._batch_norm,
            "Add": self._sum,
            "Concat": self._concatenation,
            "MaxPool": self._max_pool,
            "AveragePool": self._average_pool,
        }
        stem, rest = _split_after_stem(self._graph)
        self._stem(stem)
        for node in rest:
            if node.output[0] not in self._coded:
                rewriters.get(node.op_type, self._in_float)(node)
        return self._graph.finished()

    def _stem(self, nodes: list[onnx.NodeProto]) -> None:
        """Only the wide kind, which a pool follows, has enough arithmetic to gain from integers."""
        name = nodes[-1].output[0]
        coded = self._code_calibrated(name, signed=False)
        if nodes[-1].op_type == "MaxPool":
            write_stem(self._graph, nodes, coded.name, coded.step)
            return
        for node in nodes:
            self._graph.keep(node)
        self._graph.add("QuantizeLinear", [name, coded.step, coded.zero], coded.name, axis=1)

    def _convolution(self, node: onnx.NodeProto) -> None:
        weight, *bias = map(self._graph.constant, node.input[1:])
        self._affine(node, weight, bias[0] if bias else np.zeros(len(weight)), attributes_of(node))

    def _batch_norm(self, node: onnx.NodeProto) -> None:
        """One that follows no convolution, as in DenseNet, becomes a 1 x 1 convolution of each channel."""
        gain, shift, mean, variance = map(self._graph.constant, node.input[1:])
        weight = gain / np.sqrt(variance + attributes_of(node).get("epsilon", 1e-5))
        attributes = {"group": len(weight), "kernel_shape": [1, 1]}
        self._affine(node, weight.reshape(-1, 1, 1, 1), shift - mean * weight, attributes)

    def _affine(self, node: onnx.NodeProto, weight: Array, bias: Array, attributes: dict[str, Any]) -> None:
        source, target = self._coded[node.input[0]], self._new_bytes(node)

        def beside_weights(channels: Array) -> Array:
            groups = channels.reshape(attributes.get("group", 1), -1)
            return groups.repeat(len(weight) // len(groups), axis=0).repeat(weight[0, 0].size, axis=1)

        rows = weight.reshape(len(weight), -1) * beside_weights(source.step)
        # The graph takes one zero. Channels differ in theirs only before a batch norm, which has no padding.
        zero = source.zero[0]
        bias = bias - (rows * beside_weights(source.zero.astype(np.float32) - zero)).sum(axis=1)
        rounded = rounded_weights(rows, bias)
        bias = bias - rounded.drift(beside_weights(source.mean / source.step + source.zero - zero))
        integers, steps = rounded.integers, rounded.steps
        self._graph.add(
            "QLinearConv",
            [
                *(source.name, _ONE, zero),
                *(integers.reshape(weight.shape), steps / target.step, np.zeros(len(weight), np.int8)),
                *(_ONE, target.zero[0], np.rint(bias / steps).astype(np.int32)),
            ],
            target.name,
            **attributes,
        )

    def _sum(self, node: onnx.NodeProto) -> None:
        left, right = (self._coded[name] for name in node.input)
        total = self._new_bytes(node)
        inputs = [item for term in (left, right) for item in (term.name, _ONE, term.zero[0])]
        self._graph.add("QLinearAdd", [*inputs, _ONE, total.zero[0]], total.name, domain=CONTRIB)

    def _concatenation(self, node: onnx.NodeProto) -> None:
        parts = [self._coded[name] for name in node.input]
        columns = zip(*((part.step, part.zero, part.mean) for part in parts), strict=True)
        whole = self._code(node.output[0], *map(np.concatenate, columns))
        self._graph.add("Concat", [part.name for part in parts], whole.name, axis=1)

    def _max_pool(self, node: onnx.NodeProto) -> None:
        source = self._coded[node.input[0]]
        pooled = self._code(node.output[0], source.step, source.zero, source.mean)
        self._graph.add("MaxPool", [source.name], pooled.name, **attributes_of(node))

    def _average_pool(self, node: onnx.NodeProto) -> None:
        """As a convolution of each channel with ones, which is ten times as fast as the integer pool."""
        source, attributes = self._coded[node.input[0]], attributes_of(node)
        if not attributes.get("count_include_pad") or attributes.get("ceil_mode"):
            raise NotImplementedError(f"{node.name} does not divide by the size of its window.")
        pooled = self._code(node.output[0], source.step, source.zero, source.mean)
        ones = np.ones((len(source.step), 1, *attributes["kernel_shape"]), np.int8)
        share, zero = np.float32(1 / ones[0].size), source.zero[0]
        window = {name: attributes[name] for name in ("kernel_shape", "pads", "strides")}
        inputs: list[Input] = [source.name, _ONE, zero, ones, share, np.int8(0), _ONE, zero]
        self._graph.add("QLinearConv", inputs, pooled.name, group=len(ones), **window)

    def _in_float(self, node: onnx.NodeProto) -> None:
        for name in node.input:
            if coded := self._coded.get(name):
                self._graph.add("DequantizeLinear", [coded.name, coded.step, coded.zero], name, axis=1)
        self._graph.keep(node)

    def _new_bytes(self, node: onnx.NodeProto) -> _Coded:
        name = _result(self._graph, node)
        return self._code_calibrated(name, signed=name == node.output[0])

    def _code_calibrated(self, name: str, *, signed: bool) -> _Coded:
        zero = 128 if signed else 0
        if chain := self._chains.get(name):
            # With the same steps throughout, adding is exact, and a value is rounded once on its way along.
            peak = np.max([self._calibration[total].peak for total in chain], axis=0)
            step = _with_room(peak, _OWN_SHARE_IN_SUMS) * (2 if len(peak) <= _WIDEST_EARLY_SUM else 1) / 255
        else:
            step = _with_room(self._calibration[name].peak, _OWN_SHARE) / (255 - zero)
        return self._code(name, step, np.full(len(step), zero, np.uint8), self._calibration[name].mean)

    def _code(self, name: str, step: Array, zero: Array, mean: Array) -> _Coded:
        self._coded[name] = _Coded(f"bytes of {name}", step, zero, mean)
        return self._coded[name]
