"""Writes Triton's model repository, which a running Triton may be reading.

A version's number is a digest of what it is made from. Its files are whole before the configuration
names it, and never change afterwards.
"""

import hashlib
import io
import logging
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import IO, Literal

from filelock import FileLock

from deeptag.backbones.cache import PrecisionSetting, cached_model, cached_text
from deeptag.backbones.embedder import info_of
from deeptag.backbones.registry import Backbone, OwnModel, backbone_named
from deeptag.backbones.triton.config import Runner, ServedModel, config_text, text_config, version_in
from deeptag.backbones.triton.contract import OWN_PREFIX, output_name, own_name, served_name, text_name
from deeptag.core.errors import DeepTagError, Unavailable
from deeptag.core.settings import Settings

Target = Literal["python", "onnxruntime", "gpu"]
_Content = Callable[[], IO[bytes]]

_SOURCE = Path(__file__).parent
_PYTHON_MODEL = _SOURCE / "python_model.py"
_log = logging.getLogger(__name__)


def write_model(repository: Path, name: str, settings: Settings, target: Target) -> list[ServedModel]:
    """Two models a backbone, since each collection chooses its precision, and a third if it embeds text."""
    backbone = backbone_named(name)
    variants: tuple[tuple[str, PrecisionSetting], ...] = (
        (served_name(name, "auto"), settings.precision),
        (served_name(name, "float32"), "float32"),
    )
    with _writing(name, repository):
        if backbone.text:
            _write_text(repository, backbone, settings, "python" if target == "python" else "onnxruntime")
        return [_write_variant(repository, backbone, *variant, settings, target) for variant in variants]


def write_own_models(
    repository: Path, models: Sequence[OwnModel], settings: Settings, target: Target
) -> list[Path]:
    """Write those that are missing, and return the folders of all others. One that fails does not hold up the rest."""
    wanted = {own_name(info_of(model).revision): model for model in models}
    for served, model in wanted.items():
        try:
            with _writing(model.name, repository):
                _write_own(repository / served, model, "cuda" if target == "gpu" else target, settings)
        except DeepTagError as error:
            _log.warning("%s is not served yet: %s", model.name, error)
    return [folder for folder in repository.glob(f"{OWN_PREFIX}*") if folder.name not in wanted]


@contextmanager
def _writing(name: str, repository: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(f"{name} could not be written to {repository}: {error}.") from error


def _write_variant(
    repository: Path,
    backbone: Backbone,
    served: str,
    precision: PrecisionSetting,
    settings: Settings,
    target: Target,
) -> ServedModel:
    runner: Runner = target if target != "gpu" else "tensorrt" if precision == "auto" else "cuda"
    source = "float32" if target == "gpu" else precision
    cached = cached_model(backbone, settings.model_cache, settings.weights_dir, source)
    model = ServedModel(served, cached.info, runner, settings.workers, backbone.input_size)

    def graph() -> bytes:
        from deeptag.backbones.triton.graphs import served_graph

        return served_graph(
            cached.path, output_name(model.info.revision), for_gpu=model.on_gpu
        ).SerializeToString()

    _publish(repository / served, cached.path.parent.name, runner, partial(config_text, model), graph)
    return model


def _write_text(repository: Path, backbone: Backbone, settings: Settings, runner: Runner) -> None:
    cached = cached_text(backbone, settings.model_cache, settings.weights_dir)

    def graph() -> bytes:
        from deeptag.backbones.triton.graphs import served_text_graph

        return served_text_graph(
            cached.path, output_name(cached.info.revision), cached.tokenizer
        ).SerializeToString()

    config, source = partial(text_config, backbone, cached.info, runner), cached.path.parent
    _publish(
        repository / text_name(backbone.name), source.name, runner, config, graph, list(source.glob("*.bin"))
    )


def _write_own(folder: Path, own: OwnModel, runner: Runner, settings: Settings) -> None:
    model = ServedModel(folder.name, info_of(own), runner, settings.workers, own.input_size, batches=False)

    def graph() -> bytes:
        from deeptag.backbones.triton.graphs import served_graph

        with own.file() as path:
            return served_graph(path, output_name(model.info.revision), for_gpu=False).SerializeToString()

    _publish(folder, own.sha256, runner, partial(config_text, model), graph)


def _publish(
    folder: Path,
    made_from: str,
    runner: Runner,
    config_of: Callable[[int], str],
    graph: Callable[[], bytes],
    weights: Sequence[Path] = (),
) -> None:
    version, repository = _version(made_from, runner), folder.parent
    files, config = folder / str(version), folder / "config.pbtxt"
    wanted: dict[Path, _Content] = {files / source.name: partial(io.FileIO, source) for source in weights}
    wanted[files / "model.onnx"] = lambda: io.BytesIO(graph())
    if runner == "python":
        wanted[files / "model.py"] = partial(io.FileIO, _PYTHON_MODEL)
    repository.mkdir(parents=True, exist_ok=True)
    with FileLock(repository / ".lock"):
        changed = {path: content for path, content in wanted.items() if not path.exists()}
        before, after = config.read_text() if config.exists() else "", config_of(version)
        if after != before:
            changed[config] = lambda: io.BytesIO(after.encode())
        _put_together(changed, repository)
        if (previous := version_in(before)) != version:
            # The previous version stays, for a Triton that has not yet read the new configuration.
            for old in folder.iterdir():
                if old.name.isdigit() and int(old.name) not in (previous, version):
                    shutil.rmtree(old)


@cache
def _version(made_from: str, runner: Runner) -> int:
    digest = hashlib.sha256(f"{made_from} {runner}".encode())
    for path in (_SOURCE / "contract.py", _SOURCE / "graphs.py", _PYTHON_MODEL):
        digest.update(path.read_bytes())
    return 1 + int(digest.hexdigest()[:12], 16)


def _put_together(contents: Mapping[Path, _Content], repository: Path) -> None:
    """All are drafted before any appears, or a polling Triton would try to load half a model.

    The drafts are files at the top of the repository, where Triton looks only at folders.
    """
    drafts = {path: repository / f".draft-{place}" for place, path in enumerate(contents)}
    for path, draft in drafts.items():
        with contents[path]() as content, draft.open("wb") as file:
            shutil.copyfileobj(content, file, 2**20)
            file.flush()
            os.fsync(file.fileno())
    for path, draft in drafts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(path)
