from contextlib import nullcontext

import numpy as np
import pytest

from deeptag.backbones.own.importing import convert
from deeptag.backbones.registry import OwnModel
from deeptag.backbones.triton import embedder as triton_embedder
from deeptag.backbones.triton.repository import write_own_models
from deeptag.core.errors import WeightsUnavailable
from deeptag.core.models import ModelImport
from deeptag.core.settings import load_settings
from deeptag.storage.blobs import file_digest
from stack.servers import Triton
from tests.networks import expected_vectors, save_network

BATCH = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), np.uint8)


def test_a_model_is_served_beside_a_broken_one_and_only_it_is_named_for_removal(tmp_path, monkeypatch):
    path = tmp_path / "made"
    made = convert(ModelImport(name="theirs"), save_network(tmp_path / "sent.onnx"), path)
    model = OwnModel("theirs", **vars(made), sha256=file_digest(path), file=lambda: nullcontext(path))
    triton, settings = Triton(tmp_path / "triton", models=()), load_settings(workers=1)
    (triton.repository / "broken/1").mkdir(parents=True)
    (triton.repository / "broken/config.pbtxt").write_text('backend: "absent"')
    with triton:
        embedder = triton_embedder.TritonEmbedder(triton.address, True, "auto")
        monkeypatch.setattr(triton_embedder, "_ARRIVAL_SECONDS", 0.1)
        with pytest.raises(WeightsUnavailable, match=r"has not loaded theirs.*--follow"):
            embedder.embed(model, BATCH)
        monkeypatch.undo()
        assert write_own_models(triton.repository, [model], settings, "python") == []
        np.testing.assert_allclose(embedder.embed(model, BATCH), expected_vectors(BATCH), atol=1e-4)
        (unwanted,) = write_own_models(triton.repository, [], settings, "python")
        assert {folder for folder in triton.repository.iterdir() if folder.is_dir()} == {
            unwanted,
            triton.repository / "broken",
        }
