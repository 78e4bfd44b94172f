"""Memory, time and cluster purity over a large collection, in steps that each add as many images."""

import json
import random
import shutil
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

import click

from benchmarks.commands import timed


def purity(run, label_of):
    """The share of images that carry their cluster's commonest label."""
    counts = [Counter(label_of[member["id"]] for member in cluster["members"]) for cluster in run["clusters"]]
    return sum(max(count.values()) for count in counts) / sum(run["sizes"])


def milliseconds_an_image(items):
    """Between the commits of the first and the last of these, all of one import."""
    moments = sorted(datetime.fromisoformat(item["created_at"]) for item in items)
    later = sum(moment > moments[0] for moment in moments)
    return round(1000 * (moments[-1] - moments[0]).total_seconds() / max(later, 1), 1)


@click.command()
@click.argument("classes", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--step", default=1400, show_default=True, help="Images in the first, random, part.")
@click.option(
    "--keep", type=click.Path(file_okay=False, path_type=Path), help="Keep the data directory here."
)
def main(classes, step, keep):
    """CLASSES has a folder of images for each class. A random part is imported and swept, and then the rest."""
    files = sorted(path for path in classes.glob("*/*") if path.is_file())
    random.Random(1).shuffle(files)
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        where = {"data": folder / "data"}
        for part in (files[:step], files[step:]):
            for file in part:
                (folder / "photos" / file.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copy(file, folder / "photos" / file.parent.name)
            added = timed("add", "c", folder / "photos", "--label-folders", "class", **where)
            items = sorted(timed("images", "c", **where).answer["items"], key=lambda item: item["id"])
            label_of = {item["id"]: item["tags"][0]["name"] for item in items}
            clustered = timed("cluster", "c", "-k", len(set(label_of.values())), **where)
            swept = timed("duplicates", "c", **where)
            quarters = [added.megabytes[len(added.megabytes) * quarter // 4 - 1] for quarter in (1, 2, 3)]
            figures = {
                "images": len(label_of),
                "import ms an image": round(1000 * added.seconds / len(part), 1),
                "ms an image in its first and last thousand": [
                    milliseconds_an_image(end)
                    for end in (items[-len(part) :][:1000], items[-len(part) :][-1000:])
                ],
                "import MB at each quarter, and peak": [
                    round(size) for size in (*quarters, max(added.megabytes))
                ],
                "rescan s": round(timed("add", "c", folder / "photos", **where).seconds, 1),
                "purity": round(purity(clustered.answer["runs"][0], label_of), 3),
                "cluster s": round(clustered.seconds, 1),
                "sweep ms an image": round(1000 * swept.seconds / len(part), 1),
                "sweep peak MB": round(max(swept.megabytes)),
                "pairs": Counter(pair["relation"] for pair in swept.answer["pairs"]),
            }
            click.echo(json.dumps(figures))


if __name__ == "__main__":
    main()
