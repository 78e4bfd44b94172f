"""Recall of the index alone, on data and queries that are awkward for it."""

import tempfile
from pathlib import Path

import click
import numpy as np

from benchmarks.search.common import report, with_real_vectors
from benchmarks.search.vectors import Grown, unit
from deeptag.search.index import VectorIndex


def collections(grown, count, chance):
    """Each with the number of its rows that come first; the rest arrive in steps."""
    vectors = np.concatenate(list(grown.pieces(count)))
    yield "grown", vectors, count
    yield "no structure", unit(chance.standard_normal(vectors.shape, np.float32)), count
    yield (
        "half are copies of 20",
        np.concatenate([vectors[: count // 2], vectors[np.arange(count // 2) % 20]]),
        count,
    )
    yield "drifting", vectors[np.argsort(vectors @ vectors[0])], count * 7 // 10


def indexed(vectors, trained_on, scratch):
    index = VectorIndex.empty(vectors.shape[1], scratch)
    index.add(np.arange(trained_on), vectors[:trained_on])
    index.large.improve(lambda: None)
    for start in range(trained_on, len(vectors), step := len(vectors) // 10):
        rows = np.arange(start, min(start + step, len(vectors)))
        index.add(rows, vectors[rows])
        index.large.improve(lambda: None)
    return index


def recall_among(index, vectors, queries, among):
    """By cosine, so that one copy of a vector is as good as another."""
    cosines = queries @ vectors.T
    tenth = np.partition(cosines if among is None else cosines[:, among], -10)[:, -10] - 1e-6
    found = index.nearest(queries, 10, among)
    reached = [row[list(hits)] >= least for row, hits, least in zip(cosines, found, tenth, strict=True)]
    return round(float(np.mean(reached)), 3)


@click.command()
@with_real_vectors
@click.option("--count", default=100_000, show_default=True)
def main(real, model, count):
    """The vectors are grown around those of REAL (photos or a .npz)."""
    grown, chance = Grown(real, 100), np.random.default_rng(2)
    queries = {"real": grown.unseen, "random": unit(chance.normal(size=(50, grown.dimension)))}
    for name, vectors, trained_on in collections(grown, count, chance):
        with tempfile.TemporaryDirectory() as scratch:
            index = indexed(vectors, trained_on, Path(scratch))
            filters = {
                "all": None,
                "a random tenth": np.arange(0, count, 10),
                "one subject": np.argsort(vectors @ vectors[1])[-count // 10 :],
            }
            for kind, some in queries.items():
                recalls = {kept: recall_among(index, vectors, some, among) for kept, among in filters.items()}
                report(f"{name}, {kind} queries", **recalls)


if __name__ == "__main__":
    main()
