"""The PyTorch networks that the graphs have to match, built without any of the exporter's code."""

import timm
import torch
from safetensors.torch import save_file
from transformers import Dinov2Model


def seeded_vgg19():
    """The convolutional part only; the classifier is 500 MB that nothing reads."""
    with torch.device("meta"):
        model = timm.create_model("vgg19")
    model.features.to_empty(device="cpu")
    generator = torch.Generator().manual_seed(0)
    for name, parameter in model.features.named_parameters():
        if name.endswith("weight"):
            torch.nn.init.kaiming_normal_(parameter, generator=generator)
        else:
            torch.nn.init.normal_(parameter, std=0.05, generator=generator)
    return model


def save_seeded_vgg19(path):
    save_file(seeded_vgg19().features.state_dict(prefix="features."), path)


def original_network(backbone):
    """A function from normalised images to vectors, with the mean and deviation to normalise by."""
    if backbone.name == "dinov2-small":
        model = Dinov2Model.from_pretrained(backbone.repo).eval()
        statistics = timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
        return lambda images: model(images).last_hidden_state[:, 0], *statistics
    if backbone.name == "vgg19":
        model = seeded_vgg19().eval()
    else:
        model = timm.create_model(backbone.repo.removeprefix("timm/"), pretrained=True).eval()
    statistics = model.pretrained_cfg["mean"], model.pretrained_cfg["std"]
    return lambda images: model.forward_features(images).mean((2, 3)), *statistics


def normalised(batch, mean, deviation):
    images = torch.from_numpy(batch).permute(0, 3, 1, 2) / 255
    return (images - torch.tensor(mean).view(3, 1, 1)) / torch.tensor(deviation).view(3, 1, 1)


@torch.no_grad()
def original_vectors(backbone, batch):
    network, mean, deviation = original_network(backbone)
    return network(normalised(batch, mean, deviation)).numpy()
