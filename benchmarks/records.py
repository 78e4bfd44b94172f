"""Rescans, spreadsheets, exports and a thesaurus at a museum's scale, and what reading keywords costs."""

import json
import tempfile
import time
from contextlib import closing
from pathlib import Path

import click
import numpy as np

from benchmarks.commands import timed
from deeptag.core.images import Picture
from deeptag.core.ingestion import ImageDetails
from deeptag.core.keywords import Keywords
from deeptag.core.scope import ADMINISTRATOR
from deeptag.core.sources import stamp_of
from deeptag.imaging.keywords.reading import embedded_keywords
from deeptag.storage import arrivals, spaces
from deeptag.storage.backups import CATALOGUE_FILE
from deeptag.storage.catalogue import Catalogue
from deeptag.storage.database import SqliteDatabase
from deeptag.storage.statements import batches

SKOS = "http://www.w3.org/2004/02/skos/core#"


def fill(folder, count):
    """Empty files with records written straight into the catalogue: none of what is timed opens a picture."""
    timed("collections", "create", "c", data=folder / "data")
    files = [folder / "masters" / f"box-{number // 200}" / f"{number}.tif" for number in range(count)]
    with closing(SqliteDatabase(folder / "data" / CATALOGUE_FILE)) as database:
        for batch in batches(files):
            with Catalogue(database).edit(ADMINISTRATOR, "c") as edit:
                (space,) = spaces.spaces_of(edit)
                arrivals.record(edit, [arrival(file, space) for file in batch], {space.id: None})


def arrival(file, space):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    details = ImageDetails(source=file.as_uri(), stamp=stamp_of(file.stat()))
    picture = Picture(sha256=file.stem, byte_size=0, width=640, height=480)
    vectors = {space.id: np.ones(space.dimension, np.float32)}
    return arrivals.Arrival(file.name, details, picture, vectors=vectors, keywords=Keywords())


def write_inputs(folder, count):
    rows = (
        f"{n}.tif,{n:07},term {n % 5000}; term {n % 7},Title {n},{1900 + n % 99},Brick\n"
        for n in range(count)
    )
    (folder / "sheet.csv").write_text("filename,external_id,tags,title,year,medium\n" + "".join(rows))
    with (folder / "terms.nt").open("w") as file:
        for n in range(60_000):
            file.write(
                f'<urn:t:{n}> <{SKOS}broader> <urn:t:{n // 8}> .\n<urn:t:{n}> <{SKOS}prefLabel> "term {n}"@en .\n'
            )
            file.writelines(
                f'<urn:t:{n}> <{SKOS}prefLabel> "{tag} {n}"@{tag} .\n' for tag in ("th", "nl", "es", "zh")
            )


def keyword_milliseconds(photos):
    files = [path for path in photos.rglob("*") if path.is_file()]
    started = time.perf_counter()
    for file in files * 20:
        embedded_keywords(file)
    return round(50 * (time.perf_counter() - started) / len(files), 2)


@click.command()
@click.argument("photos", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--images", "count", default=100_000, show_default=True)
@click.option(
    "--keep", type=click.Path(file_okay=False, path_type=Path), help="Keep the data here, and use it again."
)
@click.option("--only", multiple=True, help="Run only this step.")
def main(photos, count, keep, only):
    """PHOTOS are files that carry keywords. All other input is made up. Commands are timed with their start-up."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).resolve()
        if not (folder / "data").exists():
            fill(folder, count)
            write_inputs(folder, count)
        steps = {
            "start-up": ["vocabulary", "list", "c"],
            "rescan": ["add", "c", folder / "masters"],
            "sheet": ["sheet", "c", folder / "sheet.csv"],
            "export": ["export", "c", "images", folder / "images.csv", "--force"],
            "thesaurus": ["vocabulary", "load", "c", folder / "terms.nt"],
            "narrow term": ["images", "c", "--tag", "th 4999"],
            "broadest term": ["images", "c", "--tag", "th 0", "--where", "title=Title 1"],
        }
        figures = {"keywords, ms a file": keyword_milliseconds(photos)}
        for name, command in steps.items():
            if name in (only or steps):
                figures[f"{name} s"] = round(timed(*command, data=folder / "data").seconds, 1)
        click.echo(json.dumps(figures))


if __name__ == "__main__":
    main()
