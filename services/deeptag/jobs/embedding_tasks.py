"""Decoding and embedding, as run inside a worker. Imports stay light, since every worker pays for them."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from deeptag.backbones.embedder import Embedder, ModelInfo, TextInfo
from deeptag.backbones.preprocessing import model_input
from deeptag.backbones.registry import Backbone, Network
from deeptag.core.arrays import Pixels, Vectors
from deeptag.core.box import Box
from deeptag.core.errors import UnreadableImage, WeightsUnavailable, explained_error
from deeptag.imaging.decoding import decode
from deeptag.imaging.previews import encode_preview
from deeptag.storage.blobs import file_digest


@dataclass(frozen=True)
class EmbedderRecipe:
    """How a worker builds its embedder: `factory(*arguments, precision)`."""

    factory: Callable[..., Embedder]
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Backbones:
    recipe: EmbedderRecipe
    precision: str
    revisions: Mapping[Network, str]
    """The revision that the caller will store each one's vectors under."""


@dataclass(frozen=True)
class EmbeddedFile:
    sha256: str
    byte_size: int
    width: int
    height: int
    media_type: str
    preview: bytes
    vectors: dict[str, Vectors]
    seconds: float


def triton_embedder(address: str, urgent: bool, precision: str) -> Embedder:
    """Imported in the worker, so that the service's own process never loads Triton's client."""
    from deeptag.backbones.triton.embedder import TritonEmbedder

    return TritonEmbedder(address, urgent, precision)


@cache
def _embedder(recipe: EmbedderRecipe, precision: str) -> Embedder:
    return recipe.factory(*recipe.arguments, precision)


def prepare(recipe: EmbedderRecipe, name: str, precision: str) -> ModelInfo:
    return _embedder(recipe, precision).prepare(name)


def embed_file(
    backbones: Backbones, path: Path, max_pixels: int, box: Box | None, unless_digest: str | None
) -> EmbeddedFile | None:
    """One decode serves every backbone and the preview. None if the file has the digest given."""
    started = time.perf_counter()
    try:
        byte_size, digest = path.stat().st_size, file_digest(path)
        if digest == unless_digest:
            return None
        picture = decode(path, max_pixels=max_pixels, box=box)
    except OSError as error:
        raise explained_error(error) or UnreadableImage(
            f"the file cannot be read: {error.strerror}"
        ) from None
    except MemoryError:
        raise UnreadableImage("there is not enough memory to decode it") from None
    vectors = _embed(backbones, picture.pixels)
    preview = encode_preview(picture.pixels)
    seconds = time.perf_counter() - started
    return EmbeddedFile(
        digest, byte_size, picture.width, picture.height, picture.media_type, preview, vectors, seconds
    )


def embed_pixels(backbones: Backbones, pictures: Sequence[Pixels]) -> Vectors:
    """With the one backbone given."""
    return np.stack([vector for pixels in pictures for vector in _embed(backbones, pixels).values()])


def prepare_text(recipe: EmbedderRecipe, name: str) -> TextInfo:
    return _embedder(recipe, "float32").prepare_text(name)


def embed_texts(recipe: EmbedderRecipe, name: str, revision: str, texts: Sequence[str]) -> Vectors:
    if prepare_text(recipe, name).revision != revision:
        raise _changed(name)
    return _embedder(recipe, "float32").embed_texts(name, texts)


def _embed(backbones: Backbones, pixels: Pixels) -> dict[str, Vectors]:
    embedder = _embedder(backbones.recipe, backbones.precision)
    vectors = {}
    for network, revision in backbones.revisions.items():
        if isinstance(network, Backbone) and embedder.prepare(network.name).revision != revision:
            raise _changed(network.name)
        model = network.name if isinstance(network, Backbone) else network
        vectors[network.name] = embedder.embed(model, model_input(network, pixels)[None])[0]
    return vectors


def _changed(name: str) -> WeightsUnavailable:
    return WeightsUnavailable(f"the weights of {name} have changed since DeepTag started; restart it")
