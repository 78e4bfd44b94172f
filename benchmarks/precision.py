"""Time each backbone in both precisions on a folder of photos, and compare the vectors."""

import tempfile
import time
from pathlib import Path

import click
import numpy as np

from deeptag.backbones.embedder import cosines
from deeptag.backbones.export.photos import photos_in
from deeptag.backbones.local import OnnxEmbedder
from deeptag.backbones.preprocessing import model_input
from deeptag.backbones.registry import BACKBONES
from deeptag.core.errors import WeightsUnavailable


def timed_vectors(embedder, name, batch):
    """The vectors, and the median milliseconds a picture on one thread, once the model is loaded."""
    embedder.embed(name, batch[:1])
    vectors, seconds = [], []
    for picture in batch:
        start = time.perf_counter()
        vectors.append(embedder.embed(name, picture[np.newaxis])[0])
        seconds.append(time.perf_counter() - start)
    return np.stack(vectors), 1000 * np.median(seconds)


def compared(name, photos, cache_dir, weights_dir):
    batch = np.stack([model_input(BACKBONES[name], photo) for photo in photos])
    exact, exact_ms = timed_vectors(OnnxEmbedder(cache_dir, weights_dir, "float32"), name, batch)
    default = OnnxEmbedder(cache_dir, weights_dir, "auto")
    fast, fast_ms = timed_vectors(default, name, batch)
    agreement = cosines(exact, fast)
    return (
        f"float32 {exact_ms:5.0f} ms   {default.prepare(name).precision} {fast_ms:5.0f} ms   "
        f"cosine: mean {agreement.mean():.4f}, least {agreement.min():.4f}"
    )


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "names", multiple=True, type=click.Choice(list(BACKBONES)), default=list(BACKBONES))
@click.option("--photos", "limit", default=40, type=click.IntRange(1), show_default=True)
@click.option("--weights-dir", envvar="DEEPTAG_WEIGHTS_DIR", type=click.Path(path_type=Path))
def main(folder, names, limit, weights_dir):
    photos = photos_in(folder, limit)
    click.echo(f"{len(photos)} photos from {folder}")
    with tempfile.TemporaryDirectory() as cache_dir:
        for name in names:
            try:
                click.echo(f"{name:14}{compared(name, photos, Path(cache_dir), weights_dir)}")
            except WeightsUnavailable as error:
                click.echo(f"{name:14}not measured. {error}")


if __name__ == "__main__":
    main()
