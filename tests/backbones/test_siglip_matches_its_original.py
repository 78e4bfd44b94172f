import numpy as np
import pytest
import torch
from transformers import AutoTokenizer, SiglipModel

from deeptag.backbones.embedder import cosines
from deeptag.backbones.local import OnnxEmbedder
from deeptag.backbones.registry import BACKBONES, TEXT_BACKBONE
from deeptag.backbones.weights import tokenizer_path
from deeptag.core.errors import WeightsUnavailable
from tests.backbones.originals import normalised

SIGLIP = BACKBONES[TEXT_BACKBONE]


@pytest.fixture(scope="module")
def original():
    return SiglipModel.from_pretrained(SIGLIP.repo).eval().requires_grad_(False)


@pytest.fixture(scope="module")
def embedder(model_cache):
    return OnnxEmbedder(model_cache, None, "auto")


def test_int8_pictures_agree_with_transformers(embedder, original, batch_for):
    batch = batch_for(TEXT_BACKBONE)[::3]
    expected = original.vision_model(normalised(batch, [0.5] * 3, [0.5] * 3)).pooler_output.numpy()
    assert embedder.prepare(TEXT_BACKBONE).precision == "int8"
    assert cosines(embedder.embed(TEXT_BACKBONE, batch), expected).min() >= 0.99


def test_phrases_of_any_case_script_and_length_agree_with_transformers(embedder, original):
    phrases = ["A Gilded STUPA", "เจดีย์ทรงระฆัง", "a long row of arches, " * 30]
    tokens = AutoTokenizer.from_pretrained(SIGLIP.repo)(
        [phrase.lower() for phrase in phrases], padding="max_length", max_length=64, truncation=True
    )["input_ids"]
    expected = original.text_model(torch.tensor(tokens)).pooler_output.numpy()
    np.testing.assert_allclose(embedder.embed_texts(TEXT_BACKBONE, phrases), expected, atol=1e-2)
    info = embedder.prepare_text(TEXT_BACKBONE)
    assert info.revision == embedder.prepare(TEXT_BACKBONE).revision
    assert info.logit_scale == pytest.approx(float(original.logit_scale.exp()))
    assert info.logit_bias == pytest.approx(float(original.logit_bias))


def test_another_tokenizer_than_the_published_one_is_refused(tmp_path):
    (tmp_path / "siglip2-base.tokenizer.json").write_text("{}")
    with pytest.raises(WeightsUnavailable, match=f"not the recorded {SIGLIP.text.tokenizer_sha256}"):
        tokenizer_path(SIGLIP, tmp_path)
