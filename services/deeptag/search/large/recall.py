"""An index measures itself against exact search, and takes the least effort that finds nearly everything."""

import numpy as np

from deeptag.core.arrays import Vectors
from deeptag.core.geometry import unit
from deeptag.search.large.partition import Checkpoint, Partition
from deeptag.search.large.probing import USUAL_K, Effort, Probe, Selection
from deeptag.search.large.rows import Rows, blocks

# Above the 0.98 that is promised, since the sample is small and real queries differ from it.
_WANTED_RECALL = 0.993
_QUERIES = 192
_LEAST = Effort(cells=8, shortlist=64)
_ROUNDING = 1e-6


def measured_effort(rows: Rows, partition: Partition, checkpoint: Checkpoint) -> Effort | None:
    """None if only a scan will do."""
    everything = Selection(rows, partition)
    queries = _queries(everything)
    # One more, since a stored vector finds itself.
    k = USUAL_K + 1
    to_reach = _kth_cosines(everything, queries, k, checkpoint) - _ROUNDING
    cells = _LEAST.cells
    while cells < 2 * len(partition.centres):
        found, shortlists = 0, []
        for query, least in zip(queries, to_reach, strict=True):
            checkpoint()
            probe = Probe(everything, query, k, Effort(cells, _LEAST.shortlist))
            # By cosine, so that one copy of a vector is as good as another.
            found += np.count_nonzero(probe.run()[0] >= least)
            shortlists.append(probe.shortlist)
        if found >= _WANTED_RECALL * k * len(queries):
            return Effort(cells, int(np.median(shortlists)))
        cells *= 2
    return None


def _queries(everything: Selection) -> Vectors:
    """Stored vectors; and blends of two, which stand for pictures and phrases unlike any that is stored."""
    chance = np.random.default_rng(len(everything.rows))
    chosen = np.sort(chance.choice(everything.members(), 2 * _QUERIES))
    queries, others = np.split(chance.permutation(everything.rows.vectors(chosen)), 2)
    queries[::2] += 0.9 * others[::2]
    return unit(queries)


def _kth_cosines(everything: Selection, queries: Vectors, k: int, checkpoint: Checkpoint) -> Vectors:
    best = []
    for some in blocks(everything.members(), 32_768):
        checkpoint()
        best.append(everything.rows.scan(queries, k, some)[0])
    return np.sort(np.hstack(best))[:, -k]
