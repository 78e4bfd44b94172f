"""Chooses a model's precision and writes it out."""

from pathlib import Path

import onnx

from deeptag.backbones.building.binding import float_model
from deeptag.backbones.embedder import Precision
from deeptag.backbones.registry import Backbone
from deeptag.backbones.weights import Weights


def build_model(backbone: Backbone, weights: Weights, path: Path, *, allow_int8: bool) -> Precision:
    onnx.save(float_model(backbone, weights.path), path, save_as_external_data=True, location="weights.bin")
    return "float32"
