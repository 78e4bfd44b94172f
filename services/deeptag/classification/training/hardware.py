"""Where training runs, in what precision, and from which random numbers."""

import random
from contextlib import AbstractContextManager

import numpy as np
import torch

CUDA: bool = torch.cuda.is_available()
DEVICE = torch.device("cuda" if CUDA else "cpu")
_HALF = (
    torch.bfloat16 if not CUDA or torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
)


def mixed_precision() -> AbstractContextManager[None]:
    context: AbstractContextManager[None] = torch.autocast(DEVICE.type, _HALF, enabled=CUDA)
    return context


def gradient_scaler() -> torch.amp.GradScaler:
    """Only float16 is so narrow that small gradients vanish in it."""
    return torch.amp.GradScaler(DEVICE.type, enabled=_HALF is torch.float16)


def reseed(*place: int) -> None:
    """Make every generator that the libraries draw from depend on a place in the fit, and not on its history."""
    seed = int(np.random.SeedSequence(place).generate_state(1)[0])
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if CUDA:
        torch.cuda.manual_seed(seed)
