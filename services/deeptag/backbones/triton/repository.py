"""Writes Triton's model repository, which a running Triton may be reading."""

import shutil
from pathlib import Path
from typing import Literal

from deeptag.backbones.cache import cached_model
from deeptag.backbones.registry import backbone_named
from deeptag.backbones.triton.config import ServedModel, config_text
from deeptag.backbones.triton.contract import served_name
from deeptag.core.settings import Settings

Target = Literal["python", "onnxruntime", "gpu"]


def write_model(repository: Path, name: str, settings: Settings, target: Target) -> None:
    for precision in ("auto", "float32"):
        cached = cached_model(backbone_named(name), settings.model_cache, settings.weights_dir, precision)
        model = ServedModel(served_name(name, precision), cached.info, "python", settings.workers)
        folder = repository / model.name
        shutil.copytree(cached.path.parent, folder / "1", dirs_exist_ok=True)
        shutil.copy(Path(__file__).with_name("python_model.py"), folder / "1/model.py")
        (folder / "config.pbtxt").write_text(config_text(model, 1))
