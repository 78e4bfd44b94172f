from typing import Self

from deeptag.client.administration import AdministrationCalls
from deeptag.client.classifiers import ClassifierCalls
from deeptag.client.clustering import ClusteringCalls
from deeptag.client.collections import CollectionCalls
from deeptag.client.connection import Connection
from deeptag.client.connections import ConnectionCalls
from deeptag.client.duplicates import DuplicateCalls
from deeptag.client.exchange import ExchangeCalls
from deeptag.client.images import ImageCalls
from deeptag.client.jobs import JobCalls
from deeptag.client.reviews import ReviewCalls
from deeptag.client.search import SearchCalls
from deeptag.client.tagging import TaggingCalls


class Client(
    CollectionCalls,
    ImageCalls,
    SearchCalls,
    DuplicateCalls,
    ClusteringCalls,
    AdministrationCalls,
    JobCalls,
    ReviewCalls,
    TaggingCalls,
    ClassifierCalls,
    ExchangeCalls,
    ConnectionCalls,
):
    """A method for each route. Failures raise `DeepTagError`'s subclasses. Threads may share one."""

    def __init__(self, url: str, key: str, *, timeout: float | None = None) -> None:
        self._connection = Connection(url, key, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()
