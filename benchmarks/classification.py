"""The default classifier on a folder of class folders: random against grouped splits, and against recipes."""

import json
import statistics
import tempfile
from pathlib import Path

import click

from benchmarks.commands import timed

FIGURES = ("accuracy", "macro F1", "calibration error")


def figures(report):
    found = (report["accuracy"], report["macro"]["f1"], report["calibration_error"])
    return {name: round(value, 4) for name, value in zip(FIGURES, found, strict=True)}


def over_seeds(seeds, *options, **where):
    """One split's figures move by more than most methods differ, so each seed is shown, and their mean."""
    reports = [
        timed("compare", "c", "--facet", "class", "--seed", seed, *options, **where).answer["arms"][0]
        for seed in range(seeds)
    ]
    each = [figures(report) for report in reports]
    means = {name: round(statistics.mean(one[name] for one in each), 4) for name in FIGURES}
    sizes = {"groups": reports[0]["groups"], "largest group": reports[0]["split"]["largest_group"]}
    return {**sizes, **means, "by seed": [list(one.values())[:2] for one in each]}


@click.command()
@click.argument("classes", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--holdout", type=float, help="Test on this share, instead of in five folds.")
@click.option("--seeds", default=5, show_default=True, help="Splits of each kind.")
@click.option("--recipe", "recipes", multiple=True, help="A PyTorch recipe to set against the default.")
@click.option("--set", "settings", multiple=True, help="KEY=VALUE for those recipes.")
@click.option(
    "--keep", type=click.Path(file_okay=False, path_type=Path), help="Keep, or use again, the data here."
)
def main(classes, holdout, seeds, recipes, settings, keep):
    """CLASSES has a folder of images for each class."""
    split = ["--holdout", holdout] if holdout else []
    with tempfile.TemporaryDirectory() as scratch:
        where = {"data": keep or Path(scratch)}
        if not timed("collections", "list", **where).answer["items"]:
            timed("add", "c", classes, "--label-folders", "class", **where)
        timed("duplicates", "c", **where)
        trained = timed("train", "c", "default", "--facet", "class", **where)
        cost = {"seconds": round(trained.seconds, 1), "peak MB": round(max(trained.megabytes, default=0))}
        click.echo(json.dumps({"deeptag train": figures(trained.answer) | cost}))
        for kind, options in (("random", ["--random"]), ("grouped", [])) if seeds else ():
            click.echo(json.dumps({kind: over_seeds(seeds, *split, *options, **where)}))
        if recipes:
            arms = [f"--recipe={recipe}" for recipe in ("linear", *recipes)] + [
                f"--set={one}" for one in settings
            ]
            for arm in timed("compare", "c", "--facet", "class", *split, *arms, **where).answer["arms"]:
                click.echo(json.dumps({arm["recipe"]: figures(arm) | {"seconds": round(arm["seconds"], 1)}}))


if __name__ == "__main__":
    main()
