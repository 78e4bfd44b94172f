"""Ways to train a network, as data for the one trainer in `classification/training`."""

from collections.abc import Mapping
from typing import Any

from deeptag.core.errors import InvalidInput
from deeptag.core.recipe_settings import Augmentation, ClusterRecipe, Network, Recipe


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
