"""Test pictures, colour profiles and files, all made from nothing."""

import struct

import numpy as np
import tifffile
from PIL import Image, ImageCms

from deeptag.imaging.decoding import decode, pixel_digest

NO_LIMIT = 10**9

# Primaries as columns, in the D50 connection space.
SRGB_PRIMARIES = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])


def scene(width=96, height=64):
    """Smooth, so that lossy formats keep it, and unlike each of its own turns and mirror images."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    return np.dstack([30 + 200 * x, 20 + 220 * y, 128 + 90 * np.sin(5 * x + 3 * y)]).astype(np.uint8)


def textured(width, height):
    noise = np.random.default_rng(0).integers(-20, 15, (height, width, 3))
    return (scene(width, height) + noise).astype(np.uint8)


def deepen(pixels):
    return pixels.astype(np.uint16) * 257


def save(path, pixels, **options):
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def save_tiff(path, samples, photometric="rgb", **options):
    tifffile.imwrite(path, samples, photometric=photometric, **options)
    return path


def save_dng(path, pixels, orientation=1):
    """An RGGB sensor whose primaries are sRGB's."""
    linear = (srgb_to_linear(pixels / 255) * 65535).astype(np.uint16)
    mosaic = linear[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    from_xyz = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    tags = [
        (274, "H", 1, orientation),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Test camera"),
        (50721, "2i", 9, [part for value in from_xyz for part in (value, 10000)]),
        (50728, "2I", 3, (1, 1) * 3),
    ]
    return save_tiff(path, mosaic, "cfa", extratags=tags, metadata=None)


def pixels_of(path, box=None):
    return decode(path, max_pixels=NO_LIMIT, box=box).pixels


def digest_of(path):
    return pixel_digest(path, max_pixels=NO_LIMIT)


def assert_close(actual, expected, tolerance=0.0):
    """Same shape, and a mean difference within the tolerance."""
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(float) - expected).mean() <= tolerance


def srgb_to_linear(values):
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def rotated_profile():
    """sRGB with its primaries moved on by one: the first channel is green, then blue, then red."""
    curve = _curve(srgb_to_linear(np.linspace(0, 1, 1024)))
    return _rgb_profile(SRGB_PRIMARIES[:, [1, 2, 0]], curve)


def linear_profile():
    return _rgb_profile(SRGB_PRIMARIES, _curve([]))


def linear_grey_profile():
    return _profile(b"GRAY", {b"kTRC": _curve([])})


def _rgb_profile(primaries, curve):
    tags = {name + b"XYZ": _xyz(column) for name, column in zip((b"r", b"g", b"b"), primaries.T, strict=True)}
    return _profile(b"RGB ", tags | dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve))


def _curve(values):
    return struct.pack(f">4s4xI{len(values)}H", b"curv", len(values), *(round(v * 65535) for v in values))


def _xyz(values):
    return struct.pack(">4s4x3i", b"XYZ ", *(round(value * 65536) for value in values))


def _profile(space, tags):
    white = _xyz((0.9642, 1, 0.8249))
    tags = {b"wtpt": white, **tags}
    table, data, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, content in tags.items():
        table += struct.pack(">4sII", name, start + len(data), len(content))
        data += content
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x", start + len(data), 0x02100000, b"mntr", space, b"XYZ ", b"acsp"
    )
    return (header + white[8:]).ljust(128, b"\0") + table + data
