"""Where faiss-gpu sees a GPU, `machine` runs on it. `mirrored` runs the same bookkeeping on a CPU copy."""

import faiss
import numpy as np
import pytest

from deeptag.search.index import VectorIndex
from tests.photos import DIMENSION, cosines, random_vectors


@pytest.mark.parametrize("copier", [None, faiss.clone_index], ids=["machine", "mirrored"])
def test_adds_replacements_deletes_and_filters_give_the_exact_neighbours(copier, tmp_path):
    index, held = VectorIndex.empty(DIMENSION, tmp_path, copier), {}
    queries, choices = random_vectors(3, seed=99), np.random.default_rng(0)

    def check(k, among=None):
        ids = np.array(among or list(held))
        vectors = [held[image_id] for image_id in ids]
        for query, found in zip(queries, index.nearest(queries, k, among), strict=True):
            expected = np.sort(cosines(vectors, query))[::-1][:k]
            assert list(found.values()) == pytest.approx(expected, abs=1e-5)
            assert cosines([held[image_id] for image_id in found], query) == pytest.approx(expected, abs=1e-5)

    for step in range(4):
        new = choices.choice(6000, 1500, replace=False) + 1
        index.remove(new.tolist())
        index.add(new, vectors := random_vectors(len(new), seed=step))
        held |= zip(new.tolist(), vectors, strict=True)
        best = list(index.nearest(queries, 300)[0])
        index.remove(best)
        held = {image_id: held[image_id] for image_id in held.keys() - set(best)}
        check(10)
        check(2500)
        check(10, among=list(held)[::50])
