"""Gives any image network our borders: uint8 pixels in, one pooled vector out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from deeptag.backbones.building.editing import Array
from deeptag.backbones.registry import Preprocessing
from deeptag.backbones.session import BATCH, INPUT, OUTPUT, open_session, session_options
from deeptag.backbones.weights import cause_of
from deeptag.core.errors import InvalidInput, TooLarge
from deeptag.core.models import LONGEST_VECTOR

Layout = Literal["channels first", "channels last", "bytes"]
"""The first two take normalised floats."""

_THEIRS = "inner/"


@dataclass(frozen=True)
class Feed:
    """How the network wants its pictures."""

    layout: Layout
    size: int
    preprocessing: Preprocessing
    bgr: bool = False


def write_adapted(model: onnx.ModelProto, feed: Feed, output: str, path: Path) -> int:
    """`model` has one input, and is used up. Returns the length of its vectors."""
    onnx.compose.add_prefix(model, _THEIRS, rename_functions=False, inplace=True)
    output = _THEIRS + output
    _feed(model, feed)
    _keep_only(model.graph, output)
    shape = _tried(model, feed.size).shape
    dimension = _pool(model, output, shape, feed.layout)
    if not 2 <= dimension <= LONGEST_VECTOR:
        raise InvalidInput(
            f"its output has {dimension} numbers a picture, and a vector has 2 to {LONGEST_VECTOR}; choose another"
        )
    path.write_bytes(_serialised(model))
    return dimension


class _Steps:
    """Nodes in a row, each reading the one before."""

    def __init__(self, graph: onnx.GraphProto, start: str) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.last = start
        self._graph = graph
        self._start = start

    def add(self, op_type: str, *others: Array | str, **attributes: object) -> None:
        result = f"{self._start} {len(self.nodes)}"
        names = [other if isinstance(other, str) else f"{result} operand" for other in others]
        for name, other in zip(names, others, strict=True):
            if not isinstance(other, str):
                self._graph.initializer.append(numpy_helper.from_array(other, name))
        self.nodes.append(helper.make_node(op_type, [self.last, *names], [result], result, **attributes))  # type: ignore[arg-type]
        self.last = result

    def ending_in(self, name: str) -> list[onnx.NodeProto]:
        return [*self.nodes, helper.make_node("Identity", [self.last], [name], f"to {name}")]


def _feed(model: onnx.ModelProto, feed: Feed) -> None:
    graph = model.graph
    (theirs,) = graph.input
    steps = _Steps(graph, INPUT)
    if feed.layout != "bytes":
        first = feed.layout == "channels first"
        steps.add("Cast", to=TensorProto.FLOAT)
        if first:
            steps.add("Transpose", perm=[0, 3, 1, 2])
        for op_type, values in (("Sub", feed.preprocessing.mean), ("Div", feed.preprocessing.deviation)):
            steps.add(op_type, (255 * np.array(values, np.float32)).reshape((3, 1, 1) if first else 3))
        steps.add("Cast", to=theirs.type.tensor_type.elem_type)
    if feed.bgr:
        steps.add("Gather", np.array([2, 1, 0]), axis=1 if feed.layout == "channels first" else 3)
    for node in reversed(steps.ending_in(theirs.name)):
        graph.node.insert(0, node)
    theirs.CopyFrom(helper.make_tensor_value_info(INPUT, TensorProto.UINT8, [BATCH, feed.size, feed.size, 3]))
    del graph.value_info[:]


def _keep_only(graph: onnx.GraphProto, output: str) -> None:
    """Drop the layers after the output, which in a VGG hold much of the weights."""
    needed = {output}
    for place in reversed(range(len(graph.node))):
        if needed.isdisjoint(graph.node[place].output):
            del graph.node[place]
        else:
            needed |= _read_by(graph.node[place])
    for place in reversed(range(len(graph.initializer))):
        if graph.initializer[place].name not in needed:
            del graph.initializer[place]
    del graph.output[:]
    graph.output.add(name=output)


def _read_by(node: onnx.NodeProto) -> set[str]:
    bodies = [attribute.g for attribute in node.attribute if attribute.HasField("g")]
    return set(node.input).union(*(_read_by(inner) for body in bodies for inner in body.node))


def _tried(model: onnx.ModelProto, size: int) -> Array:
    pictures = np.random.default_rng(0).integers(0, 256, (2, 1, size, size, 3), np.uint8)
    serialised = _serialised(model)
    try:
        options = session_options()
        options.log_severity_level = 4
        session = open_session(serialised, options)
        first, second = (np.asarray(session.run(None, {INPUT: picture})[0]) for picture in pictures)
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise InvalidInput(f"it does not run on a picture of {size} x {size}: {cause_of(error)}") from None
    if first.dtype.kind != "f" or not (np.isfinite(first).all() and np.isfinite(second).all()):
        raise InvalidInput("its output is not made of finite floating-point numbers")
    if np.array_equal(first, second):
        raise InvalidInput("its output is the same for different pictures")
    return first


def _pool(model: onnx.ModelProto, output: str, shape: tuple[int, ...], layout: Layout) -> int:
    """A feature map is averaged over its places, and a sequence over its tokens."""
    if len(shape) not in (2, 3, 4) or shape[0] != 1:
        raise InvalidInput(f"its output for one picture has the shape {shape}, which cannot be made a vector")
    graph, steps = model.graph, _Steps(model.graph, output)
    steps.add("Cast", to=TensorProto.FLOAT)
    if _channels_come_last(shape, layout):
        steps.add("Transpose", perm=[0, len(shape) - 1, *range(1, len(shape) - 1)])
        dimension = shape[-1]
    else:
        dimension = shape[1]
    if len(shape) > 2:
        steps.add("GlobalAveragePool")
    # Sized by the input: Triton wants an open batch, though a graph may have been traced with one picture.
    border = _Steps(graph, "input's shape")
    border.nodes.append(helper.make_node("Shape", [INPUT], [border.last], border.last))
    border.add("Gather", np.array([0]))
    border.add("Concat", np.array([dimension]), axis=0)
    steps.add("Reshape", border.last)
    graph.node.extend([*border.nodes, *steps.ending_in(OUTPUT)])
    graph.output[0].CopyFrom(helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, [BATCH, dimension]))
    return dimension


def _channels_come_last(shape: tuple[int, ...], layout: Layout) -> bool:
    """Pictures are square, so a map's two equal sides tell where its channels are."""
    if len(shape) == 4 and (shape[1] == shape[2]) != (shape[2] == shape[3]):
        return shape[1] == shape[2]
    return len(shape) == 3 or (len(shape) == 4 and layout == "channels last")


def _serialised(model: onnx.ModelProto) -> bytes:
    from google.protobuf.message import EncodeError

    try:
        return model.SerializeToString()
    except (EncodeError, ValueError):
        raise TooLarge("the model is larger than 2 GB, which is the most that one ONNX file holds") from None
