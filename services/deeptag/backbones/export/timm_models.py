"""A timm network, with the hub's weights or someone's own, as a feature extractor."""

import difflib
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from deeptag.backbones.registry import Preprocessing
from deeptag.backbones.weights import cause_of
from deeptag.core.errors import InvalidInput, WeightsUnavailable
from deeptag.core.models import FIRST_DENSE, ModelImport

_WRAPPERS = ("state_dict", "model_state_dict", "model")
_TORCHVISION_VGG = {
    "classifier.0.": "pre_logits.fc1.",
    "classifier.3.": "pre_logits.fc2.",
    "classifier.6.": "head.fc.",
}


def extractor(request: ModelImport, weights: Path | None) -> tuple[nn.Module, int, Preprocessing]:
    name = str(request.timm).removeprefix("timm/")
    settings = _settings(name)
    if request.output == FIRST_DENSE and not name.startswith("vgg"):
        raise InvalidInput(f"only a VGG has a '{FIRST_DENSE}' output, and {name} is none")
    size = request.input_size or settings.input_size[-1]
    options = {"img_size": size} if settings.fixed_input_size and size != settings.input_size[-1] else {}
    if weights:
        tensors = _tensors_in(weights)
        model = timm.create_model(name, num_classes=0, **options)
        load_exactly(model, name, tensors)
    else:
        model = _pretrained(name, options)
    preprocessing = Preprocessing(
        "bilinear" if settings.interpolation == "bilinear" else "bicubic",
        request.mean or settings.mean,
        request.deviation or settings.std,
    )
    return first_dense(model) if request.output == FIRST_DENSE else model, size, preprocessing


def first_dense(vgg: nn.Module) -> nn.Module:
    """After its ReLU. timm has it as a convolution, whose map has one place at 224 pixels."""
    return nn.Sequential(vgg.features, vgg.pre_logits.fc1, nn.ReLU())


def _settings(name: str) -> Any:
    if not timm.is_model(name):
        alike = ", ".join(difflib.get_close_matches(name, timm.list_models(), 5))
        raise InvalidInput(f"timm has no model named '{name}'" + (f"; it has {alike}" if alike else ""))
    try:
        return timm.get_pretrained_cfg(name)
    except RuntimeError:
        known = ", ".join(timm.list_pretrained(f"{name.partition('.')[0]}.*")[:8])
        raise InvalidInput(f"timm has no weights named '{name}'; it has {known or 'none'}") from None


def _pretrained(name: str, options: dict[str, int]) -> nn.Module:
    try:
        return timm.create_model(name, pretrained=True, num_classes=0, **options)
    except Exception as error:  # The hub's client lets through the errors of whichever transport it used.
        raise WeightsUnavailable(
            f"The weights of {name} could not be downloaded: {cause_of(error)}. Fetch them elsewhere, and send "
            "the file with the name."
        ) from error


def _tensors_in(path: Path) -> dict[str, Tensor]:
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        found = load_file(path) if is_safetensors else torch.load(path, "cpu", weights_only=True)
    except (SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError):
        raise InvalidInput(
            "it is neither safetensors nor a checkpoint of weights only. A pickled model could run code, and is "
            "never loaded: save its state_dict() instead"
        ) from None
    for key in _WRAPPERS:
        if isinstance(found, Mapping) and isinstance(found.get(key), Mapping):
            found = found[key]
    named = found.items() if isinstance(found, Mapping) else ()
    # DataParallel and torch.compile put their own names in.
    return {
        ".".join(part for part in str(key).split(".") if part not in ("module", "_orig_mod")): value
        for key, value in named
        if isinstance(value, Tensor)
    }


def load_exactly(model: nn.Module, name: str, tensors: dict[str, Tensor]) -> None:
    """All but the classifier must fit both ways: a deeper network's weights would otherwise load unnoticed."""
    slots = model.state_dict()
    if name.startswith("vgg"):
        tensors = dict(_as_timm_vgg(key, value, slots) for key, value in tensors.items())
    classifier = model.pretrained_cfg["classifier"]
    unused = (
        "AuxLogits.",
        *(f"{head}." for head in ([classifier] if isinstance(classifier, str) else classifier)),
    )
    counter = "num_batches_tracked"
    faults = [
        *(f"it has no tensor {key}" for key in slots if key not in tensors and not key.endswith(counter)),
        *(f"it also has {key}" for key in tensors if key not in slots and not key.startswith(unused)),
        *(
            f"{key} has shape {tuple(tensors[key].shape)} instead of {tuple(slot.shape)}"
            for key, slot in slots.items()
            if key in tensors and tensors[key].shape != slot.shape
        ),
    ]
    if faults:
        more = f", and {len(faults) - 1} more tensors do not fit" if len(faults) > 1 else ""
        raise InvalidInput(f"it does not hold weights for {name}: {faults[0]}{more}")
    model.load_state_dict(tensors, strict=False)


def _as_timm_vgg(key: str, tensor: Tensor, slots: Mapping[str, Tensor]) -> tuple[str, Tensor]:
    for theirs, ours in _TORCHVISION_VGG.items():
        key = key.replace(theirs, ours)
    dense = tensor.ndim == 2 and key in slots and slots[key].numel() == tensor.numel()
    return key, tensor.reshape(slots[key].shape) if dense else tensor
