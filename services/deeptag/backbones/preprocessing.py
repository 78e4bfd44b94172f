"""From a picture of any shape to a backbone's square input."""

import numpy as np
from PIL import Image

from deeptag.backbones.registry import Network
from deeptag.core.arrays import Pixels


def model_input(backbone: Network, pixels: Pixels) -> Pixels:
    """Resize the whole frame, antialiased. Nothing is cropped, and the graph does the normalising."""
    resampling = Image.Resampling[backbone.preprocessing.resampling.upper()]
    side = backbone.input_size
    return np.asarray(Image.fromarray(pixels).resize((side, side), resampling))
