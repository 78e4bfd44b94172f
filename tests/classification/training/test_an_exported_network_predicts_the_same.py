from dataclasses import replace

import numpy as np
import pytest

from deeptag.backbones.preprocessing import model_input
from deeptag.backbones.session import embed_each, open_session, session_options
from deeptag.classification.training.interface import export, predict
from deeptag.imaging.previews import read_preview
from tests.classification.training.fits import fit, small_task


@pytest.mark.parametrize("name", ["alexnet-scratch", "resnet18-last"])
def test_the_backbone_and_the_last_layer_give_the_trainers_logits(examples, tmp_path, name):
    task = small_task(examples, name, centre_crop=0.8, dense="12", dropout="0.2", epochs=1)
    fit(task, tmp_path)
    exported = export(replace(task, examples=[]), tmp_path, tmp_path / "graph.onnx")

    frames = np.stack([model_input(exported, read_preview(each.path.read_bytes())) for each in examples])
    vectors = embed_each(open_session(tmp_path / "graph.onnx", session_options()), frames)
    logits = predict(task, tmp_path, examples)

    assert (exported.dimension, exported.input_size) == (12, 40)
    assert np.abs(vectors @ exported.weights.T + exported.biases - logits).max() < 0.01 * logits.std(0).min()
