"""Small ONNX networks, as a user might bring them."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def kernel(width=8, seed=0):
    return np.random.default_rng(seed).normal(size=(width, 3, 1, 1)).astype(np.float32)


def network(shape=("n", 3, 32, 32), *, seed=0, element=TensorProto.FLOAT, opset=17):
    """A 1 x 1 convolution named `map`, and then its ReLU, which is the output."""
    last = shape[3] == 3
    nodes = [
        helper.make_node("Cast", ["image"], ["real"], to=TensorProto.FLOAT),
        helper.make_node("Transpose", ["real"], ["planes"], perm=[0, 3, 1, 2] if last else [0, 1, 2, 3]),
        helper.make_node("Conv", ["planes", "kernel"], ["map"]),
        helper.make_node("Relu", ["map"], ["lit"]),
        helper.make_node("Transpose", ["lit"], ["out"], perm=[0, 2, 3, 1] if last else [0, 1, 2, 3]),
    ]
    graph = helper.make_graph(
        nodes,
        "theirs",
        [helper.make_tensor_value_info("image", element, shape)],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(kernel(seed=seed), "kernel")],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)


def save_network(path, model=None, **options):
    onnx.save(model or network(**options), path)
    return path


def expected_vectors(batch, mean=(0.485, 0.456, 0.406), deviation=(0.229, 0.224, 0.225), *, seed=0, lit=True):
    maps = ((batch / 255 - mean) / deviation) @ kernel(seed=seed)[:, :, 0, 0].T
    return (maps.clip(min=0) if lit else maps).mean(axis=(1, 2))
