"""How well phrases find, classify and name the photos of a folder that has a subfolder for each class."""

import json
import random
from pathlib import Path

import click
import numpy as np
from platformdirs import user_cache_path
from sklearn.cluster import KMeans
from sklearn.metrics import average_precision_score

from deeptag.backbones.local import OnnxEmbedder
from deeptag.backbones.preprocessing import model_input
from deeptag.backbones.registry import BACKBONES, TEXT_BACKBONE
from deeptag.core.geometry import unit
from deeptag.core.search import NameOptions
from deeptag.core.settings import load_settings
from deeptag.imaging.decoding import decode
from deeptag.jobs.embedding import caption, in_words
from deeptag.search.cluster_names import Term, ranked
from deeptag.storage.blobs import file_digest


def vector_of(embedder, path):
    info = embedder.prepare(TEXT_BACKBONE)
    kept = (
        user_cache_path("deeptag")
        / "benchmarks"
        / f"{info.revision}-{info.precision}-{file_digest(path)}.npy"
    )
    if not kept.exists():
        pixels = model_input(BACKBONES[TEXT_BACKBONE], decode(path, max_pixels=10**9).pixels)
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, embedder.embed(TEXT_BACKBONE, pixels[None])[0])
    return np.load(kept)


def scored(cosines, labels):
    wanted = labels[:, None] == np.arange(cosines.shape[1])
    first_ten = np.take_along_axis(wanted, np.argsort(-cosines, axis=0)[:10], axis=0)
    return {
        "precision_at_10": first_ten.mean().round(3),
        "mean_average_precision": round(average_precision_score(wanted, cosines), 3),
        "accuracy": (cosines.argmax(axis=1) == labels).mean().round(3),
    }


def rightly_named(pictures, labels, names, captions):
    """Of as many clusters as classes: those whose first suggestion is their commonest class."""
    clusters = KMeans(len(names), n_init=10, random_state=0).fit_predict(pictures)
    means = np.stack([pictures[clusters == number].mean(axis=0) for number in range(len(names))])
    offered = ranked(means, [Term(name, None) for name in names], captions, NameOptions())
    commonest = (names[np.bincount(labels[clusters == number]).argmax()] for number in range(len(names)))
    return sum(cluster.suggestions[0].name == name for cluster, name in zip(offered, commonest, strict=True))


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--each", default=20, show_default=True, help="Photos of each class.")
def main(folder, each):
    """The phrases are the subfolders' names."""
    settings, chance = load_settings(), random.Random(0)
    embedder = OnnxEmbedder(settings.model_cache, settings.weights_dir, settings.precision)
    names = sorted(path.name for path in folder.iterdir() if path.is_dir())
    paths = [path for name in names for path in chance.sample(sorted((folder / name).iterdir()), each)]
    pictures = unit(np.stack([vector_of(embedder, path) for path in paths]))
    labels = np.repeat(np.arange(len(names)), each)
    bare = unit(embedder.embed_texts(TEXT_BACKBONE, list(map(in_words, names))))
    captions = unit(embedder.embed_texts(TEXT_BACKBONE, list(map(caption, names))))
    report = {
        "photos": len(paths),
        "bare_names": scored(pictures @ bare.T, labels),
        "captions": scored(pictures @ captions.T, labels),
        "clusters": len(names),
        "rightly_named": rightly_named(pictures, labels, names, captions),
    }
    click.echo(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
