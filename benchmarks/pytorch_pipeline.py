"""The usual way to embed a folder: Pillow, a DataLoader with two workers, and the network in float32."""

import time

import torch
from PIL import Image
from torchvision import transforms

from deeptag.backbones.registry import BACKBONES
from tests.backbones.originals import original_network

BATCH_SIZES = (1, 4, 16)


class Photos(torch.utils.data.Dataset):
    def __init__(self, files, transform):
        self.files, self.transform = files, transform

    def __len__(self):
        return len(self.files)

    def __getitem__(self, place):
        return self.transform(Image.open(self.files[place]).convert("RGB"))


def best_rate(model, files, sizes=BATCH_SIZES):
    """Photos a second at the best batch size, and that size. Importing PyTorch and loading the network are free."""
    backbone = BACKBONES[model]
    network, mean, deviation = original_network(backbone)
    side = backbone.input_size
    transform = transforms.Compose(
        [transforms.Resize((side, side)), transforms.ToTensor(), transforms.Normalize(mean, deviation)]
    )
    rates = {}
    with torch.inference_mode():
        network(torch.zeros(1, 3, side, side))
        for size in sizes:
            started = time.perf_counter()
            for batch in torch.utils.data.DataLoader(
                Photos(files, transform), batch_size=size, num_workers=2
            ):
                network(batch)
            rates[size] = len(files) / (time.perf_counter() - started)
    best = max(rates, key=rates.get)
    return rates[best], best
