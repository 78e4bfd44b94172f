"""The backbones that can be chosen, and how a museum adds its own."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, StringConstraints, model_validator

from deeptag.core.fields import Record, Request, Text

Pretraining = Literal["supervised", "self-supervised", "image-text"]
Resampling = Literal["bilinear", "bicubic", "lanczos"]

SMALLEST_INPUT, LARGEST_INPUT = 16, 1024
LONGEST_VECTOR = 32_768
FIRST_DENSE = "first-dense"

ModelName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")]


class AvailableModel(Record):
    name: str
    dimension: int
    default: bool
    pretraining: Pretraining | None = None
    """Null if whoever added it did not say."""
    embeds_text: bool = False
    input_size: int | None = None
    """The side, in pixels, of the square that each picture is resized to."""
    built_in: bool = True
    source: str | None = Field(default=None, examples=["timm/resnet50.tv_in1k"])
    """Where its weights came from."""
    collection: str | None = None
    """The collection that it was trained on here. Only keys that cover it know of the model."""


class ModelImport(Request):
    """With `timm`, the file is optional and holds weights. Without, it is an ONNX model."""

    name: ModelName = Field(examples=["places365"])
    timm: Annotated[str, StringConstraints(pattern=r"^(timm/)?[\w.-]{1,100}$")] | None = None
    """An architecture, or a pretrained model such as `resnet18.a1_in1k`."""
    output: Text | None = None
    """For ONNX, any tensor of the graph. For a timm VGG, `first-dense`."""
    input_size: int | None = Field(default=None, ge=SMALLEST_INPUT, le=LARGEST_INPUT)
    mean: tuple[float, float, float] | None = None
    """Of red, green and blue, on a scale of 0 to 1."""
    deviation: tuple[PositiveFloat, PositiveFloat, PositiveFloat] | None = None
    bgr: bool = False
    """The network takes blue first, as those converted from Caffe do."""
    pretraining: Pretraining | None = None

    @model_validator(mode="after")
    def _output_fits(self) -> Self:
        if self.timm and self.output not in (None, FIRST_DENSE):
            raise ValueError(f"output: for a timm model it is '{FIRST_DENSE}', or left out")
        return self
