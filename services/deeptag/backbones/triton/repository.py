"""Writes Triton's model repository, which a running Triton may be reading.

A version's number is a digest of what it is made from. Its files are whole before the configuration
names it, and never change afterwards.
"""

import hashlib
import os
import shutil
from pathlib import Path
from typing import Literal

from filelock import FileLock

from deeptag.backbones.cache import CachedModel, PrecisionSetting, cached_model
from deeptag.backbones.registry import backbone_named
from deeptag.backbones.triton.config import Runner, ServedModel, config_text, version_in
from deeptag.backbones.triton.contract import output_name, served_name
from deeptag.core.errors import Unavailable
from deeptag.core.settings import Settings

Target = Literal["python", "onnxruntime", "gpu"]

_SOURCE = Path(__file__).parent
_PYTHON_MODEL = _SOURCE / "python_model.py"


def write_model(repository: Path, name: str, settings: Settings, target: Target) -> list[ServedModel]:
    """Two models a backbone, since each collection chooses its precision."""
    variants: tuple[tuple[str, PrecisionSetting], ...] = (
        (served_name(name, "auto"), settings.precision),
        (served_name(name, "float32"), "float32"),
    )
    try:
        return [_write_variant(repository, name, *variant, settings, target) for variant in variants]
    except OSError as error:
        raise Unavailable(f"{name} could not be written to {repository}: {error}.") from error


def _write_variant(
    repository: Path, name: str, served: str, precision: PrecisionSetting, settings: Settings, target: Target
) -> ServedModel:
    runner: Runner = target if target != "gpu" else "tensorrt" if precision == "auto" else "cuda"
    source = "float32" if target == "gpu" else precision
    cached = cached_model(backbone_named(name), settings.model_cache, settings.weights_dir, source)
    model = ServedModel(served, cached.info, runner, settings.workers)
    repository.mkdir(parents=True, exist_ok=True)
    with FileLock(repository / ".lock"):
        _publish(repository, model, cached)
    return model


def _publish(repository: Path, model: ServedModel, cached: CachedModel) -> None:
    version = _version(model, cached)
    folder, draft = repository / model.name, repository / ".draft"
    if not (graph := folder / str(version) / "model.onnx").exists():
        from deeptag.backbones.triton.graphs import served_graph

        built = served_graph(cached.path, output_name(model.info.revision), for_gpu=model.on_gpu)
        _replace(graph, built.SerializeToString(), draft)
    if model.runner == "python" and not (script := graph.with_suffix(".py")).exists():
        _replace(script, _PYTHON_MODEL.read_bytes(), draft)
    config = folder / "config.pbtxt"
    before, after = config.read_text() if config.exists() else "", config_text(model, version)
    if after != before:
        _replace(config, after.encode(), draft)
    if (previous := version_in(before)) != version:
        # The previous version stays, for a Triton that has not yet read the new configuration.
        for old in folder.iterdir():
            if old.name.isdigit() and int(old.name) not in (previous, version):
                shutil.rmtree(old)


def _version(model: ServedModel, cached: CachedModel) -> int:
    digest = hashlib.sha256(f"{cached.path.parent.name} {model.runner}".encode())
    for path in (_SOURCE / "contract.py", _SOURCE / "graphs.py", _PYTHON_MODEL):
        digest.update(path.read_bytes())
    return 1 + int(digest.hexdigest()[:12], 16)


def _replace(path: Path, content: bytes, draft: Path) -> None:
    """The draft is a file at the top of the repository, where Triton looks only at folders."""
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(path)
