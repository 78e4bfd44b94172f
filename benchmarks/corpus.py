"""As many different full-size JPEGs as a benchmark needs, from a folder that holds a few."""

import functools
import itertools
import random
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
from PIL import Image


def with_photos(command):
    """Takes PHOTOS and --keep, and passes the grown `files` and a `scratch` folder instead."""

    @click.argument("photos", type=click.Path(exists=True, file_okay=False, path_type=Path))
    @click.option(
        "--keep", type=click.Path(file_okay=False, path_type=Path), help="Keep and reuse the photos here."
    )
    @click.option("--count", default=300, show_default=True, help="How many photos to make.")
    @functools.wraps(command)
    def run(photos, keep, count, **options):
        with tempfile.TemporaryDirectory() as scratch:
            files = _grown(photos, (keep or Path(scratch, "photos")).absolute(), count)
            command(files, Path(scratch), **options)

    return run


def _grown(sources, folder, count):
    """Each is another slight crop at a camera's quality. Files that are already there are kept."""
    originals = sorted(path for path in sources.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    files = [folder / f"photo-{number:05}.jpg" for number in range(count)]
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as workers:
        list(workers.map(_write_variant, itertools.cycle(originals), files))
    return files


def _write_variant(original, target):
    if not target.exists():
        margins = random.Random(target.name).choices(range(64), k=4)
        with Image.open(original) as photo:
            box = (*margins[:2], photo.width - margins[2], photo.height - margins[3])
            photo.crop(box).save(target, quality=92)
