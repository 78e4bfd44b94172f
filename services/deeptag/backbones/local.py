"""The embedder that runs backbones in this process, on ONNX Runtime."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from deeptag.backbones.cache import CachedModel, CachedText, PrecisionSetting, cached_model, cached_text
from deeptag.backbones.embedder import ModelInfo, TextInfo, network_for
from deeptag.backbones.registry import OwnModel, backbone_named, text_tower_of
from deeptag.core.arrays import Pixels, Vectors
from deeptag.core.errors import WeightsUnavailable

# Imported where they are used, so that a process which only prepares models never loads them.
if TYPE_CHECKING:
    from onnxruntime import InferenceSession

    from deeptag.backbones.tokens import Phrases


class OnnxEmbedder:
    def __init__(
        self, cache_dir: Path, weights_dir: Path | None, precision: PrecisionSetting, threads: int = 1
    ) -> None:
        self._cache_dir = cache_dir
        self._weights_dir = weights_dir
        self._precision: PrecisionSetting = precision
        self._threads = threads
        self._models: dict[str, CachedModel] = {}
        self._sessions: dict[str | OwnModel, InferenceSession] = {}
        self._readers: dict[str, tuple[Phrases, InferenceSession]] = {}

    def prepare(self, name: str) -> ModelInfo:
        return self._model(name).info

    def embed(self, model: str | OwnModel, batch: Pixels) -> Vectors:
        from deeptag.backbones.session import embed_each

        network_for(model, batch)
        if model not in self._sessions:
            if isinstance(model, str):
                self._sessions[model] = self._opened(self._model(model).path)
            else:
                with model.file() as path:
                    self._sessions[model] = self._opened(path)
        return embed_each(self._sessions[model], batch)

    def prepare_text(self, name: str) -> TextInfo:
        return self._text(name).info

    def embed_texts(self, name: str, texts: Sequence[str]) -> Vectors:
        from deeptag.backbones.session import TOKENS
        from deeptag.backbones.tokens import Phrases

        backbone, tower = text_tower_of(name)
        if name not in self._readers:
            text = self._text(name)
            self._readers[name] = Phrases(tower, text.tokenizer.read_bytes()), self._opened(text.path)
        phrases, session = self._readers[name]
        rows = [session.run(None, {TOKENS: phrases.tokens(text)})[0] for text in texts]
        return np.array(rows, np.float32).reshape(len(texts), backbone.dimension)

    def _opened(self, path: Path) -> "InferenceSession":
        from deeptag.backbones.session import open_session, session_options

        return open_session(path, session_options(self._threads))

    def _model(self, name: str) -> CachedModel:
        if name not in self._models:
            with self._setting_up(name):
                self._models[name] = cached_model(
                    backbone_named(name), self._cache_dir, self._weights_dir, self._precision
                )
        return self._models[name]

    def _text(self, name: str) -> CachedText:
        with self._setting_up(name):
            return cached_text(text_tower_of(name)[0], self._cache_dir, self._weights_dir)

    @contextmanager
    def _setting_up(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WeightsUnavailable(f"{name} could not be set up in {self._cache_dir}: {error}.") from error
