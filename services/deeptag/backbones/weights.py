"""Finds a backbone's weights file and its tokenizer, in the site's own folder or on the hub."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from deeptag.backbones.registry import Backbone
from deeptag.core.errors import WeightsUnavailable


@dataclass(frozen=True)
class _Part:
    noun: str
    on_hub: str
    suffix: str
    """After the backbone's name, in the site's folder."""


_WEIGHTS = _Part("weights", "model.safetensors", ".safetensors")
_TOKENIZER = _Part("tokenizer's rules", "tokenizer.json", ".tokenizer.json")


@dataclass(frozen=True)
class Weights:
    path: Path
    sha256: str

    @classmethod
    def at(cls, path: Path) -> "Weights":
        try:
            with path.open("rb") as file:
                return cls(path, hashlib.file_digest(file, "sha256").hexdigest())
        except OSError as error:
            raise WeightsUnavailable(f"{path} cannot be read: {error.strerror}.") from error


def local_weights_path(backbone: Backbone, weights_dir: Path | None) -> Path | None:
    return _local(backbone, _WEIGHTS, weights_dir)


def hub_weights(backbone: Backbone) -> Weights:
    return _checked(backbone, _WEIGHTS, _download(backbone, _WEIGHTS), backbone.sha256)


def tokenizer_path(backbone: Backbone, weights_dir: Path | None) -> Path:
    """Always the published one: no revision tells of another."""
    assert backbone.text
    path = _local(backbone, _TOKENIZER, weights_dir) or _download(backbone, _TOKENIZER)
    return _checked(backbone, _TOKENIZER, path, backbone.text.tokenizer_sha256).path


def _local(backbone: Backbone, part: _Part, weights_dir: Path | None) -> Path | None:
    if weights_dir is None:
        return None
    if not weights_dir.is_dir():
        raise WeightsUnavailable(f"The weights folder {weights_dir} does not exist.")
    name = backbone.weights_name
    candidates = (weights_dir / f"{name}{part.suffix}", weights_dir / name / part.on_hub)
    # A dangling link counts, so that it is reported instead of being replaced by the hub's weights.
    return next((path for path in candidates if path.exists() or path.is_symlink()), None)


def _checked(backbone: Backbone, part: _Part, path: Path, sha256: str) -> Weights:
    found = Weights.at(path)
    if sha256 and found.sha256 != sha256:  # A recipe's starting weights may have no recorded hash.
        raise WeightsUnavailable(
            f"The {part.noun} of {backbone.name} have SHA-256 {found.sha256}, not the recorded "
            f"{sha256}. Delete {path.resolve()} to download them again. {_offline_remedy(backbone, part)}"
        )
    return found


def _download(backbone: Backbone, part: _Part) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(backbone.repo, part.on_hub, token=False))
    except Exception as error:  # The client lets through the errors of whichever transport it used.
        raise WeightsUnavailable(
            f"The {part.noun} of {backbone.name} could not be downloaded: {cause_of(error)}. "
            f"{_offline_remedy(backbone, part)}"
        ) from error


def cause_of(error: Exception) -> str:
    """The first line of a library's error."""
    return str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".").removesuffix(": None")


def _offline_remedy(backbone: Backbone, part: _Part) -> str:
    return (
        f"To work offline, fetch https://huggingface.co/{backbone.repo}/resolve/main/{part.on_hub} elsewhere, "
        f"save it as {backbone.weights_name}{part.suffix} in a folder, and set DEEPTAG_WEIGHTS_DIR to it."
    )
