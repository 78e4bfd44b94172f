import numpy as np
import pytest

from deeptag.core.geometry import unit
from deeptag.search.index import VectorIndex
from deeptag.search.large.rows import Rows

COUNT, DIMENSION = 30_000, 64


def clustered(count, seed=0, subjects=0):
    centres = np.random.default_rng(subjects).normal(size=(300, DIMENSION))
    chance = np.random.default_rng(seed)
    return unit(centres[chance.integers(300, size=count)] + 0.6 * chance.normal(size=(count, DIMENSION)))


SHAPES = {
    "no structure": lambda count, seed: unit(np.random.default_rng(seed).normal(size=(count, DIMENSION))),
    "lopsided and never negative": lambda count, seed: unit(
        (clustered(count, seed) + 0.1).clip(0) * np.geomspace(1, 30, DIMENSION)
    ),
    "mostly copies": lambda count, seed: np.vstack(
        [clustered(count // 3, seed), np.resize(clustered(5, seed), (count - count // 3, DIMENSION))]
    ),
}


def trained(vectors, scratch):
    index = VectorIndex.empty(vectors.shape[1], scratch)
    index.add(np.arange(len(vectors)), vectors)
    index.large.improve(lambda: None)
    return index


def recall(index, vectors, queries, among=None, living=None, k=10):
    """Also holds every hit to its cosine and to the images that are allowed."""
    allowed = next((ids for ids in (among, living) if ids is not None), np.arange(len(vectors)))
    reached = []
    for cosines, found in zip(queries @ vectors.T, index.nearest(queries, k, among), strict=True):
        assert len(found) == k and np.isin(list(found), allowed).all()
        assert list(found.values()) == pytest.approx(cosines[list(found)], abs=5e-5)
        reached.append(cosines[list(found)] >= np.partition(cosines[allowed], -k)[-k] - 1e-6)
    return np.mean(reached)


@pytest.mark.parametrize("shape", SHAPES)
def test_recall_holds_whatever_the_data_and_the_filter(shape, tmp_path):
    vectors = SHAPES[shape](COUNT, 1)
    queries = np.vstack([SHAPES[shape](30, 2), SHAPES["no structure"](15, 3), vectors[-3:]])
    index = trained(vectors, tmp_path)
    farthest = np.argsort(vectors @ queries[0])[: COUNT // 2]
    for among in (None, np.arange(0, COUNT, 2), np.arange(0, COUNT, 100), farthest):
        assert recall(index, vectors, queries, among) >= 0.98
    assert recall(index, vectors, queries[:5], k=1000) >= 0.98


def test_a_search_scores_a_small_part_of_the_collection(tmp_path, monkeypatch):
    index, scored, cosines = trained(vectors := clustered(COUNT), tmp_path), [], Rows.cosines
    monkeypatch.setattr(Rows, "cosines", lambda *given: scored.append(len(given[2])) or cosines(*given))
    assert recall(index, vectors, clustered(50, seed=1)) >= 0.98
    assert 10 <= sum(scored) / 50 < COUNT / 50


def test_other_subjects_are_found_before_during_and_after_retraining(tmp_path):
    vectors = np.vstack([clustered(COUNT), clustered(12_000, subjects=1)])
    index, queries = trained(vectors[:COUNT], tmp_path), clustered(20, seed=1, subjects=1)
    index.add(np.arange(COUNT, len(vectors)), vectors[COUNT:])
    steps, recalls = iter(range(10**6)), []

    def search_now_and_then():
        if next(steps) % 40 == 0:
            recalls.append(recall(index, vectors, queries))

    assert index.large.improve(search_now_and_then), "the drift went unnoticed"
    assert len(recalls) > 3 and min(*recalls, recall(index, vectors, queries)) >= 0.98
    assert not index.large.can_improve


def test_a_snapshot_goes_on_through_deletions_and_replacements(tmp_path):
    vectors, queries = clustered(COUNT), clustered(20, seed=1)
    index = trained(vectors, tmp_path)
    for step in range(2):
        write, living = index.writer(), np.arange(COUNT)[np.arange(COUNT) % 10 > step]
        index.remove(list(range(COUNT)))  # Too late for the snapshot.
        with (tmp_path / f"{step}").open("wb") as file:
            write(file)
        index = VectorIndex.read(tmp_path / f"{step}", tmp_path)
        replaced = living[step::100]
        index.remove([*range(step, COUNT, 10), *replaced.tolist()])
        vectors[replaced] = clustered(len(replaced), seed=step + 2)
        index.add(replaced, vectors[replaced])
        assert len(index) == len(living)
        assert recall(index, vectors, np.vstack([queries, vectors[replaced[:5]]]), living=living) >= 0.98
    assert list(index.nearest(queries[:1], 5, [0, 2, COUNT + 1])[0]) == [2]


@pytest.mark.parametrize("dimension", [1, 3, 37])
def test_any_dimension_and_any_length_of_vector_will_do(dimension, tmp_path):
    directions = unit(np.random.default_rng(0).normal(size=(21_000, dimension)))
    index = trained(directions * np.geomspace(1e-30, 1e30, 21_000, dtype=np.float32)[:, None], tmp_path)
    assert recall(index, directions, directions[:10]) >= 0.98
