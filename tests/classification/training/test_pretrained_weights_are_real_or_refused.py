from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from deeptag.classification.training.interface import CHECKPOINT, advance, predict
from deeptag.classification.training.pretrained import PRETRAINED, starting_weights
from deeptag.core.errors import Conflict, WeightsUnavailable
from tests.classification.training.fits import fit, small_task


@pytest.fixture(scope="module")
def published():
    return load_file(starting_weights(PRETRAINED["resnet18"], None).path)


def test_fine_tuning_starts_from_the_published_weights_and_moves_the_first_layer(
    examples, tmp_path, published
):
    fit(small_task(examples, "resnet18", epochs=1, batch_size=24, learning_rate=1e-4), tmp_path)
    first_layer = torch.load(tmp_path / CHECKPOINT, weights_only=True)["kept_weights"]["0.conv1.weight"]

    assert 0 < (first_layer - published["conv1.weight"]).abs().max() < 1e-3


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ({"other": torch.ones(1)}, "no tensor conv1"),
        (None, "not a safetensors"),
    ],
)
def test_a_wrong_file_never_leaves_random_weights(examples, tmp_path, tensors, cause):
    path = tmp_path / "resnet18.safetensors"
    save_file(tensors, path) if tensors else path.write_text("<html>")

    with pytest.raises(
        WeightsUnavailable, match=rf"resnet18\.safetensors .*{cause}.*huggingface\.co/timm/resnet18"
    ):
        advance(replace(small_task(examples, "resnet18"), weights_dir=tmp_path), tmp_path)


def test_weights_that_cannot_be_downloaded_name_the_remedy(examples, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))

    with pytest.raises(WeightsUnavailable, match=r"resnet18\.safetensors .* DEEPTAG_WEIGHTS_DIR"):
        advance(small_task(examples, "resnet18"), tmp_path)


def test_a_head_is_not_put_on_other_frozen_weights(examples, tmp_path, published):
    task = small_task(examples[::4], "resnet18-last", epochs=1)
    fit(task, tmp_path)
    save_file(published | {"bn1.bias": torch.zeros(64)}, tmp_path / "resnet18.safetensors")

    with pytest.raises(Conflict, match="weights have changed"):
        predict(replace(task, weights_dir=tmp_path), tmp_path, examples)
