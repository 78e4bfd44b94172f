"""K-means at K = 3, 4 and 10 against plain scikit-learn, on vectors grown around real ones."""

import json
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import psutil
from sklearn.cluster import KMeans

from deeptag.clustering import assessment, kmeans
from deeptag.clustering.features import Features
from deeptag.jobs.workers import WorkerPool

KS = (10, 4, 3)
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


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1000


@click.command()
@click.argument("real", type=click.Path(exists=True, dir_okay=False))
@click.option("--count", default=100_000, show_default=True)
@click.option("--baseline/--no-baseline", default=True)
def main(real, count, baseline):
    """REAL is a .npz from `deeptag embed`."""
    vectors = np.load(real)["vectors"].astype(np.float32)
    pool = WorkerPool(2)
    with tempfile.TemporaryDirectory() as scratch:
        features = Features(Path(scratch, "vectors"), count, vectors.shape[1], pool.size)
        with features.path.open("wb") as file:
            file.writelines(block.astype("<f4").data for block in grown(vectors, count))
        # Both sides are timed with scikit-learn already imported.
        ours(pool, Features.of(Path(scratch, "few"), vectors[:100]))
        seconds, partitions = timed(ours, pool, features)
        assessing, _ = timed(lambda: pool.submit(assessment.assess, features, partitions, 0).result())
        figures = {"shape": (count, features.dimension), "s": seconds, "silhouettes and misfits s": assessing}
        figures["workers' peak MB"] = sum(map(peak_megabytes, psutil.Process().children()))
        pool.close()
        if baseline:
            whole = features.whole()
            plain, costs = timed(lambda: [KMeans(k, random_state=0).fit(whole).inertia_ for k in KS])
            figures |= {"scikit-learn s": plain, "ratio": round(plain / seconds, 2)}
            figures["J over scikit-learn's"] = {
                k: round(one.inertia / cost, 4) for k, one, cost in zip(KS, partitions, costs, strict=True)
            }
    click.echo(json.dumps(figures))


if __name__ == "__main__":
    main()
