"""Finished models on disk, each built once however many processes ask for it."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from deeptag.backbones.embedder import ModelInfo, TextInfo, revision_of
from deeptag.backbones.registry import Backbone
from deeptag.backbones.weights import Weights, hub_weights, local_weights_path, tokenizer_path

PrecisionSetting = Literal["auto", "float32"]

_BUILDING_SOURCE = Path(__file__).parent / "building"
_MODEL, _INFO, _TOKENIZER = "model.onnx", "info.json", "tokenizer.json"


@dataclass(frozen=True)
class CachedModel:
    info: ModelInfo
    path: Path


@dataclass(frozen=True)
class CachedText:
    info: TextInfo
    path: Path

    @property
    def tokenizer(self) -> Path:
        return self.path.with_name(_TOKENIZER)


def cached_model(
    backbone: Backbone, cache_dir: Path, weights_dir: Path | None, precision: PrecisionSetting
) -> CachedModel:
    def build(weights: Weights, draft: Path) -> ModelInfo:
        from deeptag.backbones.building.build import build_model

        built = build_model(backbone, weights, draft / _MODEL, allow_int8=precision == "auto")
        return ModelInfo(backbone.name, revision_of(backbone, weights.sha256), built, backbone.dimension)

    folder = _built_once(backbone, precision, cache_dir, weights_dir, build)
    return CachedModel(ModelInfo(**json.loads((folder / _INFO).read_text())), folder / _MODEL)


def cached_text(backbone: Backbone, cache_dir: Path, weights_dir: Path | None) -> CachedText:
    def build(weights: Weights, draft: Path) -> TextInfo:
        from deeptag.backbones.building.text import build_text_model

        shutil.copyfile(tokenizer_path(backbone, weights_dir), draft / _TOKENIZER)
        return build_text_model(backbone, weights, draft / _MODEL)

    folder = _built_once(backbone, "text", cache_dir, weights_dir, build)
    return CachedText(TextInfo(**json.loads((folder / _INFO).read_text())), folder / _MODEL)


def _key(backbone: Backbone, weights_sha256: str) -> str:
    """Covers all that a model is made from, the code that builds it included, so none is ever stale."""
    digest = hashlib.sha256(repr((backbone, weights_sha256)).encode())
    committed = (backbone.graph_path, backbone.text_graph_path, backbone.calibration_path)
    for path in (*committed, *sorted(_BUILDING_SOURCE.glob("*.py"))):
        if path.exists():
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _local_weights(path: Path, cache_dir: Path) -> Weights:
    """Hash a file once, and again only after it has changed."""
    if not path.exists():
        return Weights.at(path)
    status = path.stat()
    stamp = repr((path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    note = cache_dir / "hashes" / hashlib.sha256(stamp.encode()).hexdigest()
    if note.exists() and (sha256 := note.read_text()):
        return Weights(path, sha256)
    weights = Weights.at(path)
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(weights.sha256)
    return weights


def _built_once(
    backbone: Backbone,
    variant: str,
    cache_dir: Path,
    weights_dir: Path | None,
    build: Callable[[Weights, Path], ModelInfo | TextInfo],
) -> Path:
    local_path = local_weights_path(backbone, weights_dir)
    local = _local_weights(local_path, cache_dir) if local_path else None
    key = _key(backbone, local.sha256 if local else backbone.sha256)
    folder = cache_dir / f"{backbone.name}-{variant}-{key}"
    if (folder / _INFO).exists():
        return folder
    from filelock import FileLock

    cache_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(cache_dir / f"{backbone.name}.lock"):
        if not (folder / _INFO).exists():
            weights, draft = local or hub_weights(backbone), folder.with_suffix(".draft")
            for leftover in (draft, folder):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir()
            (draft / _INFO).write_text(json.dumps(asdict(build(weights, draft))))
            _publish(draft, folder)
    return folder


def _publish(draft: Path, folder: Path) -> None:
    """Sync before the rename: weights lost to a power cut would load as zeros, and nothing would notice."""
    for path in draft.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())
    draft.rename(folder)
