"""python -m benchmarks.duplicates DATA_FOLDER: build the set, get each method's pairs, score them."""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import cv2
from threadpoolctl import threadpool_limits

from benchmarks.duplicates import dataset, methods, scoring, visitors
from benchmarks.duplicates.features import features_of
from benchmarks.duplicates.sources import HALVES, sources_in

FOLDER = click.Path(file_okay=False, path_type=Path)


def duplicates(data, half, seed, folder, through_command):
    if not (folder / "truth.json").exists():
        dataset.write_dataset(sources_in(data, half), folder, seed)
    truth, images = dataset.read_truth(folder), folder / "images"
    features = features_of(images)
    started = time.process_time()
    pairs = methods.by_command(images) if through_command else methods.by_verification(features)
    milliseconds = 1000 * (time.process_time() - started) / len(truth)
    costs = {"fingerprint": features.milliseconds_each, "comparisons": milliseconds}
    rivals = {
        "deeptag": pairs,
        "phash": methods.by_phash(images),
        "pdq": methods.by_pdq(images),
        "cosine": methods.by_cosine(features),
    }
    return {
        "deeptag": scoring.report(pairs, truth),
        "recall_at_precision": {name: scoring.best_recall(found, truth) for name, found in rivals.items()},
        "cpu_milliseconds_an_image": None if through_command else costs,
    }


def visitors_photos(data, half, seed, folder):
    if not (folder / "photos").exists():
        visitors.write_photos(data, sources_in(data, half), folder, seed)
    return visitors.report(features_of(folder / "photos"), features_of(folder / "catalogue"))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--half", type=click.Choice(HALVES), default="reporting", show_default=True)
@click.option("--seed", default=2, show_default=True, help="Chooses the edits and the traps.")
@click.option("--only", type=click.Choice(["duplicates", "visitors"]), help="Run one of the two parts.")
@click.option("--keep", type=FOLDER, help="Keep pictures and vectors here, and reuse those already here.")
@click.option("--through-command", is_flag=True, help="Get the pairs from `deeptag duplicates`.")
def main(data, half, seed, only, keep, through_command):
    """DATA holds buddha-statuettes, buildings, heritage-elements, paintings and paintings-on-wall."""
    cv2.setNumThreads(1)
    results = {"half": half, "seed": seed}
    with TemporaryDirectory() as scratch, threadpool_limits(1):
        folder = (keep or Path(scratch)) / f"{half}-{seed}"
        if only != "visitors":
            results["duplicates"] = duplicates(data, half, seed, folder, through_command)
        if only != "duplicates":
            results["visitors"] = visitors_photos(data, half, seed, folder)
    click.echo(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
