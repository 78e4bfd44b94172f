"""Finds a backbone's weights file, in the site's own folder or on the hub."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from deeptag.backbones.registry import Backbone
from deeptag.core.errors import WeightsUnavailable

_HUB_FILENAME = "model.safetensors"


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
    if weights_dir is None:
        return None
    if not weights_dir.is_dir():
        raise WeightsUnavailable(f"The weights folder {weights_dir} does not exist.")
    candidates = (weights_dir / f"{backbone.name}.safetensors", weights_dir / backbone.name / _HUB_FILENAME)
    # A dangling link counts, so that it is reported instead of being replaced by the hub's weights.
    return next((path for path in candidates if path.exists() or path.is_symlink()), None)


def hub_weights(backbone: Backbone) -> Weights:
    weights = Weights.at(_download(backbone))
    if weights.sha256 != backbone.sha256:
        raise WeightsUnavailable(
            f"The weights of {backbone.name} have SHA-256 {weights.sha256}, not the recorded "
            f"{backbone.sha256}. Delete {weights.path.resolve()} to download them again. "
            f"{_offline_remedy(backbone)}"
        )
    return weights


def _download(backbone: Backbone) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(backbone.repo, _HUB_FILENAME, token=False))
    except Exception as error:  # The client lets through the errors of whichever transport it used.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise WeightsUnavailable(
            f"The weights of {backbone.name} could not be downloaded: {cause}. {_offline_remedy(backbone)}"
        ) from error


def _offline_remedy(backbone: Backbone) -> str:
    return (
        f"To work offline, fetch https://huggingface.co/{backbone.repo}/resolve/main/{_HUB_FILENAME} "
        f"elsewhere, save it as {backbone.name}.safetensors in a folder, and set DEEPTAG_WEIGHTS_DIR to it."
    )
