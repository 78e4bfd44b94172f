"""Chooses a model's precision and writes it out."""

import logging
from pathlib import Path

import numpy as np
import onnx

from deeptag.backbones.building import convolutional, transformer
from deeptag.backbones.building.binding import float_model
from deeptag.backbones.building.calibration import Calibration, calibrate, load_calibration, widened
from deeptag.backbones.embedder import LEAST_AGREEMENT, Precision, cosines
from deeptag.backbones.preprocessing import model_input
from deeptag.backbones.registry import Backbone
from deeptag.backbones.session import embed_each, open_session, session_options
from deeptag.backbones.weights import Weights
from deeptag.core.arrays import Pixels

_QUANTISERS = {"convolutional": convolutional, "transformer": transformer}
_log = logging.getLogger(__name__)


def build_model(backbone: Backbone, weights: Weights, path: Path, *, allow_int8: bool) -> Precision:
    exact = float_model(backbone, weights.path)
    fast = _int8_model(backbone, weights, exact) if allow_int8 else None
    # Weights in a file of their own are mapped by each worker instead of being parsed and copied.
    onnx.save(fast or exact, path, save_as_external_data=True, location="weights.bin")
    return "int8" if fast else "float32"


def calibration_on(backbone: Backbone, exact: onnx.ModelProto, pictures: list[Pixels]) -> Calibration:
    every = _QUANTISERS[backbone.family].tensors_to_calibrate(exact)
    tensors = [name for name in every if not name.startswith(backbone.too_fine_for_int8)]
    return calibrate(exact, tensors, (model_input(backbone, picture) for picture in pictures))


def _int8_model(backbone: Backbone, weights: Weights, exact: onnx.ModelProto) -> onnx.ModelProto | None:
    if weights.sha256 == backbone.sha256 and backbone.calibration_path.exists():
        return _quantised(backbone, exact, load_calibration(backbone.calibration_path))
    from deeptag.backbones.building.stock_pictures import calibration_pictures, held_out_pictures

    fast = _quantised(backbone, exact, widened(calibration_on(backbone, exact, calibration_pictures())))
    batch = np.stack([model_input(backbone, picture) for picture in held_out_pictures()])
    sessions = (open_session(model.SerializeToString(), session_options()) for model in (exact, fast))
    agreement = cosines(*(embed_each(session, batch) for session in sessions)).mean()
    if agreement >= LEAST_AGREEMENT:
        return fast
    _log.warning("%s runs in float32: in int8 its mean cosine is only %.4f.", backbone.name, agreement)
    return None


def _quantised(backbone: Backbone, exact: onnx.ModelProto, calibration: Calibration) -> onnx.ModelProto:
    model: onnx.ModelProto = _QUANTISERS[backbone.family].quantised(exact, calibration)
    return model
