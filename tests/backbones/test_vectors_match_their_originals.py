import numpy as np
import onnx
import pytest
import torch

from deeptag.backbones.cache import cached_model
from deeptag.backbones.embedder import cosines
from deeptag.backbones.export.graphs import weightless_graph
from deeptag.backbones.registry import BACKBONES, USUAL_BACKBONES
from deeptag.backbones.session import open_session, session_options
from tests.backbones.originals import normalised, original_vectors, seeded_vgg19

each_backbone = pytest.mark.parametrize("name", USUAL_BACKBONES)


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


def test_resnet50_in_int8_follows_dark_faded_and_harsh_photos(embedder_in, batch_for):
    photos = batch_for("resnet50")[:2]
    batch = np.concatenate([photos // 8, photos // 8 + 200, photos // 128 * 255])
    vectors, expected = (embedder_in(precision).embed("resnet50", batch) for precision in ("auto", "float32"))
    assert cosines(vectors, expected).min() >= 0.99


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


def test_vgg19_fc_is_the_first_dense_layer_after_its_relu(batch_for):
    """The weights are fed to the committed graph, since building a model of this size takes long."""
    backbone, vgg, batch = BACKBONES["vgg19-fc"], seeded_vgg19(), batch_for("vgg19-fc")[:1]
    generator = torch.Generator().manual_seed(0)
    weight, bias = (torch.rand(shape, generator=generator).sub_(0.5) for shape in ((4096, 512 * 7 * 7), 4096))
    with torch.no_grad():
        maps = vgg.features(normalised(batch, vgg.pretrained_cfg["mean"], vgg.pretrained_cfg["std"]))
        expected = torch.relu(maps.flatten(1) @ weight.T + bias).numpy()
    weights = vgg.features.state_dict(prefix="features.")
    weights |= {"pre_logits.fc1.weight": weight.view(4096, 512, 7, 7), "pre_logits.fc1.bias": bias}
    fed = {name: tensor.numpy() for name, tensor in weights.items()}
    (vectors,) = open_session(backbone.graph_path, session_options()).run(None, fed | {"pixels": batch})
    np.testing.assert_allclose(vectors, expected, atol=1e-4 * expected.max())


def test_the_exporter_writes_the_committed_graph():
    def outline(model):
        return [node.op_type for node in model.graph.node], [value.name for value in model.graph.input]

    backbone = BACKBONES["vgg19"]
    assert outline(weightless_graph(backbone)) == outline(onnx.load(backbone.graph_path))


def test_committed_files_hold_no_weights():
    sizes = [path.stat().st_size for path in BACKBONES["vgg19"].graph_path.parent.iterdir()]
    assert max(sizes) < 1_500_000
