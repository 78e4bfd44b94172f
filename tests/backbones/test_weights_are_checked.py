import os
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from deeptag.backbones.local import OnnxEmbedder
from deeptag.backbones.registry import BACKBONES
from deeptag.backbones.weights import hub_weights
from deeptag.core.errors import WeightsUnavailable

NAME = "densenet121"


@pytest.fixture(scope="module")
def published():
    return hub_weights(BACKBONES[NAME]).path


@pytest.fixture
def local_file(tmp_path):
    return tmp_path / f"{NAME}.safetensors"


@pytest.fixture
def prepare(tmp_path):
    return lambda precision="float32": OnnxEmbedder(tmp_path / "cache", tmp_path, precision).prepare(NAME)


def forbid_downloads(monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("asked the hub"))


@pytest.mark.parametrize("layout", [f"{NAME}.safetensors", f"{NAME}/model.safetensors"])
def test_a_local_copy_needs_no_hub_and_is_the_same_model(
    layout, published, tmp_path, prepare, model_cache, monkeypatch
):
    from_hub = OnnxEmbedder(model_cache, None, "auto").prepare(NAME)
    (tmp_path / layout).parent.mkdir(exist_ok=True)
    (tmp_path / layout).write_bytes(published.read_bytes())
    forbid_downloads(monkeypatch)
    assert prepare("auto") == from_hub


def test_replacing_local_weights_changes_the_revision(published, local_file, prepare):
    tensors = load_file(published)
    save_file(tensors, local_file)
    before = prepare()
    save_file(tensors | {"features.conv0.weight": -tensors["features.conv0.weight"]}, local_file)
    assert prepare().revision != before.revision


def test_weights_that_int8_cannot_follow_run_in_float32(published, local_file, prepare):
    tensors = load_file(published)
    # A channel that nothing reads, so loud that it leaves the others no levels.
    tensors["features.transition3.norm.bias"][0] = 1e5
    tensors["features.transition3.conv.weight"][:, 0] = 0
    save_file(tensors, local_file)
    assert prepare("auto").precision == "float32"


@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        (None, "no tensor features.conv0.weight"),
        (np.zeros((64, 3, 3, 3), np.float32), "has shape"),
        (np.full((64, 3, 7, 7), np.nan, np.float32), "finite"),
        (np.ones((64, 3, 7, 7), np.int8), "floating-point"),
    ],
)
def test_a_missing_or_unfit_tensor_is_refused(tensor, cause, published, local_file, prepare):
    tensors = load_file(published) | {"features.conv0.weight": tensor}
    save_file({name: value for name, value in tensors.items() if value is not None}, local_file)
    with pytest.raises(WeightsUnavailable, match=cause):
        prepare()


@pytest.mark.parametrize("length", [0, 100, 1_000_000])
def test_a_truncated_file_is_refused_until_it_is_mended(length, published, local_file, prepare):
    local_file.write_bytes(published.read_bytes()[:length])
    with pytest.raises(WeightsUnavailable, match=f"{local_file.name} does not hold {NAME} weights"):
        prepare()
    local_file.write_bytes(published.read_bytes())
    assert prepare().revision.startswith(BACKBONES[NAME].sha256[:12])


def test_a_dangling_link_is_not_replaced_by_the_hubs_weights(local_file, tmp_path, prepare):
    local_file.symlink_to(tmp_path / "unmounted")
    with pytest.raises(WeightsUnavailable, match="cannot be read"):
        prepare()


def test_a_mistyped_weights_folder_is_refused(tmp_path):
    with pytest.raises(WeightsUnavailable, match="does not exist"):
        OnnxEmbedder(tmp_path, tmp_path / "wieghts", "auto").prepare(NAME)


def test_a_download_with_another_hash_is_refused(published, tmp_path, prepare, monkeypatch):
    altered = bytearray(published.read_bytes())
    altered[-1] ^= 1
    (tmp_path / "download").write_bytes(altered)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: tmp_path / "download")
    with pytest.raises(WeightsUnavailable, match=f"not the recorded {BACKBONES[NAME].sha256}"):
        prepare()


def test_an_unreachable_hub_names_the_offline_remedy(tmp_path):
    script = (
        "from pathlib import Path; from deeptag.backbones.local import OnnxEmbedder;"
        "OnnxEmbedder(Path('cache'), None, 'auto').prepare('vgg19')"
    )
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    message = result.stderr.splitlines()[-1]
    assert "WeightsUnavailable: The weights of vgg19 could not be downloaded" in message
    assert "vgg19.safetensors in a folder, and set DEEPTAG_WEIGHTS_DIR" in message
    assert not list(tmp_path.rglob("*.onnx"))
