"""Run recipes on a folder of class folders of JPEGs, cut down to what one CPU core can train."""

import json
import time
from pathlib import Path

import click
import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import f1_score
from sklearn.metrics.cluster import contingency_matrix

from deeptag.backbones.session import embed_each, open_session, session_options
from deeptag.classification.training.frames import frame_of
from deeptag.classification.training.interface import Example, Task, advance, export, predict
from deeptag.core.geometry import unit
from deeptag.core.recipes import DEEPCLUSTER, RECIPES

UNFINISHED = 3
ALL = {**RECIPES, "deepcluster": DEEPCLUSTER}


def cut_down(name):
    if name == "deepcluster":
        return {"size": 32, "rotation_epochs": 10, "epochs": 20, "clusters": 50}
    if name.endswith("-scratch"):
        return {"size": 32, "epochs": 20, "batch_size": 32, "learning_rate": 0.02, "schedule": "cosine"}
    if RECIPES[name].layers == "head":
        return {"size": 96}
    # At 96 px its last maps are 1 x 1, and it diverges at the recipe's rate.
    size = 139 if name == "inception-v3" else 96
    return {"size": size, "epochs": 3, "batch_size": 16, "warmup_epochs": 0.5}


def random_split(folder, most_to_train, most_to_test):
    """Four fifths of each class for training and the rest for testing, each cut to its limit."""
    training, test = [], []
    classes = sorted(path for path in folder.iterdir() if path.is_dir())
    for label, class_folder in enumerate(classes):
        paths = np.random.default_rng(0).permutation(sorted(class_folder.glob("*.jpg")))
        examples = [Example(path, (label,)) for path in paths]
        test += examples[: len(paths) // 5][:most_to_test]
        training += examples[len(paths) // 5 :][:most_to_train]
    return training, test, len(classes)


def served(task, folder, examples):
    """The exported graph's vectors, through ONNX Runtime, and the last layer."""
    exported = export(task, folder, folder / "graph.onnx")
    frames = np.stack([frame_of(example, exported.input_size) for example in examples])
    return embed_each(open_session(folder / "graph.onnx", session_options()), frames), exported


def classifier_scores(task, folder, test, with_export):
    truth, logits = [example.labels[0] for example in test], predict(task, folder, test)
    scores = {
        "accuracy": np.mean(logits.argmax(1) == truth),
        "macro_f1": f1_score(truth, logits.argmax(1), average="macro"),
    }
    if with_export:
        vectors, exported = served(task, folder, test[:8])
        scores["export_error"] = np.abs(vectors @ exported.weights.T + exported.biases - logits[:8]).max()
    return scores


def backbone_scores(task, folder, test):
    """On unseen pictures: the purity of K-means with a cluster a class, and agreement with the nearest other."""
    truth, vectors = np.array([example.labels[0] for example in test]), unit(served(task, folder, test)[0])
    clusters = KMeans(task.classes, n_init=10, random_state=0).fit_predict(vectors)
    nearest = (vectors @ vectors.T - 2 * np.eye(len(test))).argmax(1)
    purity = contingency_matrix(truth, clusters).max(0).sum() / len(test)
    return {"purity": purity, "nearest_agrees": np.mean(truth[nearest] == truth)}


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(ALL)))
@click.option("--train", default=50, help="The most pictures of a class to train on.")
@click.option("--test", default=50, help="The most pictures of a class to test on.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Override a recipe's setting.")
@click.option("--full", is_flag=True, help="Take the recipes as they are.")
@click.option("--export", "with_export", is_flag=True, help="Hold each exported graph against PyTorch.")
@click.option("--weights-dir", type=click.Path(path_type=Path), envvar="DEEPTAG_WEIGHTS_DIR")
@click.option("--seconds", default=10.0**9, help=f"Then exit with {UNFINISHED}; the same command goes on.")
def main(folder, work, names, train, test, settings, full, with_export, weights_dir, seconds):
    """Print a line of JSON for each recipe. Checkpoints are kept in WORK."""
    deadline = time.monotonic() + seconds
    training, held_out, classes = random_split(folder, train, test)
    overrides = dict(setting.split("=", 1) for setting in settings)
    for name in names or ALL:
        recipe = ALL[name].overridden(({} if full else cut_down(name)) | overrides)
        task = Task(recipe, training, classes, weights_dir=weights_dir, cache=work / "cache")
        fit = work / "-".join((folder.name, name, *settings))
        while not (progress := advance(task, fit, min(60, deadline - time.monotonic()))).finished:
            if time.monotonic() > deadline:
                raise SystemExit(UNFINISHED)
        if name == "deepcluster":
            scores = backbone_scores(task, fit, held_out)
        else:
            scores = classifier_scores(task, fit, held_out, with_export)
        run = {"recipe": name, "train": len(training), "test": len(held_out), "epochs": len(progress.curves)}
        rounded = {key: float(f"{value:.3g}") for key, value in scores.items()}
        click.echo(json.dumps(run | {"kept_epoch": progress.kept.epoch} | rounded))


if __name__ == "__main__":
    main()
