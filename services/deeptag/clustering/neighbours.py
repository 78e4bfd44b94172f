"""Nearest neighbours among unit vectors, as run inside a worker, which must not load FAISS beside scikit-learn."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from deeptag.clustering.features import sampled_rows
from deeptag.core.arrays import Ids, Vectors
from deeptag.core.geometry import unit

_PRODUCTS_AT_ONCE = 2**23
_MOST_SEARCHED_WHOLE = 20_000
_CELL_SIZE = 500
_CANDIDATES = 6000


def most_similar(queries: Vectors, references: Vectors, k: int, threads: int = 1) -> tuple[Ids, Vectors]:
    """For each query, the rows of its `k` nearest references and their cosines, best first."""
    if len(references) <= _MOST_SEARCHED_WHOLE:
        return _exactly(queries, references, k)
    from sklearn.cluster import MiniBatchKMeans

    # Comparing all with all grows with the square, so each query meets only the cells around its own.
    cells = min(len(references) // _CELL_SIZE, 4000)
    fitted = MiniBatchKMeans(cells, n_init=1, max_iter=10, batch_size=4096, random_state=0)
    centres = unit(fitted.fit(references[sampled_rows(len(references), 50 * cells, seed=0)]).cluster_centers_)
    held, asked = (_rows_by_cell(points, centres) for points in (references, queries))
    sizes = np.array([len(rows) for rows in held])
    nearest, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)

    def search(centre: Vectors, rows: Ids) -> None:
        if not len(rows):
            return
        around = np.argsort(-centres @ centre)
        enough = np.searchsorted(np.cumsum(sizes[around]), _CANDIDATES) + 1
        candidates = np.concatenate([held[cell] for cell in around[:enough]])
        places, cosines[rows] = _exactly(queries[rows], references[candidates], k)
        nearest[rows] = candidates[places]

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(search, centres, asked))
    return nearest, cosines


def _rows_by_cell(points: Vectors, centres: Vectors) -> list[Ids]:
    cells = _exactly(points, centres, 1)[0][:, 0]
    return np.split(
        np.argsort(cells, kind="stable"), np.cumsum(np.bincount(cells, minlength=len(centres)))[:-1]
    )


def _exactly(queries: Vectors, references: Vectors, k: int) -> tuple[Ids, Vectors]:
    nearest, cosines = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
    step = max(1, _PRODUCTS_AT_ONCE // len(references))
    for rows in (slice(start, start + step) for start in range(0, len(queries), step)):
        products = queries[rows] @ references.T
        best = np.argpartition(products, -k, axis=1)[:, -k:]
        values = np.take_along_axis(products, best, 1)
        order = np.argsort(-values, axis=1)
        nearest[rows], cosines[rows] = (
            np.take_along_axis(best, order, 1),
            np.take_along_axis(values, order, 1),
        )
    return nearest, cosines
