"""The two networks for small pictures that are trained from random weights. Each comes with its width."""

from torch import nn
from torchvision.models.resnet import BasicBlock
from torchvision.ops import Conv2dNormActivation


def small_alexnet(size: int) -> tuple[nn.Module, int]:
    """AlexNet's five convolutions and three poolings, with batch in place of local response normalisation."""
    network = nn.Sequential(
        Conv2dNormActivation(3, 64, 5, stride=2),
        nn.MaxPool2d(3, 2, 1),
        Conv2dNormActivation(64, 96, 5),
        nn.MaxPool2d(3, 2, 1),
        Conv2dNormActivation(96, 192),
        Conv2dNormActivation(192, 192),
        Conv2dNormActivation(192, 128),
        nn.MaxPool2d(3, 2, 1),
        nn.Flatten(),
    )
    side = -(-size // 16)
    return network, 128 * side * side


def small_resnet(size: int) -> tuple[nn.Module, int]:
    """The 32 layers that He et al. gave CIFAR-10."""
    stages = (_stage(16, 16, 1), _stage(16, 32, 2), _stage(32, 64, 2))
    return nn.Sequential(Conv2dNormActivation(3, 16), *stages, nn.AdaptiveAvgPool2d(1), nn.Flatten()), 64


def _stage(inputs: int, width: int, stride: int) -> nn.Module:
    shortcut = Conv2dNormActivation(inputs, width, 1, stride, activation_layer=None) if stride > 1 else None
    blocks = [BasicBlock(inputs, width, stride, shortcut), *(BasicBlock(width, width) for _ in range(4))]
    # Each block starts as the identity, which a learning rate of 0.1 does not upset.
    for block in blocks:
        nn.init.zeros_(block.bn2.weight)
    return nn.Sequential(*blocks)
