"""A typed client for the REST API."""

from deeptag.client.api import Client
from deeptag.core.access import NewKey
from deeptag.core.box import Box
from deeptag.core.clustering import ClusteringRequest, ClusteringResult
from deeptag.core.collections import CollectionChange
from deeptag.core.duplicates import SweepResult
from deeptag.core.errors import DeepTagError
from deeptag.core.filters import Filter, Range
from deeptag.core.images import ImageChange
from deeptag.core.ingestion import BackfillResult, ImageDetails, ImportResult
from deeptag.core.maintenance import VerifyResult
from deeptag.core.tags import TagSpec

__all__ = [
    "BackfillResult",
    "Box",
    "Client",
    "ClusteringRequest",
    "ClusteringResult",
    "CollectionChange",
    "DeepTagError",
    "Filter",
    "ImageChange",
    "ImageDetails",
    "ImportResult",
    "NewKey",
    "Range",
    "SweepResult",
    "TagSpec",
    "VerifyResult",
]
