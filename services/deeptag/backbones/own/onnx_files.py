"""Reads an ONNX file that someone brings, and finds out how it wants its pictures."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message
from onnx import TensorProto
from pydantic import ValidationError

from deeptag.backbones.own.adapting import Feed, Layout
from deeptag.backbones.registry import Preprocessing
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import explained
from deeptag.core.models import LARGEST_INPUT, SMALLEST_INPUT, ModelImport

_FLOATS = (TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE)
_OLDEST_OPSET = 7


def self_contained(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.node:
        raise InvalidInput(
            "it is not an ONNX model. Weights alone (safetensors or a PyTorch checkpoint) need the name of "
            "their architecture in timm"
        )
    if any(
        tensor.data_location == TensorProto.EXTERNAL or tensor.external_data for tensor in _tensors(model)
    ):
        raise InvalidInput("it keeps weights in other files (external data); save it as one file")
    if any(opset.domain in ("", "ai.onnx") and opset.version < _OLDEST_OPSET for opset in model.opset_import):
        raise InvalidInput(f"it uses an ONNX opset before {_OLDEST_OPSET}; export it again with a newer one")
    # Older exporters list every weight among the inputs, as that version of the format demanded.
    weights = {tensor.name for tensor in model.graph.initializer}
    for place in reversed(range(len(model.graph.input))):
        if model.graph.input[place].name in weights:
            del model.graph.input[place]
    model.ir_version = max(model.ir_version, 4)
    return model


def feed_of(model: onnx.ModelProto, request: ModelImport) -> Feed:
    if len(model.graph.input) != 1:
        names = ", ".join(value.name for value in model.graph.input[:5])
        raise InvalidInput(f"it has {len(model.graph.input)} inputs ({names}), and may have only the picture")
    taken = model.graph.input[0].type.tensor_type
    shape = [max(axis.dim_value, 0) or None for axis in taken.shape.dim]
    layout = _layout(taken.elem_type, shape)
    if shape[0] not in (None, 1):
        raise InvalidInput(f"it takes {shape[0]} pictures at once; export it for one, or for any number")
    if layout == "bytes" and (request.mean or request.deviation):
        raise InvalidInput("it takes uint8 pixels and normalises them itself, so give no mean or deviation")
    size = _size(shape[2:] if layout == "channels first" else shape[1:3], request.input_size)
    noted, usual = _noted(model), Preprocessing()
    mean, deviation = request.mean or noted.mean, request.deviation or noted.deviation
    preprocessing = Preprocessing(mean=mean or usual.mean, deviation=deviation or usual.deviation)
    return Feed(layout, size, preprocessing, request.bgr)


def output_of(model: onnx.ModelProto, wanted: str | None) -> str:
    outputs = [value.name for value in model.graph.output]
    if wanted is None and len(outputs) == 1:
        return outputs[0]
    computed = [name for node in model.graph.node for name in node.output if name]
    if wanted in computed:
        return str(wanted)
    fault = f"it has no tensor named '{wanted}'" if wanted else "choose an output"
    raise InvalidInput(
        f"{fault}; its outputs are {', '.join(outputs[:10])}, and its last tensors {', '.join(computed[-6:])}"
    )


def _tensors(part: Message) -> Iterator[TensorProto]:
    """Wherever they are: among the weights, or in an attribute, a branch or a function."""
    if isinstance(part, TensorProto):
        yield part
        return
    for field, value in part.ListFields():
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                yield from _tensors(inner)


def _layout(element: int, shape: list[int | None]) -> Layout:
    if len(shape) == 4 and element == TensorProto.UINT8 and shape[3] == 3:
        return "bytes"
    if len(shape) == 4 and element in _FLOATS:
        if shape[3] == 3:
            return "channels last"
        if shape[1] in (3, None):
            return "channels first"
    sides = " x ".join(str(side or "?") for side in shape)
    raise InvalidInput(
        f"its input is {TensorProto.DataType.Name(element).lower()} of {sides or 'unknown shape'}; it must be "
        "float of N x 3 x S x S or N x S x S x 3, or uint8 of N x S x S x 3"
    )


def _size(sides: list[int | None], given: int | None) -> int:
    fixed = {side for side in sides if side}
    if len(fixed) > 1:
        raise InvalidInput(f"it takes pictures of {sides[0]} x {sides[1]}, and they must be square")
    size = fixed.pop() if fixed else given
    if size is None:
        raise InvalidInput("it does not say what size of picture it takes; give the input size")
    if given not in (None, size):
        raise InvalidInput(f"it takes pictures of {size} pixels, not {given}")
    if not SMALLEST_INPUT <= size <= LARGEST_INPUT:
        raise InvalidInput(f"it takes pictures of {size} pixels, outside {SMALLEST_INPUT} to {LARGEST_INPUT}")
    return size


def _noted(model: onnx.ModelProto) -> ModelImport:
    """The metadata `mean` and `std`, each a JSON list."""
    notes: dict[str, Any] = {entry.key: entry.value for entry in model.metadata_props}
    try:
        mean, deviation = (json.loads(notes.get(key, "null")) for key in ("mean", "std"))
        return ModelImport(name="noted", mean=mean, deviation=deviation)
    except ValueError as error:
        cause = explained(error.errors()) if isinstance(error, ValidationError) else error
        raise InvalidInput(
            f"its metadata `mean` and `std` must be lists of three numbers ({cause})"
        ) from None
