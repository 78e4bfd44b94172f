"""What importing costs in an empty collection, and in one that is already large."""

import shutil
import tempfile
from pathlib import Path

import click

from benchmarks.commands import timed


def import_costs(data, collection, batches):
    """Seconds for a command that adds one photo, and milliseconds for each photo more."""
    # The first also upgrades the catalogue, or creates it.
    _, one, many = (timed("add", collection, batch, data=data) for batch in batches)
    assert one.answer["added"] == 1
    return one.seconds, 1000 * (many.seconds - one.seconds) / (many.answer["added"] - 1)


def copied_batches(files, scratch):
    """In folders that no collection has seen."""
    batches = []
    for number, part in enumerate((files[:1], files[1:2], files[2:])):
        batches.append(scratch / f"batch-{number}")
        batches[-1].mkdir()
        for file in part:
            shutil.copy(file, batches[-1])
    return batches


@click.command()
@click.argument("photos", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("directories", metavar="DATA...", nargs=-1, type=click.Path(exists=True, file_okay=False))
@click.option("--collection", default="c", show_default=True)
@click.option("--count", default=300, show_default=True, help="How many of the photos to import.")
def main(photos, directories, collection, count):
    """Adds JPEGs from PHOTOS to a new collection, and to the collection in a copy of each DATA directory."""
    click.echo("images before   one photo, s   each further photo, ms")
    with tempfile.TemporaryDirectory() as scratch:
        batches = copied_batches(sorted(photos.glob("*.jpg"))[:count], Path(scratch))
        for number, directory in enumerate([None, *directories]):
            data, before = Path(scratch, f"data-{number}"), 0
            if directory:
                shutil.copytree(directory, data)
                listed = timed("collections", "list", data=data).answer["items"]
                before = next(each["image_count"] for each in listed if each["name"] == collection)
            seconds, milliseconds = import_costs(data, collection, batches)
            click.echo(f"{before:>13,}{seconds:>15.2f}{milliseconds:>25.1f}")


if __name__ == "__main__":
    main()
