"""As many vectors as a benchmark needs, grown around real ones, and queries that were held out."""

import numpy as np

PIECE = 50_000


def unit(vectors):
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.sqrt(np.vecdot(vectors, vectors))[:, None]


class Grown:
    """Each vector lies between a real one and one of its 20 nearest, and is then moved at random.

    The move has two parts: along the difference of two real vectors, and in any direction. Features that are
    never negative stay so. No vector is grown from the real ones that are held out as queries.
    """

    def __init__(self, real, queries=200):
        real = np.random.default_rng(0).permutation(unit(real))
        self.unseen, self.real = real[:queries], real[queries:]
        self.dimension = real.shape[1]
        nearest = [np.argpartition(-part @ self.real.T, 20)[:, :20] for part in np.array_split(self.real, 10)]
        self._nearest = np.concatenate(nearest)

    def piece(self, number, count=PIECE):
        chance = np.random.default_rng([1, number])
        own, plus, minus = chance.integers(len(self.real), size=(3, count))
        neighbour = self._nearest[own, chance.integers(20, size=count)]
        vectors = chance.standard_normal((count, self.dimension), np.float32)
        vectors *= 0.25 / self.dimension**0.5
        share = 0.5 * chance.random((count, 1), np.float32)
        for rows, weight in ((own, 1 - share), (neighbour, share), (plus, 0.15), (minus, -0.15)):
            vectors += weight * self.real[rows]
        return unit(vectors if self.real.min() < 0 else vectors.clip(0))

    def pieces(self, count):
        return (self.piece(start, min(PIECE, count - start)) for start in range(0, count, PIECE))

    @property
    def queries(self):
        """Half are real vectors with no offspring in the collection; half are grown like it, but not in it."""
        return np.concatenate([self.unseen, self.piece(2**31, len(self.unseen))])


class Truth:
    """The exact ten nearest in float32, gathered piece by piece, among the rows that each condition keeps."""

    def __init__(self, queries, conditions):
        self.queries = queries
        self._conditions = conditions
        self.count = 0
        none = np.empty((len(queries), 0), np.float32), np.empty((len(queries), 0), np.int64)
        self._best = dict.fromkeys(conditions, none)

    def include(self, vectors):
        rows = np.arange(self.count, self.count + len(vectors))
        self.count += len(vectors)
        cosines = self.queries @ vectors.T
        for name, keeps in self._conditions.items():
            kept = cosines[:, keeps(rows)]
            more = kept, np.broadcast_to(rows[keeps(rows)], kept.shape)
            both = [np.hstack(pair) for pair in zip(self._best[name], more, strict=True)]
            best = np.argpartition(-both[0], min(10, both[0].shape[1]) - 1)[:, :10]
            self._best[name] = [np.take_along_axis(part, best, 1) for part in both]

    def rows(self, name):
        return self._best[name][1]

    def cosines(self, name):
        return self._best[name][0]


def recall(found, true_rows):
    hits = sum(len(set(rows) & set(true)) for rows, true in zip(found, true_rows.tolist(), strict=True))
    return round(hits / true_rows.size, 4)
