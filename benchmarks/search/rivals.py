"""DeepTag beside LanceDB, Chroma and pgvector on the same vectors, at equal recall."""

import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.search import engines
from benchmarks.search.common import report, timed_calls, with_real_vectors
from benchmarks.search.vectors import Grown, Truth, recall

IN_PROCESS = {
    "lancedb-hnsw": partial(engines.lancedb, graph=True),
    "lancedb-rq": partial(engines.lancedb, graph=False),
    "chroma": partial(engines.chroma, opened=engines.chroma_here),
}
SERVERS = {
    "chroma-server": partial(engines.chroma, opened=engines.chroma_served),
    "pgvector": engines.pgvector,
}
# How much less recall still counts as equal: about the error of 4,000 hits, and then much more.
ALLOWANCES = (0.001, 0.005)


def measured(name, engine, vectors, truth):
    """Seconds to load, and each setting's recall and queries a second."""
    loaded, settings = [], []

    @contextmanager
    def loading():
        started = time.perf_counter()
        yield
        loaded.append(time.perf_counter() - started)
        report(name, seconds_to_load_and_index=round(loaded[0], 1))

    with tempfile.TemporaryDirectory() as folder:
        for setting, search in engine(Path(folder), vectors, loading):
            timed_calls(search, vectors[:200])  # To warm up.
            found, times = timed_calls(search, truth.queries)
            settings.append((recall(found, truth.rows("all")), times["a second"]))
            report(f"{name}, {setting}", recall=settings[-1][0], **times)
    return loaded[0], settings


@click.command()
@with_real_vectors
@click.option("--count", default=200_000, show_default=True)
@click.option(
    "--rival", "rivals", multiple=True, type=click.Choice([*IN_PROCESS, *SERVERS]), help="Default: all."
)
def main(real, model, count, rivals):
    """The vectors are grown around those of REAL (photos or a .npz). pgvector needs its PostgreSQL on the PATH."""
    grown = Grown(real)
    vectors = np.concatenate(list(grown.pieces(count)))
    truth = Truth(grown.queries, {"all": lambda rows: rows >= 0})
    truth.include(vectors)
    for own, others in ((engines.deeptag, IN_PROCESS), (engines.deeptag_server, SERVERS)):
        if chosen := [name for name in others if name in rivals or not rivals]:
            seconds, ((own_recall, speed), *_) = measured(
                own.__name__, partial(own, model=model), vectors, truth
            )
        for name in chosen:
            their_seconds, settings = measured(name, others[name], vectors, truth)
            report(f"DeepTag against {name}", loading=round(their_seconds / seconds, 1))
            for allowance in ALLOWANCES:
                as_good = [rate for reached, rate in settings if reached >= own_recall - allowance]
                report(
                    f"  at a recall within {allowance}",
                    queries=round(speed / max(as_good or [max(settings)[1]]), 2),
                    it_reached_that=bool(as_good),
                )


if __name__ == "__main__":
    main()
