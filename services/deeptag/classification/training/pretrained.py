"""The ImageNet weights that recipes start from."""

from collections.abc import Mapping
from pathlib import Path

from deeptag.backbones.registry import BACKBONES, Backbone, Preprocessing
from deeptag.backbones.weights import Weights, hub_weights, local_weights_path

_CENTRED = Preprocessing(mean=(0.5, 0.5, 0.5), deviation=(0.5, 0.5, 0.5))


def _timm(tagged: str, dimension: int, sha256: str, preprocessing: Preprocessing) -> Backbone:
    name = tagged.partition(".")[0]
    return Backbone(name, dimension, 224, "Apache-2.0", f"timm/{tagged}", sha256, preprocessing=preprocessing)


_SOURCES = (
    _timm("resnetv2_50.a1h_in1k", 2048, "", _CENTRED),  # No hash is recorded, so none is checked.
    _timm(
        "resnet18.a1_in1k",
        512,
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        Preprocessing(),
    ),
    _timm(
        "mobilenetv3_large_100.ra_in1k",
        1280,
        "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
        Preprocessing(),
    ),
    _timm(
        "efficientnet_b0.ra_in1k",
        1280,
        "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
        Preprocessing(),
    ),
    _timm(
        "vit_tiny_patch16_224.augreg_in21k_ft_in1k",
        192,
        "fecf81b492bd13ee7a5297cb74d1d417aac8bf7e1b7d96aed89c4691984587ed",
        _CENTRED,
    ),
    BACKBONES["inception_v3"],
    _timm(
        "inception_resnet_v2.tf_in1k",
        1536,
        "dbea26b13a5fc8351919fed6a94222c0577ce324b2765fd081a798f837ca9d72",
        _CENTRED,
    ),
)

PRETRAINED: Mapping[str, Backbone] = {source.name: source for source in _SOURCES}


def starting_weights(source: Backbone, weights_dir: Path | None) -> Weights:
    local = local_weights_path(source, weights_dir)
    return Weights.at(local) if local else hub_weights(source)
