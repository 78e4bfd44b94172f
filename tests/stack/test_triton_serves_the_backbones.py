"""The Python backend runs in a real Triton; the other backend's graphs run in ONNX Runtime on the CPU."""

from functools import cache

import numpy as np
import onnx
import onnxruntime
import pytest
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig, ModelInstanceGroup

from deeptag.backbones.embedder import cosines
from deeptag.backbones.local import OnnxEmbedder
from deeptag.backbones.preprocessing import model_input
from deeptag.backbones.registry import BACKBONES, USUAL_BACKBONES
from deeptag.backbones.triton.embedder import TritonEmbedder
from deeptag.backbones.triton.repository import write_model
from deeptag.core.settings import load_settings
from stack.servers import Triton
from tests.backbones.originals import save_seeded_vgg19
from tests.photos import photo

each_backbone = pytest.mark.parametrize("name", USUAL_BACKBONES)


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    weights = tmp_path_factory.mktemp("weights")
    save_seeded_vgg19(weights / "vgg19.safetensors")
    return load_settings(weights_dir=weights, workers=1)


@pytest.fixture(scope="module")
def triton(tmp_path_factory, settings):
    server = Triton(tmp_path_factory.mktemp("triton"), USUAL_BACKBONES, settings.model_dump())
    server.start()
    yield server
    server.kill()


@pytest.fixture(scope="module")
def embedded(settings):
    @cache
    def model_and_vectors(name, precision):
        embedder = OnnxEmbedder(settings.model_cache, settings.weights_dir, precision)
        return embedder.prepare(name), embedder.embed(name, pictures(name))

    return model_and_vectors


def pictures(name):
    return np.stack([model_input(BACKBONES[name], np.asarray(photo(each))) for each in ("china", "flower")])


def written(folder):
    config = text_format.Parse((folder / "config.pbtxt").read_text(), ModelConfig())
    (version,) = config.version_policy.specific.versions
    return config, onnx.load(folder / str(version) / "model.onnx")


def assert_portable_and_as_configured(config, model):
    onnx.checker.check_model(model)
    # The limits of ONNX Runtime 1.20.
    assert model.ir_version <= 10
    assert all(opset.version <= {"": 21, "com.microsoft": 1}[opset.domain] for opset in model.opset_import)
    assert (config.backend, config.dynamic_batching.priority_levels) == ("onnxruntime", 2)
    for (declared,), (actual,) in ((config.input, model.graph.input), (config.output, model.graph.output)):
        shape = [axis.dim_param or axis.dim_value for axis in actual.type.tensor_type.shape.dim]
        assert (actual.name, shape) == (declared.name, ["batch", *declared.dims])
    assert model.graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.UINT8


@each_backbone
@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_vectors_match_the_embedded_ones(triton, embedded, name, precision):
    embedder, (model, expected) = TritonEmbedder(triton.address, False, precision), embedded(name, precision)
    assert embedder.prepare(name) == model
    vectors = embedder.embed(name, pictures(name))
    assert (vectors.dtype, vectors.shape) == (np.float32, expected.shape)
    assert cosines(vectors, expected).min() > 0.9999


@each_backbone
def test_the_cpu_backend_gets_the_graphs_that_ran_above(triton, settings, name, tmp_path):
    for served in write_model(tmp_path, name, settings, "onnxruntime"):
        config, model = written(tmp_path / served.name)
        assert_portable_and_as_configured(config, model)
        assert model == written(triton.repository / served.name)[1]
        assert (config.max_batch_size, config.instance_group[0].kind) == (1, ModelInstanceGroup.KIND_CPU)


@each_backbone
def test_gpu_graphs_are_plain_and_right_in_a_batch(settings, embedded, name, tmp_path):
    write_model(tmp_path, name, settings, "gpu")
    (fast, model), (exact, same) = written(tmp_path / name), written(tmp_path / f"{name}-float32")
    assert model == same
    for config in (fast, exact):
        assert_portable_and_as_configured(config, model)
        assert config.instance_group[0].kind == ModelInstanceGroup.KIND_GPU
    (tensorrt,) = fast.optimization.execution_accelerators.gpu_execution_accelerator
    assert tensorrt.parameters["precision_mode"] == "FP16"
    assert tensorrt.parameters["trt_profile_max_shapes"].startswith(f"pixels:{fast.max_batch_size}x")
    assert not exact.optimization.execution_accelerators.gpu_execution_accelerator
    assert [config.parameters["precision"].string_value for config in (fast, exact)] == ["float16", "float32"]

    assert {node.domain for node in model.graph.node} == {""}
    assert [node.op_type for node in model.graph.node if "pixels" in node.input] == ["Cast"]
    assert {tensor.data_type for tensor in model.graph.initializer} == {
        onnx.TensorProto.FLOAT,
        onnx.TensorProto.INT64,
    }
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    (vectors,) = session.run(None, {"pixels": pictures(name)})
    _, expected = embedded(name, "float32")
    np.testing.assert_allclose(vectors, expected, atol=1e-4 * np.abs(expected).max())
