"""Ways to train a network, as data for the one trainer in `classification/training`."""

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


def _fine_tuned(network: Network, learning_rate: float, augmentation: Augmentation = "crop+jitter") -> Recipe:
    return Recipe(
        network=network,
        centre_crop=0.875,
        augmentation=augmentation,
        learning_rate=learning_rate,
        weight_decay=0.05,
        warmup_epochs=1,
        class_weights=True,
    )


def _inception(network: Network) -> Recipe:
    return Recipe(
        network=network,
        size=299,
        centre_crop=0.875,
        augmentation="crop+jitter",
        epochs=100,
        optimiser="sgd",
        learning_rate=0.01,
        weight_decay=4e-5,
        schedule="step",
        decay_factor=0.94,
        decay_epochs=2,
        final_learning_rate=1e-4,
        patience=15,
    )


def _from_scratch(network: Network, **particulars: Any) -> Recipe:
    return Recipe(
        network=network,
        size=64,
        augmentation="crop+jitter",
        batch_size=128,
        optimiser="sgd",
        learning_rate=0.1,
        schedule="step",
        warmup_epochs=1,
        patience=0,
        **particulars,
    )


def _last_layer(whole: Recipe) -> Recipe:
    """Without augmentation a picture passes through the network once, however many epochs follow."""
    rate = 0.003 if whole.optimiser == "adamw" else 0.01
    return whole.overridden({"layers": "head", "augmentation": "none", "epochs": 100, "learning_rate": rate})


_PRETRAINED = {
    "resnet18": ("ResNet-18", _fine_tuned("resnet18", 1e-3)),
    "mobilenetv3": ("MobileNetV3-Large", _fine_tuned("mobilenetv3_large_100", 5e-4)),
    "efficientnet-b0": ("EfficientNet-B0", _fine_tuned("efficientnet_b0", 1e-3, "crop+randaugment")),
    "vit-tiny": ("ViT-Tiny", _fine_tuned("vit_tiny_patch16_224", 1e-4)),
    # At the paper's rate of 0.01 it diverges.
    "inception-v3": ("InceptionV3", _inception("inception_v3").model_copy(update={"learning_rate": 0.001})),
    "inception-resnet-v2": ("Inception-ResNet-v2", _inception("inception_resnet_v2")),
}

_DESCRIBED: dict[str, tuple[str, Recipe]] = {
    "resnet50v2-dense": (
        "A frozen ResNet50V2 under two dense layers, with five augmentations, of which two are mirrored",
        Recipe(
            network="resnetv2_50",
            layers="head",
            dense=(128, 64),
            dropout=(0.4, 0.3),
            augmentation="five",
            flips=True,
            epochs=100,
            batch_size=16,
            learning_rate=2e-4,
            schedule="plateau",
            decay_factor=0.5,
            decay_epochs=3,
            validation=0.1,
        ),
    ),
    **{name: (f"Fine-tunes all layers of {title}", whole) for name, (title, whole) in _PRETRAINED.items()},
    **{
        f"{name}-last": (f"Trains only the last layer of {title}", _last_layer(whole))
        for name, (title, whole) in _PRETRAINED.items()
    },
    "alexnet-scratch": (
        "A small AlexNet from random weights, at 64 px",
        _from_scratch(
            "small_alexnet",
            dense=(384, 192),
            dropout=(0.5, 0.5),
            epochs=1200,
            weight_decay=5e-4,
            decay_epochs=350,
            weight_average=0.9999,
        ),
    ),
    "resnet-scratch": (
        "A 32-layer ResNet from random weights, at 64 px",
        _from_scratch(
            "small_resnet", epochs=600, weight_decay=2e-4, decay_epochs=237, final_learning_rate=1e-4
        ),
    ),
}

RECIPES: Mapping[str, Recipe] = {name: recipe for name, (_, recipe) in _DESCRIBED.items()}
SUMMARIES: Mapping[str, str] = {name: summary for name, (summary, _) in _DESCRIBED.items()}

DEEPCLUSTER = ClusterRecipe(
    network="small_alexnet",
    dense=(384,),
    dropout=(0.2,),
    size=64,
    augmentation="crop+jitter",
    smallest_crop=0.3,
    epochs=200,
    batch_size=64,
    optimiser="sgd",
    learning_rate=0.05,
    weight_decay=1e-5,
    schedule="constant",
    validation=0,
    patience=0,
)
"""It needs no labels, and gives a backbone instead of a classifier."""


def recipe_named(name: str, overrides: Mapping[str, Any] | None = None) -> Recipe:
    if name not in RECIPES:
        raise InvalidInput(f"There is no recipe named {name[:100]!r}. Choose from: {', '.join(RECIPES)}.")
    return RECIPES[name].overridden(overrides or {})
