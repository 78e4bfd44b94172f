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
    transform = _transform(mode, profile)
    if transform is None and mode == "RGB":
        return samples
    image = _as_image(samples, mode)
    return np.array(image.convert("RGB") if transform is None else transform.apply(image))


def changes_colours(mode: Mode, profile: bytes | None) -> bool:
    """False for a profile that is absent, unusable, or sRGB under any name."""
    return _transform(mode, profile) is not None


@lru_cache(maxsize=16)
def _transform(mode: Mode, profile: bytes | None) -> ImageCms.ImageCmsTransform | None:
    if mode == "LAB":
        return _build(ImageCms.createProfile("LAB"), mode)
    if not profile:
        return None
    try:
        transform = _build(ImageCms.ImageCmsProfile(BytesIO(profile)), mode)
    except (OSError, ImageCms.PyCMSError):
        return None  # as viewers do with a profile that is damaged, or made for another kind of image
    return None if mode != "CMYK" and _is_identity(transform, mode) else transform


def _build(
    profile: ImageCms.ImageCmsProfile | ImageCms.core.CmsProfile, mode: Mode
) -> ImageCms.ImageCmsTransform:
    # Lab's lookup table would be coarse in the shadows, so its colours are computed one by one.
    flags = ImageCms.Flags.NOOPTIMIZE if mode == "LAB" else ImageCms.Flags.BLACKPOINTCOMPENSATION
    intent = ImageCms.Intent.RELATIVE_COLORIMETRIC
    return ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB", intent, flags)


def _is_identity(transform: ImageCms.ImageCmsTransform, mode: Mode) -> bool:
    probe = np.array([list(product(_PROBE_LEVELS, repeat=Image.getmodebands(mode)))], np.uint8)
    result = np.asarray(transform.apply(_as_image(probe, mode)), np.int16)
    return bool(np.abs(result - probe).max() <= 2)


def _as_image(samples: Samples, mode: Mode) -> Image.Image:
    return Image.frombytes(mode, (samples.shape[1], samples.shape[0]), samples.tobytes())
