"""The built-in backbones, as data."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from deeptag.core.errors import InvalidInput

_GRAPHS = Path(__file__).parent / "graphs"


@dataclass(frozen=True)
class Preprocessing:
    """How the whole frame is resized, and how the graph normalises it. Part of the revision."""

    resampling: Literal["bilinear", "bicubic", "lanczos"] = "bicubic"
    mean: tuple[float, float, float] = (0.485, 0.456, 0.406)
    deviation: tuple[float, float, float] = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Backbone:
    name: str
    dimension: int
    input_size: int
    licence: str
    repo: str
    """The Hugging Face repository whose `model.safetensors` holds the weights."""
    sha256: str
    """Of that file."""
    family: Literal["convolutional", "transformer"] = "convolutional"
    preprocessing: Preprocessing = Preprocessing()

    @property
    def graph_path(self) -> Path:
        """The network without its weights, each of which is an input named as in the weights file."""
        return _GRAPHS / f"{self.name}.onnx"

    @property
    def calibration_path(self) -> Path:
        """What int8 needs to know about the activations under the weights that `sha256` names."""
        return _GRAPHS / f"{self.name}.calibration.npz"


_BUILT_IN = (
    Backbone(
        name="dinov2-small",
        dimension=384,
        input_size=224,
        licence="Apache-2.0",
        repo="facebook/dinov2-small",
        sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        family="transformer",
    ),
    Backbone(
        name="resnet50",
        dimension=2048,
        input_size=224,
        licence="BSD-3-Clause",
        repo="timm/resnet50.tv_in1k",
        sha256="5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
    ),
    Backbone(
        name="vgg19",
        dimension=512,
        input_size=224,
        licence="BSD-3-Clause",
        repo="timm/vgg19.tv_in1k",
        sha256="11aea017b543ff59233749d8f1cf544cda749378f5790d2fedab841fb86b7669",
    ),
    Backbone(
        name="densenet121",
        dimension=1024,
        input_size=224,
        licence="Apache-2.0",
        repo="timm/densenet121.tv_in1k",
        sha256="c894c6d9caa317a8ca1942986dee7a16a86c77734a4d691d2abe05389cfef358",
    ),
    Backbone(
        name="inception_v3",
        dimension=2048,
        input_size=299,
        licence="Apache-2.0",
        repo="timm/inception_v3.tv_in1k",
        sha256="9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb",
        preprocessing=Preprocessing(mean=(0.5, 0.5, 0.5), deviation=(0.5, 0.5, 0.5)),
    ),
)

BACKBONES: Mapping[str, Backbone] = {backbone.name: backbone for backbone in _BUILT_IN}
DEFAULT_BACKBONE = "dinov2-small"


def backbone_named(name: str) -> Backbone:
    if name not in BACKBONES:
        raise InvalidInput(f"There is no backbone named {name!r}. Choose from: {', '.join(BACKBONES)}.")
    return BACKBONES[name]
