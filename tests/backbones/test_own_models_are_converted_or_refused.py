import importlib.util
import json

import numpy as np
import onnx
import pytest
import timm
import torch
from onnx import TensorProto, helper
from safetensors.torch import save_file

from deeptag.backbones.export.timm_models import extractor
from deeptag.backbones.own.importing import convert
from deeptag.backbones.session import embed_each, open_session, session_options
from deeptag.core.errors import InvalidInput
from deeptag.core.models import ModelImport
from tests.backbones.originals import normalised
from tests.networks import expected_vectors, network, save_network

BATCH = np.random.default_rng(1).integers(0, 256, (2, 32, 32, 3), np.uint8)
HALVES = (0.5, 0.5, 0.5)
TINY = "test_resnet"


@pytest.fixture
def vectors_of(tmp_path):
    def converted(sent, **options):
        if isinstance(sent, onnx.ModelProto):
            sent = save_network(tmp_path / "sent.onnx", sent)
        made = convert(ModelImport(name="theirs", **options), sent, tmp_path / "made")
        vectors = embed_each(open_session(tmp_path / "made", session_options()), BATCH)
        assert (made.input_size, made.dimension) == (32, vectors.shape[1])
        return vectors

    return converted


def noted(model, **notes):
    helper.set_model_props(model, {key: json.dumps(value) for key, value in notes.items()})
    return model


def as_of_2018():
    model = network((1, 3, 32, 32), opset=8)
    model.ir_version = 3
    model.graph.input.append(helper.make_tensor_value_info("kernel", TensorProto.FLOAT, (8, 3, 1, 1)))
    return model


def with_second(border):
    model = network()
    getattr(model.graph, border).append(helper.make_tensor_value_info("map", TensorProto.FLOAT, None))
    return model


def with_step(op_type, *inputs, domain="", **attributes):
    model = network()
    model.graph.node.append(
        helper.make_node(op_type, ["out", *inputs], ["last"], domain=domain, **attributes)
    )
    model.graph.output[0].name = "last"
    return model


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        (network(), {}, expected_vectors(BATCH)),
        (as_of_2018(), {}, expected_vectors(BATCH)),
        (network(("n", 32, 32, 3)), {}, expected_vectors(BATCH)),
        (network(("n", 3, "h", "w")), {"input_size": 32}, expected_vectors(BATCH)),
        (network(), {"output": "map"}, expected_vectors(BATCH, lit=False)),
        (network(), {"mean": HALVES, "deviation": HALVES}, expected_vectors(BATCH, HALVES, HALVES)),
        (noted(network(), mean=HALVES, std=HALVES), {}, expected_vectors(BATCH, HALVES, HALVES)),
        (
            network(),
            {"mean": (0.1, 0.2, 0.3), "deviation": HALVES, "bgr": True},
            expected_vectors(BATCH[..., ::-1], (0.3, 0.2, 0.1), HALVES),
        ),
        (network(("n", 32, 32, 3), element=TensorProto.UINT8), {}, expected_vectors(BATCH, 0, 1 / 255)),
    ],
    ids=["usual", "old", "channels last", "any size", "inner", "given", "noted", "bgr", "bytes"],
)
def test_an_onnx_file_is_fed_as_it_wants_and_pooled(vectors_of, model, options, expected):
    np.testing.assert_allclose(vectors_of(model, **options), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (network(("n", 3, "h", "w")), {}, "give the input size"),
        (network(), {"input_size": 64}, "32 pixels, not 64"),
        (network(("n", 3, 32, 48)), {}, "must be square"),
        (network(("n", 3, 9000, 9000)), {}, "outside 16 to 1024"),
        (network(("n", 1, 32, 32)), {}, "float of . x 1 x 32 x 32"),
        (network((16, 3, 32, 32)), {}, "16 pictures at once"),
        (network(), {"output": "pool5"}, "no tensor named 'pool5'.*map, lit, out"),
        (network(("n", 32, 32, 3), element=TensorProto.UINT8), {"mean": HALVES}, "normalises them itself"),
        (noted(network(), mean="ImageNet"), {}, "lists of three numbers"),
        (with_second("output"), {}, "choose an output; its outputs are out, map"),
        (with_second("input"), {}, "2 inputs"),
        (with_step("Log"), {}, "finite"),
        (with_step("Sub", "out"), {}, "the same for different pictures"),
        (with_step("Mystery", domain="org.example"), {}, "does not run"),
    ],
)
def test_an_unfit_onnx_file_is_refused_with_the_cause(vectors_of, model, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        vectors_of(model, **options)


@pytest.mark.parametrize("place", ["weights", "attribute"])
def test_external_data_is_refused_wherever_it_is(vectors_of, tmp_path, place):
    model = network()
    if place == "attribute":
        model.graph.node.insert(
            0, helper.make_node("Constant", [], ["kernel"], value=model.graph.initializer.pop())
        )
    onnx.save(
        model, tmp_path / "split.onnx", save_as_external_data=True, size_threshold=0, convert_attribute=True
    )
    with pytest.raises(InvalidInput, match="external data"):
        vectors_of(tmp_path / "split.onnx")


@pytest.fixture(scope="module")
def trained():
    torch.manual_seed(0)
    return timm.create_model(TINY, num_classes=365, zero_init_last=False).eval()


def test_a_timm_checkpoint_gives_the_features_of_pytorch(vectors_of, trained, tmp_path):
    torch.save({"epoch": 9, "state_dict": trained.state_dict(prefix="module.")}, tmp_path / "best.pth")
    with torch.no_grad():
        images = normalised(BATCH, trained.pretrained_cfg["mean"], trained.pretrained_cfg["std"])
        expected = trained.forward_features(images).mean((2, 3))
    vectors = vectors_of(tmp_path / "best.pth", timm=TINY, input_size=32)
    np.testing.assert_allclose(vectors, expected, atol=1e-4 * float(expected.max()))
    assert b"site-packages" not in (tmp_path / "made").read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"conv1.0.weight": None}, "no tensor conv1.0.weight"),
        ({"layer4.1.conv1.weight": torch.ones(1)}, "also has layer4.1.conv1.weight"),
        ({"bn1.bias": torch.ones(1)}, "bn1.bias has shape"),
    ],
)
def test_weights_of_another_network_are_refused(trained, tmp_path, change, cause):
    tensors = {key: value for key, value in (trained.state_dict() | change).items() if value is not None}
    save_file(tensors, tmp_path / "weights")
    with pytest.raises(InvalidInput, match=cause):
        extractor(ModelImport(name="theirs", timm=TINY), tmp_path / "weights")


def test_a_pickled_model_is_never_loaded(vectors_of, trained, tmp_path):
    torch.save(trained, tmp_path / "whole.pt")
    with pytest.raises(InvalidInput, match=r"never loaded: save its state_dict"):
        vectors_of(tmp_path / "whole.pt", timm=TINY)
    with pytest.raises(InvalidInput, match="not an ONNX model"):
        vectors_of(tmp_path / "whole.pt")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"timm": "resnet19"}, "no model named 'resnet19'; it has resnet"),
        ({"timm": "resnet18.places"}, "no weights named 'resnet18.places'; it has resnet18.a1_in1k"),
        ({"timm": "resnet18", "output": "first-dense"}, "only a VGG"),
        ({}, "send an ONNX file"),
    ],
)
def test_a_wrong_name_is_answered_with_right_ones(vectors_of, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        vectors_of(None, **options)


def test_without_the_train_extra_a_timm_name_says_what_to_install(vectors_of, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InvalidInput, match=r"needs the train extra"):
        vectors_of(None, timm="resnet18")
