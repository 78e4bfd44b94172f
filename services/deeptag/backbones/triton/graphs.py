"""Turns a cached model, which is tuned for one picture on this ONNX Runtime, into one for Triton."""

import zlib
from pathlib import Path

import numpy as np
import onnx

from deeptag.backbones.building.editing import Array, Rewrite, attributes_of
from deeptag.backbones.session import BATCH
from deeptag.backbones.triton.contract import INPUT, TOKENIZER


def served_graph(path: Path, output: str, *, for_gpu: bool) -> onnx.ModelProto:
    model = onnx.load(path)
    if for_gpu:
        model = _plain_and_batched(model)
    for border in (model.graph.input[0], model.graph.output[0]):
        border.type.tensor_type.shape.dim[0].dim_param = BATCH
    return _for_triton(model, output)


def served_text_graph(path: Path, output: str, tokenizer: Path) -> onnx.ModelProto:
    """Its weights stay in the files beside it, so that Triton too can map the table of tokens."""
    model = onnx.load(path, load_external_data=False)
    deflated = np.frombuffer(zlib.compress(tokenizer.read_bytes(), 1), np.uint8)
    model.graph.initializer.append(onnx.numpy_helper.from_array(deflated, "deflated"))
    model.graph.node.append(onnx.helper.make_node("Identity", ["deflated"], [TOKENIZER]))
    model.graph.output.append(
        onnx.helper.make_tensor_value_info(TOKENIZER, onnx.TensorProto.UINT8, ["bytes"])
    )
    return _for_triton(model, output)


def _for_triton(model: onnx.ModelProto, output: str) -> onnx.ModelProto:
    graph = model.graph
    (last,) = (node for node in graph.node if node.output[0] == graph.output[0].name)
    last.output[0] = graph.output[0].name = output
    del graph.value_info[:]
    # The cache lists every domain of the runtime that built it, some newer than Triton's runtime accepts.
    nodes = [*graph.node, *(node for function in model.functions for node in function.node)]
    used = {"ai.onnx", *(node.domain for node in nodes)}
    opsets = [opset for opset in model.opset_import if opset.domain in used]
    return onnx.helper.make_model(
        graph, opset_imports=opsets, ir_version=model.ir_version, functions=model.functions
    )


def _plain_and_batched(model: onnx.ModelProto) -> onnx.ModelProto:
    """Standard float32 operators only, so that TensorRT takes the whole graph, for a batch of any size."""
    graph = Rewrite(model)
    constants = {tensor.name for tensor in model.graph.initializer}
    # TensorRT can do nothing with bytes but cast them.
    graph.add("Cast", [INPUT], "real pixels", to=onnx.TensorProto.FLOAT)
    for node in model.graph.node:
        node.input[0] = "real pixels" if node.input[0] == INPUT else node.input[0]
        if node.op_type == "Reshape":
            shape = _integers(0, *graph.constant(node.input[1])[1:])  # 0 keeps the size of the batch.
            graph.add("Reshape", [node.input[0], shape], node.output[0])
        elif node.op_type == "Concat" and node.input[0] in constants:
            _class_token(graph, node)
        elif node.op_type == "MultiHeadAttention":
            _attention(graph, node, width=model.graph.output[0].type.tensor_type.shape.dim[1].dim_value)
        else:
            graph.keep(node)
    return graph.finished()


def _class_token(graph: Rewrite, node: onnx.NodeProto) -> None:
    token, patches = node.input
    graph.add("Shape", [patches], "batch size", end=1)
    graph.add("Concat", ["batch size", _integers(1, 1)], "a token each", axis=0)
    graph.add("Expand", [token, "a token each"], "class tokens")
    graph.add("Concat", ["class tokens", patches], node.output[0], **attributes_of(node))


def _attention(graph: Rewrite, node: onnx.NodeProto, width: int) -> None:
    heads, result = attributes_of(node)["num_heads"], node.output[0]
    query, key, value, scaled, scores, shares, mixed, joined = (f"{result} {step}" for step in range(8))
    layouts = {query: [0, 2, 1, 3], key: [0, 2, 3, 1], value: [0, 2, 1, 3]}
    for source, (name, layout) in zip(node.input, layouts.items(), strict=True):
        graph.add("Reshape", [source, _integers(0, 0, heads, width // heads)], f"{name} by head")
        graph.add("Transpose", [f"{name} by head"], name, perm=layout)
    # Scaled before the product, which is then further from float16's limit.
    graph.add("Mul", [query, np.float32((width // heads) ** -0.5)], scaled)
    graph.add("MatMul", [scaled, key], scores)
    graph.add("Softmax", [scores], shares, axis=-1)
    graph.add("MatMul", [shares, value], mixed)
    graph.add("Transpose", [mixed], joined, perm=[0, 2, 1, 3])
    graph.add("Reshape", [joined, _integers(0, 0, width)], result)


def _integers(*values: int) -> Array:
    return np.array(values, np.int64)
