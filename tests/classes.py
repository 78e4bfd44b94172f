"""Labelled vectors, and short ways to train on them."""

import numpy as np

from deeptag.client import TrainingRequest, TrainingResult
from tests.photos import DIMENSION

KINDS = ("bell", "lotus", "prang")
CENTRES = np.random.default_rng(99).normal(size=(len(KINDS), DIMENSION))


def around(kinds, noise=1.0, seed=0):
    """A vector for each of the numbers in `kinds`."""
    scatter = np.random.default_rng(seed).normal(size=(len(kinds), DIMENSION))
    return (CENTRES[list(kinds)] + noise * scatter).astype(np.float32)


def tag(client, collection, image_ids, *paths, facet="type"):
    client.retag(collection, {"ids": list(image_ids)}, add=[{"path": path, "facet": facet} for path in paths])


def trained(client, collection, name="type", **request):
    request = TrainingRequest(name=name, **{"labels": {"facet": "type"}} | request)
    return client.result(client.train(collection, request), TrainingResult)


def report(client, collection, **request):
    return client.classifier_report(trained(client, collection, **request).classifier.id)
