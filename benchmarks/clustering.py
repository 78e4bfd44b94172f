"""K-means at K = 3, 4 and 10 against plain scikit-learn, on vectors grown around real ones."""

import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from sklearn.cluster import KMeans

from benchmarks.clustering_job import KS, timed_job
from benchmarks.search.common import report, save_numbered, with_real_vectors
from deeptag.clustering import kmeans
from deeptag.clustering.features import Features
from deeptag.jobs.workers import WorkerPool
from tests.processes import run, server

_BLOCK = 20_000


def grown(real, count):
    """Each lies between a real vector and one of its near ones, with noise. The real ones come first."""
    chance = np.random.default_rng(0)
    pool = real[:3000]
    near = np.argsort(np.square(pool).sum(axis=1) - 2 * real @ pool.T, axis=1)[:, 1:20]
    yield real[:count]
    for start in range(len(real), count, _BLOCK):
        rows = chance.integers(len(real), size=min(_BLOCK, count - start))
        towards = pool[near[rows, chance.integers(near.shape[1], size=len(rows))]] - real[rows]
        noise = 0.3 * real.std(axis=0) * chance.standard_normal(towards.shape, np.float32)
        yield real[rows] + 0.5 * chance.random((len(rows), 1), np.float32) * towards + noise


def ours(pool, features):
    """The steps of a clustering job, on its workers."""
    sketch = pool.submit(kmeans.sketch, features, 0).result()
    started = [pool.submit(kmeans.partition, features, sketch, 0, k) for k in KS]
    return pool.submit(kmeans.finish, features, sketch, [one.result() for one in started]).result()


def timed(function, *arguments):
    started = time.perf_counter()
    result = function(*arguments)
    return round(time.perf_counter() - started, 2), result


def through_a_server(vectors, model, scratch):
    file = save_numbered(scratch / "grown.npz", vectors)
    run("add", "grown", file, "--model", model, data=scratch / "data").check_returncode()
    with server(scratch / "data") as running:
        return timed_job(running, "grown")


@click.command()
@with_real_vectors
@click.option("--count", default=100_000, show_default=True)
def main(real, model, count):
    """The vectors are those of REAL (photos or a .npz): first alone, and then with more grown around them."""
    for size in (len(real), count):
        compare(np.concatenate(list(grown(real.astype(np.float32), size)), dtype=np.float32), model)


def compare(vectors, model):
    with tempfile.TemporaryDirectory() as folder, closing(WorkerPool(2)) as pool:
        scratch = Path(folder)
        # Both sides are timed with scikit-learn already imported.
        ours(pool, Features.of(scratch / "few", vectors[:100]))
        seconds, partitions = timed(ours, pool, replace(Features.of(scratch / "all", vectors), threads=2))
        plain, costs = timed(lambda: [KMeans(k, random_state=0).fit(vectors).inertia_ for k in KS])
        ratios = {k: round(one.inertia / cost, 4) for k, one, cost in zip(KS, partitions, costs, strict=True)}
        figures = {
            "s": seconds,
            "scikit-learn s": plain,
            "ratio": round(plain / seconds, 2),
            "J ratio": ratios,
        }
        report(
            f"{len(vectors):,} x {vectors.shape[1]}", **figures, **through_a_server(vectors, model, scratch)
        )


if __name__ == "__main__":
    main()
