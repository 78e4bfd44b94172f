"""A million vectors behind a server: recall, latency, memory, restarts and clustering."""

import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click
import numpy as np
import psutil

from benchmarks.clustering_job import anonymous_megabytes, timed_job
from benchmarks.search import driving
from benchmarks.search.common import report, save_numbered, timed_calls, with_real_vectors
from benchmarks.search.driving import COLLECTION
from benchmarks.search.vectors import PIECE, Grown, Truth, recall
from deeptag.core.scope import OWNER
from deeptag.core.tags import TagSpec
from deeptag.storage import tables, tags
from deeptag.storage.statements import batches
from tests.processes import server

FILE_ROWS = 500_000


def one_in(many, rows):
    return rows % many == 0


def not_deleted(rows):
    return rows % 5 != 3


# Rows are in random order, so every second one is a random half.
TAGGED = {"50%": partial(one_in, 2), "1%": partial(one_in, 100), "0.01%": partial(one_in, 10_000)}
CONDITIONS = {"all": partial(one_in, 1), **TAGGED, "a fifth deleted": not_deleted}

folder_argument = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))


@click.group()
def main():
    """Run `grow` and then `measure` on one FOLDER, which needs 12 bytes for each number of each vector."""


@main.command()
@with_real_vectors
@folder_argument
@click.option("--count", default=1_000_000, show_default=True, help="A later run can go on to more.")
def grow(real, model, folder, count):
    """Load vectors grown around those of REAL (photos or a .npz), tag some, and note the exact answers."""
    grown, noted = Grown(real), folder / "truth.pickle"
    truth = pickle.loads(noted.read_bytes()) if noted.exists() else Truth(grown.queries, CONDITIONS)

    def next_file():
        if (first := truth.count) >= count:
            return None
        end = min(first + FILE_ROWS, count)
        pieces = [grown.piece(start, min(PIECE, end - start)) for start in range(first, end, PIECE)]
        for piece in pieces:
            truth.include(piece)
        file = save_numbered(folder / f"{first}.npz", np.concatenate(pieces), first)
        return file, np.arange(first, end), pickle.dumps(truth)

    with driving.in_process(folder / "data", model) as backend, ThreadPoolExecutor(1) as meanwhile:
        coming = meanwhile.submit(next_file)
        while made := coming.result():
            (file, rows, answers), coming = made, meanwhile.submit(next_file)
            driving.load(backend, file)
            file.unlink()
            with backend.catalogue.edit(OWNER, COLLECTION) as edit:
                for name, keeps in TAGGED.items():
                    tags.change_many(edit, (rows[keeps(rows)] + 1).tolist(), [TagSpec(path=name)], [])
            noted.write_bytes(answers)


@main.command()
@folder_argument
def measure(folder):
    """It deletes a fifth of the images, so it runs once for each `grow`."""
    truth = pickle.loads((folder / "truth.pickle").read_bytes())
    with server(folder / "empty") as running:
        empty = own_megabytes(running)
    with restarted(folder, truth, "restart") as (running, search):
        judge(search, truth, "all")
        for name in TAGGED:
            judge(partial(search, filter={"tags": [name]}), truth, name)
        with running.client() as client:
            _, times = timed_calls(lambda query: client.search(COLLECTION, vector=query), truth.queries)
        report("all, through the Python client", **times)
        floats = truth.count * truth.queries[0].nbytes / 1e6
        report("anonymous MB", above_empty=round(own_megabytes(running) - empty), float32=round(floats))
        running.process.kill()
    with restarted(folder, truth, "restart after kill -9") as (running, _):
        report("K = 3, 4 and 10", **timed_job(running, COLLECTION))
    delete_a_fifth(folder, truth.count)
    with restarted(folder, truth, "restart after deletions that no snapshot holds") as (_, search):
        judge(search, truth, "a fifth deleted")
    report("exact scan in NumPy, on all cores", **scan_times(truth))


@contextmanager
def restarted(folder, truth, what):
    started = time.perf_counter()
    with server(folder / "data") as running, driving.searching(running.url) as search:
        search(truth.queries[0])
        report(what, seconds_to_the_first_answer=round(time.perf_counter() - started, 1))
        yield running, search


def judge(search, truth, name):
    started = time.perf_counter()
    search(truth.queries[-1])
    first = round(1000 * (time.perf_counter() - started))
    found, times = timed_calls(search, truth.queries)
    true, half = truth.rows(name), len(found) // 2
    errors = [
        abs(hits[row] - cosine)
        for hits, rows, cosines in zip(found, true.tolist(), truth.cosines(name).tolist(), strict=True)
        for row, cosine in zip(rows, cosines, strict=True)
        if row in hits
    ]
    recalls = {"real queries": recall(found[:half], true[:half]), "grown": recall(found[half:], true[half:])}
    report(name, recall=recalls, **times, first_ms=first, worst_score_error=float(f"{max(errors):.1g}"))


def own_megabytes(running):
    return anonymous_megabytes(psutil.Process(running.process.pid))


def delete_a_fifth(folder, count):
    """In the catalogue, as deleting each would leave it: so many requests would take a quarter of an hour."""
    rows = np.arange(count)
    with driving.in_process(folder / "data", None) as backend:
        for batch in batches((rows[~not_deleted(rows)] + 1).tolist()):
            with backend.catalogue.edit(OWNER, COLLECTION) as edit:
                edit.connection.execute(tables.images.delete().where(tables.images.c.id.in_(batch)))
                edit.note("deleted", batch)


def scan_times(truth):
    # The time does not depend on the values.
    vectors = np.resize(truth.queries, (truth.count, truth.queries.shape[1]))
    return timed_calls(lambda query: (vectors @ query).argmax(), truth.queries[:10])[1]


if __name__ == "__main__":
    from benchmarks.search import million  # So that the pickled conditions name this module.

    million.main()
