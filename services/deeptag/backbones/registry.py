"""What DeepTag knows of a network, and the built-in ones as data."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from deeptag.core.errors import InvalidInput

# Every worker imports this module, and would spend a tenth of a second on pydantic.
if TYPE_CHECKING:
    from deeptag.core.models import Pretraining, Resampling

_GRAPHS = Path(__file__).parent / "graphs"


@dataclass(frozen=True)
class Preprocessing:
    """How the whole frame is resized, and how the graph normalises it. Part of the revision."""

    resampling: "Resampling" = "bicubic"
    mean: tuple[float, float, float] = (0.485, 0.456, 0.406)
    deviation: tuple[float, float, float] = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class TextTower:
    """The half of an image-text network that embeds a phrase. Its weights are in the backbone's file."""

    tokenizer_sha256: str
    """Of the repository's `tokenizer.json`."""
    length: int
    """In tokens. It was trained on phrases padded to this, and reads the last position."""
    table: str
    """The tensor that has a row for each token."""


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
    pretraining: "Pretraining" = "supervised"
    text: TextTower | None = None
    too_fine_for_int8: tuple[str, ...] = ()
    """How the names of those tensors begin whose readers stay in float32."""
    weights_of: str | None = None
    """The backbone whose weights file this one shares."""
    on_request: bool = False
    """Too large to be put in Triton unasked."""

    @property
    def weights_name(self) -> str:
        return self.weights_of or self.name

    @property
    def text_graph_path(self) -> Path:
        return _GRAPHS / f"{self.name}.text.onnx"

    @property
    def graph_path(self) -> Path:
        """The network without its weights, each of which is an input named as in the weights file."""
        return _GRAPHS / f"{self.name}.onnx"

    @property
    def calibration_path(self) -> Path:
        """What int8 needs to know about the activations under the weights that `sha256` names."""
        return _GRAPHS / f"{self.name}.calibration.npz"


@dataclass(frozen=True)
class OwnModel:
    """A network that was imported or trained here: one ONNX file that takes our pixels and normalises them."""

    name: str
    dimension: int
    input_size: int
    preprocessing: Preprocessing
    sha256: str
    """Of that file."""
    file: Callable[[], AbstractContextManager[Path]] = field(compare=False, repr=False)


Network = Backbone | OwnModel

_VGG19 = Backbone(
    name="vgg19",
    dimension=512,
    input_size=224,
    licence="BSD-3-Clause",
    repo="timm/vgg19.tv_in1k",
    sha256="11aea017b543ff59233749d8f1cf544cda749378f5790d2fedab841fb86b7669",
)
_BUILT_IN = (
    Backbone(
        name="dinov2-small",
        dimension=384,
        input_size=224,
        licence="Apache-2.0",
        repo="facebook/dinov2-small",
        sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        family="transformer",
        pretraining="self-supervised",
    ),
    Backbone(
        name="resnet50",
        dimension=2048,
        input_size=224,
        licence="BSD-3-Clause",
        repo="timm/resnet50.tv_in1k",
        sha256="5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
    ),
    _VGG19,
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
    replace(_VGG19, name="vgg19-fc", dimension=4096, weights_of=_VGG19.name, on_request=True),
    Backbone(
        name="siglip2-base",
        dimension=768,
        input_size=224,
        licence="Apache-2.0",
        repo="google/siglip2-base-patch16-224",
        sha256="612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        family="transformer",
        preprocessing=Preprocessing("bilinear", mean=(0.5, 0.5, 0.5), deviation=(0.5, 0.5, 0.5)),
        pretraining="image-text",
        # The pixels, whose faint detail it reads, and the hidden layers, where a few units dwarf the rest.
        too_fine_for_int8=("view", "gelu"),
        text=TextTower(
            tokenizer_sha256="cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
            length=64,
            table="text_model.embeddings.token_embedding.weight",
        ),
        on_request=True,
    ),
)

BACKBONES: Mapping[str, Backbone] = {backbone.name: backbone for backbone in _BUILT_IN}
USUAL_BACKBONES = tuple(backbone.name for backbone in _BUILT_IN if not backbone.on_request)
DEFAULT_BACKBONE = "dinov2-small"
TEXT_BACKBONE = "siglip2-base"


def backbone_named(name: str) -> Backbone:
    if name not in BACKBONES:
        raise unknown_backbone(name)
    return BACKBONES[name]


def unknown_backbone(name: str) -> InvalidInput:
    return InvalidInput(
        f"There is no backbone named {name!r}. Choose from: {', '.join(BACKBONES)}, "
        "or an added one that `deeptag models list` shows."
    )


def embeds_text(name: str) -> bool:
    return name in BACKBONES and BACKBONES[name].text is not None


def text_tower_of(name: str) -> tuple[Backbone, TextTower]:
    if name not in BACKBONES or (tower := BACKBONES[name].text) is None:
        raise InvalidInput(f"'{name}' embeds pictures only, not text")
    return BACKBONES[name], tower
