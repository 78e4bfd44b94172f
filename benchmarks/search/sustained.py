"""Many clients search one collection while photos are imported into it. Any error fails the benchmark."""

import itertools
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np

from benchmarks.search.common import report, save_numbered, with_real_vectors
from benchmarks.search.driving import COLLECTION
from benchmarks.search.vectors import Grown
from deeptag.client import ImportResult
from tests.processes import server


def milliseconds_until(end, running, queries):
    taken = []
    with running.client() as client:
        for query in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle(queries)):
            started = time.perf_counter()
            assert len(client.search(COLLECTION, vector=query).hits) == 10
            taken.append(1000 * (time.perf_counter() - started))
    return taken


@click.command()
@with_real_vectors
@click.argument("photos", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--count", default=200_000, show_default=True, help="Vectors at the start.")
@click.option("--clients", default=32, show_default=True)
@click.option("--seconds", default=300, show_default=True)
def main(real, model, photos, count, clients, seconds):
    """Importing PHOTOS must outlast the searches. Halfway, a load of half as many vectors again begins."""
    grown = Grown(real)
    with tempfile.TemporaryDirectory() as scratch:
        first = save_numbered(Path(scratch, "first.npz"), grown.piece(0, count))
        more = save_numbered(Path(scratch, "more.npz"), grown.piece(1, count // 2), count)
        with (
            server(Path(scratch, "data"), import_roots=photos.absolute()) as running,
            running.client() as client,
            ThreadPoolExecutor(clients) as threads,
        ):
            client.create_collection(COLLECTION, [model])
            client.result(client.load_vectors(COLLECTION, first), ImportResult)
            job, end = client.import_folders(COLLECTION, [photos.absolute()]), time.monotonic() + seconds
            parts = np.array_split(grown.queries, clients)
            searches = [threads.submit(milliseconds_until, end, running, part) for part in parts]
            time.sleep(seconds / 2)
            client.result(client.load_vectors(COLLECTION, more), ImportResult)
            loaded_after = seconds / 2 - (end - time.monotonic())
            taken = np.concatenate([search.result() for search in searches])
            job = client.job(job.id)
            assert job.status == "running", f"the import {job.status} before the searches ended"
    median, p99, slowest = np.quantile(taken, [0.5, 0.99, 1]).round().tolist()
    report("no error", searches=len(taken), median_ms=median, p99_ms=p99, slowest_ms=slowest)
    report("meanwhile", photos_imported=job.done, seconds_to_load_and_index=round(loaded_after))


if __name__ == "__main__":
    main()
