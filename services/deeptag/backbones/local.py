"""The embedder that runs backbones in this process, on ONNX Runtime."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from deeptag.backbones.cache import CachedModel, PrecisionSetting, cached_model
from deeptag.backbones.embedder import ModelInfo
from deeptag.backbones.registry import backbone_named
from deeptag.core.arrays import Pixels, Vectors
from deeptag.core.errors import InvalidInput, WeightsUnavailable

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


class OnnxEmbedder:
    def __init__(
        self, cache_dir: Path, weights_dir: Path | None, precision: PrecisionSetting, threads: int = 1
    ) -> None:
        self._cache_dir = cache_dir
        self._weights_dir = weights_dir
        self._precision: PrecisionSetting = precision
        self._threads = threads
        self._models: dict[str, CachedModel] = {}
        self._sessions: dict[str, InferenceSession] = {}

    def prepare(self, name: str) -> ModelInfo:
        return self._model(name).info

    def embed(self, name: str, batch: Pixels) -> Vectors:
        # Imported here, so that a process which only prepares models never loads ONNX Runtime.
        from deeptag.backbones.session import embed_each, open_session, session_options

        side = backbone_named(name).input_size
        if batch.dtype != np.uint8 or batch.shape[1:] != (side, side, 3):
            raise InvalidInput(
                f"{name} takes N x {side} x {side} x 3 uint8 pixels, not {batch.dtype} of shape {batch.shape}."
            )
        if name not in self._sessions:
            self._sessions[name] = open_session(self._model(name).path, session_options(self._threads))
        return embed_each(self._sessions[name], batch)

    def _model(self, name: str) -> CachedModel:
        if name not in self._models:
            backbone = backbone_named(name)
            try:
                model = cached_model(backbone, self._cache_dir, self._weights_dir, self._precision)
            except OSError as error:
                raise WeightsUnavailable(
                    f"{name} could not be set up in {self._cache_dir}: {error}."
                ) from error
            self._models[name] = model
        return self._models[name]
