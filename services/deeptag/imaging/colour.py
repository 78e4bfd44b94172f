"""From a file's own colour space to sRGB."""

from functools import lru_cache
from io import BytesIO
from itertools import product

import numpy as np
from PIL import Image, ImageCms

from deeptag.core.arrays import Pixels
from deeptag.imaging.source import Mode, Samples

_PROBE_LEVELS = (0, 8, 32, 64, 128, 192, 255)


def to_srgb(samples: Samples, mode: Mode, profile: bytes | None) -> Pixels:
    if mode == "L":
        return np.take(_grey_levels(profile), samples[..., 0], axis=0)
    transform = _transform(mode, profile)
    if transform is None and mode == "RGB":
        return samples
    image = _as_image(samples, mode)
    return np.array(image.convert("RGB") if transform is None else transform.apply(image))


def changes_colours(mode: Mode, profile: bytes | None) -> bool:
    """False for a profile that is absent, unusable, or sRGB under any name."""
    return _transform(mode, profile) is not None


@lru_cache(maxsize=16)
def _grey_levels(profile: bytes | None) -> Pixels:
    """The colour of each level: looking it up is much quicker than transforming every pixel."""
    ramp, transform = Image.frombytes("L", (256, 1), bytes(range(256))), _transform("L", profile)
    return np.array(ramp.convert("RGB") if transform is None else transform.apply(ramp)).reshape(256, 3)


@lru_cache(maxsize=16)
def _transform(mode: Mode, profile: bytes | None) -> ImageCms.ImageCmsTransform | None:
    if not profile:
        return None
    exactly = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            ImageCms.Flags.BLACKPOINTCOMPENSATION | exactly,
        )
    except (OSError, ImageCms.PyCMSError):
        return None  # as viewers do with a profile that is damaged, or made for another kind of image
    return None if mode != "CMYK" and _is_identity(transform, mode) else transform


def _is_identity(transform: ImageCms.ImageCmsTransform, mode: Mode) -> bool:
    probe = np.array([list(product(_PROBE_LEVELS, repeat=Image.getmodebands(mode)))], np.uint8)
    result = np.asarray(transform.apply(_as_image(probe, mode)), np.int16)
    return bool(np.abs(result - probe).max() <= 2)


def _as_image(samples: Samples, mode: Mode) -> Image.Image:
    return Image.frombytes(mode, (samples.shape[1], samples.shape[0]), samples.tobytes())
