import numpy as np
import onnx
import pytest

from deeptag.backbones.cache import cached_model
from deeptag.backbones.embedder import cosines
from deeptag.backbones.export.graphs import weightless_graph
from deeptag.backbones.registry import BACKBONES
from tests.backbones.originals import original_vectors

each_backbone = pytest.mark.parametrize("name", BACKBONES)


@each_backbone
def test_float32_gives_the_vectors_of_pytorch(name, embedder_in, batch_for):
    batch = batch_for(name)[:2]
    vectors = embedder_in("float32").embed(name, batch)
    expected = original_vectors(BACKBONES[name], batch)
    assert vectors.dtype == np.float32
    assert vectors.shape == (2, BACKBONES[name].dimension)
    np.testing.assert_allclose(vectors, expected, atol=1e-4 * np.abs(expected).max())


@each_backbone
def test_int8_is_the_default_and_agrees_with_float32(name, embedder_in, batch_for):
    default, exact = embedder_in("auto"), embedder_in("float32")
    assert (default.prepare(name).precision, exact.prepare(name).precision) == ("int8", "float32")
    assert default.prepare(name).revision == exact.prepare(name).revision
    vectors, expected = (embedder.embed(name, batch_for(name)) for embedder in (default, exact))
    assert not np.array_equal(vectors, expected)
    assert cosines(vectors, expected).mean() >= 0.99
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), np.linalg.norm(expected, axis=1), rtol=0.1)


@each_backbone
def test_int8_weights_cannot_saturate_a_cpu_without_vnni(name, model_cache, seeded_weights_dir):
    model = onnx.load(cached_model(BACKBONES[name], model_cache, seeded_weights_dir, "auto").path)
    weights = [onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer]
    largest = max(int(np.abs(array.astype(np.int16)).max()) for array in weights if array.dtype == np.int8)
    assert 2 * 255 * largest <= np.iinfo(np.int16).max


@each_backbone
def test_a_vector_does_not_depend_on_its_batch(name, embedder_in, batch_for):
    embedder, photo = embedder_in("auto"), batch_for(name)[:1]
    together = embedder.embed(name, np.concatenate([np.full_like(photo, 255), photo]))
    np.testing.assert_array_equal(together[1:], embedder.embed(name, photo))


def test_the_exporter_writes_the_committed_graph():
    def outline(model):
        return [node.op_type for node in model.graph.node], [value.name for value in model.graph.input]

    backbone = BACKBONES["vgg19"]
    assert outline(weightless_graph(backbone)) == outline(onnx.load(backbone.graph_path))


def test_committed_files_hold_no_weights():
    sizes = [path.stat().st_size for path in BACKBONES["vgg19"].graph_path.parent.iterdir()]
    assert max(sizes) < 1_500_000
