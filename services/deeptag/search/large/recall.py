"""An index measures itself against exact search, and takes the least effort that finds nearly everything."""

import numpy as np

from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit
from deeptag.search.large.partition import Checkpoint, Partition
from deeptag.search.large.probing import USUAL_K, Effort, Probe, Selection
from deeptag.search.large.rows import Rows, best_of, blocks

# Above the 0.98 that is promised, since the sample is small and real queries differ from it.
_WANTED_RECALL = 0.99
_QUERIES = 256
_GROUPS = 8
_FEWEST_CELLS = 8
_ROUNDING = 1e-6
# One more, since a stored vector finds itself.
_K = USUAL_K + 1


def measured_effort(rows: Rows, partition: Partition, checkpoint: Checkpoint) -> Effort | None:
    """None if only a scan will do."""
    everything = Selection(rows, partition)
    queries = _queries(everything)
    cosines, nearest = _exact(everything, queries, checkpoint)
    last = cosines.min(axis=1)
    effort = _where_neighbours_lie(partition, queries, last, nearest)
    tried = np.argsort(last)[::3]
    while _recall(everything, effort, queries[tried], last[tried], checkpoint) < _WANTED_RECALL:
        if effort.cells.min() >= len(partition.centres):
            return None
        effort = Effort(effort.cosines, 2 * effort.cells)
    return effort


def _queries(everything: Selection) -> Vectors:
    """Stored vectors, and ones ever less like any, which stand for new pictures and for phrases."""
    chance = np.random.default_rng(len(everything.rows))
    chosen = np.sort(chance.choice(everything.members(), 2 * _QUERIES))
    queries, others = np.split(chance.permutation(everything.rows.vectors(chosen)), 2)
    queries[::4] += others[::4]
    noisy = queries[1::4]
    strengths = np.geomspace(0.5, 30, len(noisy))[:, None]
    noisy += strengths * unit(chance.standard_normal(noisy.shape, np.float32))
    return unit(queries)


def _exact(everything: Selection, queries: Vectors, checkpoint: Checkpoint) -> tuple[Vectors, Ids]:
    parts = []
    for some in blocks(everything.members(), 32_768):
        checkpoint()
        parts.append(everything.rows.scan(queries, _K, some))
    cosines, rows = map(np.hstack, zip(*parts, strict=True))
    return best_of(cosines, rows, _K)


def _where_neighbours_lie(partition: Partition, queries: Vectors, last: Vectors, nearest: Ids) -> Effort:
    """For groups of queries with a similar last cosine, how many cells hold nearly all their neighbours."""
    places = np.array([partition.squared_distances(query).argsort().argsort() for query in queries])
    needed = 1 + np.take_along_axis(places, partition.cells[nearest], 1)
    groups = np.array_split(np.argsort(last), _GROUPS)
    cells = np.array([np.quantile(needed[group], _WANTED_RECALL) for group in groups]).clip(_FEWEST_CELLS)
    never_rising = np.maximum.accumulate(cells[::-1])[::-1]
    return Effort(np.array([np.median(last[group]) for group in groups], np.float64), never_rising)


def _recall(
    everything: Selection, effort: Effort, queries: Vectors, last: Vectors, checkpoint: Checkpoint
) -> float:
    found = 0
    for query, least in zip(queries, last - _ROUNDING, strict=True):
        checkpoint()
        # By cosine, so that one copy of a vector is as good as another.
        found += int(np.count_nonzero(Probe(everything, query, _K, effort).run()[0] >= least))
    return found / (_K * len(queries))
