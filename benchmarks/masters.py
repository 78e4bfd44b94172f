"""Time and peak memory of decoding large masters, beside a plain Pillow decode and resize.

python benchmarks/masters.py PHOTOS SCRATCH [--megapixels 50] [--only NAME]

The masters are mosaics of the JPEGs in PHOTOS. They are written to SCRATCH, and reused from there.
"""

import argparse
import math
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

MASTERS = {
    "plain.tif": {},
    "lzw.tif": {"compression": "lzw"},
    "16-bit.tif": {},
    "pyramid.tif": {"tile": True, "pyramid": True, "compression": "jpeg", "Q": 90},
    "lossless.jp2": {"tile_size": (1024, 1024)},
}


def write_master(path: Path, photos: Path, megapixels: int) -> None:
    import pyvips
    from PIL import Image

    width = round(math.sqrt(megapixels * 1e6 * 4 / 3))
    files = sorted(file for file in photos.iterdir() if file.suffix.lower() in (".jpg", ".jpeg"))[:4]
    tiles = [pyvips.Image.thumbnail(file, 2400, height=1800, crop="centre").copy_memory() for file in files]
    mosaic = pyvips.Image.arrayjoin(tiles, across=2).embed(0, 0, width, width * 3 // 4, extend="repeat")
    if path.suffix == ".jp2":
        Image.fromarray(mosaic.numpy()).save(path, **MASTERS[path.name])
    else:
        mosaic = mosaic.colourspace("rgb16") if path.name == "16-bit.tif" else mosaic
        mosaic.tiffsave(path, bigtiff=megapixels > 500, **MASTERS[path.name])


def with_deeptag(path: Path) -> None:
    from deeptag.imaging.decoding import decode

    decode(path, max_pixels=10**10)


def with_pillow(path: Path) -> None:
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None
    with Image.open(path) as image:
        image.convert("RGB").resize((597, 448), Image.Resampling.BILINEAR)


def measure(read, path: Path) -> tuple[float, float]:
    """The best of up to three runs in seconds, and the process's peak megabytes."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 4:
        start = time.perf_counter()
        read(path)
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return min(times), peak / (1e6 if sys.platform == "darwin" else 1e3)


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--megapixels", type=int, default=50)
    parser.add_argument("--only", choices=MASTERS, action="append")
    arguments = parser.parse_args()
    folder = arguments.scratch / f"{arguments.megapixels}-megapixels"
    folder.mkdir(parents=True, exist_ok=True)
    print("| Master | DeepTag | Pillow | Ratio |\n|---|---|---|---|")
    for name in arguments.only or MASTERS:
        if not (path := folder / name).exists():
            in_new_process(write_master, path, arguments.photos, arguments.megapixels)
        ours, plain = (in_new_process(measure, read, path) for read in (with_deeptag, with_pillow))
        cells = (f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in (ours, plain))
        print(f"| `{name}` | {' | '.join(cells)} | {plain[0] / ours[0]:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
