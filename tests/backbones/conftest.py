import numpy as np
import pytest
from PIL import Image
from platformdirs import user_cache_path
from sklearn.datasets import load_sample_images

from deeptag.backbones.local import OnnxEmbedder
from deeptag.backbones.preprocessing import model_input
from deeptag.backbones.registry import BACKBONES
from tests.backbones.originals import save_seeded_vgg19


@pytest.fixture(scope="session")
def model_cache():
    return user_cache_path("deeptag") / "models"


@pytest.fixture(scope="session")
def seeded_weights_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    save_seeded_vgg19(folder / "vgg19.safetensors")
    return folder


@pytest.fixture
def embedder_in(model_cache, seeded_weights_dir):
    """VGG19 comes from the folder, and the other four from the hub."""
    return lambda precision: OnnxEmbedder(model_cache, seeded_weights_dir, precision)


@pytest.fixture(scope="session")
def batch_for():
    """Two photos and a 64 px copy of each. No committed calibration has seen them."""
    photos = load_sample_images().images
    photos += [np.asarray(Image.fromarray(photo).resize((64, 64))) for photo in photos]
    return lambda name: np.stack([model_input(BACKBONES[name], photo) for photo in photos])
