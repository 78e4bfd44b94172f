"""How large each channel of each activation gets, and its mean, over some pictures."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from deeptag.backbones.building.editing import Array
from deeptag.backbones.session import INPUT, open_session, session_options
from deeptag.core.arrays import Pixels


@dataclass(frozen=True)
class Channels:
    peak: Array
    """The largest magnitude seen."""
    mean: Array


Calibration = dict[str, Channels]
"""By the name of the tensor."""


def calibrate(model: onnx.ModelProto, tensors: list[str], pictures: Iterable[Pixels]) -> Calibration:
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in tensors)
    session = open_session(probed.SerializeToString(), session_options())
    seen = [list(map(_channels, session.run(tensors, {INPUT: picture[np.newaxis]}))) for picture in pictures]
    return {
        name: Channels(
            np.max([one.peak for one in each], axis=0), np.mean([one.mean for one in each], axis=0)
        )
        for name, each in zip(tensors, zip(*seen, strict=True), strict=True)
    }


def _channels(activation: Array) -> Channels:
    """Feature maps are batch, channel, row, column; sequences are batch, token, channel."""
    others = (0, 2, 3) if activation.ndim == 4 else (0, 1)
    return Channels(np.abs(activation).max(axis=others), activation.mean(axis=others))


def widened(calibration: Calibration) -> Calibration:
    """Raise quiet channels toward the loudest, as a few pictures leave many short of their real peak."""
    return {
        name: Channels(np.cbrt(channels.peak**2 * channels.peak.max()), channels.mean)
        for name, channels in calibration.items()
    }


def save_calibration(calibration: Calibration, path: Path) -> None:
    arrays = {name: np.stack([channels.peak, channels.mean]) for name, channels in calibration.items()}
    np.savez_compressed(path, allow_pickle=False, **arrays)


def load_calibration(path: Path) -> Calibration:
    with np.load(path) as arrays:
        return {name: Channels(*rows) for name, rows in arrays.items()}
