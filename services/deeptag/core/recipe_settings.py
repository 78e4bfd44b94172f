"""What a recipe can set, and what each of its epochs reports."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Record, Request, explained

Network = Literal[
    "resnetv2_50",
    "resnet18",
    "mobilenetv3_large_100",
    "efficientnet_b0",
    "vit_tiny_patch16_224",
    "inception_v3",
    "inception_resnet_v2",
    "small_alexnet",
    "small_resnet",
]
Augmentation = Literal["none", "five", "crop", "crop+jitter", "crop+randaugment"]

_FROM_SCRATCH = ("small_alexnet", "small_resnet")
_SMALLEST_INCEPTION_INPUT = 75
_VIT_PATCH = 16


def _listed(value: object) -> object:
    """A command line gives `128,64`, or one number."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return [value] if isinstance(value, int | float) else value


_PerLayer = (Field(max_length=4), BeforeValidator(_listed))


class Recipe(Request):
    network: Network
    """The `small_` networks start from random weights, and the others from ImageNet's."""
    layers: Literal["head", "all"] = "all"
    """What is trained. The head is the dense layers, if any, and the last layer."""
    dense: Annotated[tuple[Annotated[int, Field(ge=2, le=4096)], ...], *_PerLayer] = ()
    """The units of each hidden layer between the network and the last layer."""
    dropout: Annotated[tuple[Annotated[float, Field(ge=0, le=0.9)], ...], *_PerLayer] = ()
    """The rate after each of the dense layers."""

    size: int = Field(default=224, ge=32, le=512)
    """The side of the square that the network sees."""
    centre_crop: float = Field(default=1, ge=0.5, le=1)
    """The share of each side that is kept outside training."""
    augmentation: Augmentation = "none"
    """`five` adds a grey, a zoomed, a recoloured, a mirrored and a grey mirrored copy of each picture."""
    smallest_crop: float = Field(default=0.7, ge=0.05, le=1)
    """The least share of the area that a random crop keeps."""
    flips: bool = False
    """Whether pictures may be mirrored, which changes what a gesture or an inscription means."""

    epochs: int = Field(default=30, ge=1, le=5000)
    batch_size: int = Field(default=32, ge=4, le=1024)
    optimiser: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = Field(default=1e-3, ge=1e-7, le=10)
    momentum: float = Field(default=0.9, ge=0, lt=1)
    weight_decay: float = Field(default=0, ge=0, le=1)
    """Never applied to biases and normalisation."""
    schedule: Literal["constant", "cosine", "step", "plateau"] = "cosine"
    warmup_epochs: float = Field(default=0, ge=0, le=100)
    decay_factor: float = Field(default=0.1, gt=0, le=1)
    decay_epochs: int = Field(default=10, ge=1, le=5000)
    """`step` decays after this many epochs, and `plateau` after this many without improvement."""
    final_learning_rate: float = Field(default=0, ge=0, le=10)
    """No schedule decays below it."""
    class_weights: bool = False
    """Weigh each class by the inverse of its frequency."""
    weight_average: float = Field(default=0, ge=0, lt=1)
    """The decay of a moving average of the weights, which is then what is validated and kept. 0 is none."""

    validation: float = Field(default=0.15, ge=0, le=0.5)
    """The share of the training part that is held out, in whole groups, to choose the epoch and the trial."""
    patience: int = Field(default=8, ge=0, le=5000)
    """Stop after this many epochs in which neither validation score improved. 0 never stops early."""
    trials: int = Field(default=1, ge=1, le=100)
    """The first trial is the recipe itself. Each further one draws its hyperparameters at random."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if len(self.dense) != len(self.dropout):
            raise ValueError("dropout needs one rate for each of the dense layers")
        if self.network in _FROM_SCRATCH and self.layers != "all":
            raise ValueError(f"{self.network} has no pretrained weights, so all its layers must be trained")
        if self.network.startswith("inception") and self.size < _SMALLEST_INCEPTION_INPUT:
            raise ValueError(f"{self.network} needs a size of at least {_SMALLEST_INCEPTION_INPUT}")
        if self.network.startswith("vit") and self.size % _VIT_PATCH:
            raise ValueError(f"{self.network} needs a size that is a multiple of {_VIT_PATCH}")
        if self.trials > 1 and not self.validation:
            raise ValueError("trials are compared on the validation part, so validation cannot be 0")
        return self

    @property
    def frame(self) -> int:
        """The side to which the whole picture is resized, before any crop."""
        return self.size + 2 * round(self.size * (1 / self.centre_crop - 1) / 2)

    def overridden(self, overrides: Mapping[str, Any]) -> Self:
        """Values may be text, as on a command line, and names may have hyphens."""
        changes = {name.replace("-", "_"): value for name, value in overrides.items()}
        if unknown := sorted(changes.keys() - type(self).model_fields.keys()):
            known = ", ".join(type(self).model_fields)
            raise InvalidInput(f"A recipe has no setting {unknown[0][:100]!r}. Choose from: {known}.")
        try:
            return self.model_validate(self.model_dump() | changes)
        except ValidationError as error:
            raise InvalidInput(f"The recipe cannot be used: {explained(error.errors())}.") from None


class ClusterRecipe(Recipe):
    """DeepCluster. Its `epochs` follow those of the rotation start, and each begins with a new K-means."""

    clusters: int = Field(default=100, ge=2, le=10_000)
    """Many more than the groups that you expect; at most one for every four pictures is used."""
    rotation_epochs: int = Field(default=20, ge=0, le=5000)
    rotation_task: Literal["same-picture", "angle"] = "same-picture"
    """Tell which picture was turned by a multiple of 10 degrees, or by how many quarter turns."""
    converged_at: float = Field(default=0.95, gt=0, le=1)
    """Stop when two clusterings in a row have this normalised mutual information."""

    @model_validator(mode="after")
    def _needs_no_labels(self) -> Self:
        if self.validation or self.patience or self.class_weights or self.schedule == "plateau":
            raise ValueError("without labels there is no validation, patience, plateau or class_weights")
        if self.weight_average or self.augmentation == "five":
            raise ValueError("DeepCluster takes neither a weight_average nor the five augmentations")
        if self.layers == "head" and not self.dense:
            raise ValueError("with only the last layer trained, the vectors would not change")
        return self


class EpochScores(Record):
    """One point of the learning curves."""

    trial: int
    """From 1, like `epoch`."""
    epoch: int
    learning_rate: float
    """Of the epoch's last batch."""
    loss: float
    accuracy: float
    """With several labels a picture, the share of pictures that have all of them right."""
    validation_loss: float | None = None
    validation_accuracy: float | None = None
    """Under `class_weights` it is weighted like the loss, so that a rare class counts in choosing the epoch."""
    cluster_agreement: float | None = None
    """DeepCluster: the normalised mutual information of this epoch's clusters and the last one's."""
