from dataclasses import replace

import numpy as np
import pytest

from deeptag.backbones.embedder import revision_of
from deeptag.backbones.local import OnnxEmbedder
from deeptag.backbones.preprocessing import model_input
from deeptag.backbones.registry import BACKBONES, Preprocessing, backbone_named
from deeptag.core.errors import InvalidInput

RESNET = BACKBONES["resnet50"]


@pytest.mark.parametrize("shape", [(1, 1), (64, 64), (448, 2000), (3, 900)])
def test_any_frame_becomes_the_models_square(shape):
    pixels = model_input(BACKBONES["inception_v3"], np.full((*shape, 3), 77, np.uint8))
    np.testing.assert_array_equal(pixels, np.full((299, 299, 3), 77, np.uint8), strict=True)


def test_the_edges_of_a_wide_frame_are_kept():
    frame = np.zeros((448, 1792, 3), np.uint8)
    frame[:, :40, 0] = frame[:, -40:, 2] = 255
    pixels = model_input(RESNET, frame)
    assert (pixels[100, 0].tolist(), pixels[100, -1].tolist()) == ([255, 0, 0], [0, 0, 255])


def test_fine_stripes_turn_grey_instead_of_aliasing():
    stripes = np.zeros((448, 672, 3), np.uint8)
    stripes[:, ::2] = 255
    assert np.abs(model_input(RESNET, stripes)[:, 2:-2] - 127.5).max() < 16


@pytest.mark.parametrize("change", [{"input_size": 256}, {"preprocessing": Preprocessing("bilinear")}])
def test_other_preprocessing_is_another_revision(change):
    assert revision_of(replace(RESNET, **change), RESNET.sha256) != revision_of(RESNET, RESNET.sha256)


def test_revisions_that_collections_hold_do_not_change():
    assert revision_of(RESNET, RESNET.sha256) == "5d061a3c593d-e3bd0d"


def test_an_unknown_name_is_answered_with_the_known_ones():
    with pytest.raises(InvalidInput, match=r"'resnet'.*dinov2-small, resnet50"):
        backbone_named("resnet")


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((224, 224, 3), np.uint8), ((1, 64, 64, 3), np.uint8), ((1, 224, 224, 3), np.float32)],
)
def test_a_batch_of_another_shape_or_type_is_refused(shape, dtype, tmp_path):
    with pytest.raises(InvalidInput, match="N x 224 x 224 x 3 uint8"):
        OnnxEmbedder(tmp_path, None, "auto").embed("resnet50", np.zeros(shape, dtype))


def test_an_empty_batch_gives_no_vectors(model_cache):
    empty = np.zeros((0, 224, 224, 3), np.uint8)
    assert OnnxEmbedder(model_cache, None, "auto").embed("resnet50", empty).shape == (0, 2048)
