import numpy as np
import pytest
from sklearn.cluster import KMeans

from deeptag.clustering import assessment, kmeans, maps, neighbours
from deeptag.clustering.features import Features
from deeptag.core.geometry import unit


def grouped(count, dimension, groups, spread=1.0):
    chance = np.random.default_rng(0)
    labels = chance.integers(groups, size=count)
    centres = 50 + spread * chance.normal(size=(groups, dimension))
    return (centres[labels] + chance.standard_normal((count, dimension))).astype(np.float32), labels


def test_clustering_in_components_reaches_the_cost_of_plain_k_means_whatever_the_threads(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(kmeans, "_MOST_NUMBERS_HELD", 0)
    monkeypatch.setattr(kmeans, "_SKETCH_ROWS", 300)
    monkeypatch.setattr(kmeans, "_SKETCH_COMPONENTS", 3)
    vectors, _ = grouped(9000, 128, 12, spread=0.4)
    one = Features.of(tmp_path / "vectors", vectors)

    def solved(features):
        sketch = kmeans.sketch(features, 0)
        return kmeans.finish(features, sketch, [kmeans.partition(features, sketch, 0, k) for k in (3, 5)])

    partitions = solved(one)
    for found, again, k in zip(
        partitions, solved(Features(one.path, 9000, 128, threads=3)), (3, 5), strict=True
    ):
        means = np.stack(
            [vectors[found.clusters == number].mean(axis=0, dtype=float) for number in range(1, k + 1)]
        )
        cost = np.square(vectors - means[found.clusters - 1]).sum()
        assert (found.inertia, assessment.assess(one, [found], 0)[0].inertia) == pytest.approx(
            (cost, cost), rel=1e-5
        )
        assert cost < 1.005 * KMeans(k, random_state=0).fit(vectors).inertia_
        assert (found.clusters == again.clusters).all()


def test_neighbours_found_through_cells_are_nearly_all_the_true_ones(monkeypatch):
    points = unit(grouped(6000, 32, 40)[0] - 50)
    exact, _ = neighbours.most_similar(points[:300], points, 10)
    for name, value in (("_MOST_SEARCHED_WHOLE", 0), ("_CELL_SIZE", 100), ("_CANDIDATES", 1200)):
        monkeypatch.setattr(neighbours, name, value)
    found, cosines = neighbours.most_similar(points[:300], points, 10)
    assert np.mean([len({*a} & {*b}) for a, b in zip(exact, found, strict=True)]) > 9.5
    assert cosines == pytest.approx(np.einsum("qd,qkd->qk", points[:300], points[found]), abs=1e-5)


def test_images_beyond_the_maps_sample_land_in_their_own_group(tmp_path, monkeypatch):
    monkeypatch.setattr(maps, "_LANDMARKS", 150)
    vectors, labels = grouped(2000, 64, 5)
    places = maps.lay_out(Features.of(tmp_path / "vectors", vectors - 50)).astype(float)
    centres = np.stack([places[labels == group].mean(axis=0) for group in range(5)])
    assert (np.linalg.norm(places[:, None] - centres, axis=2).argmin(axis=1) == labels).all()
    assert len(np.unique(places, axis=0)) > 1990


@pytest.mark.parametrize("count", [1, 2, 50])
def test_a_map_of_equal_pictures_has_one_place(tmp_path, count):
    places = maps.lay_out(Features.of(tmp_path / "vectors", np.ones((count, 8), np.float32)))
    assert places.tolist() == [[32767, 32767]] * count
