"""A typed client for the REST API."""

from deeptag.client.api import Client
from deeptag.core.access import NewKey
from deeptag.core.box import Box
from deeptag.core.classification import ApplyRequest, QueueRequest
from deeptag.core.classification_reports import (
    ApplyResult,
    ComparisonResult,
    DeepClusterResult,
    TrainingResult,
)
from deeptag.core.classification_requests import (
    ComparisonRequest,
    DataSplit,
    DeepClusterRequest,
    LabelRow,
    Labels,
    TrainingRequest,
)
from deeptag.core.clustering import ClusteringRequest, ClusteringResult, Derivation
from deeptag.core.collections import CollectionChange
from deeptag.core.duplicates import SweepResult
from deeptag.core.errors import DeepTagError
from deeptag.core.fetching import UrlEntry
from deeptag.core.filters import Filter, Range
from deeptag.core.images import ImageChange
from deeptag.core.ingestion import BackfillResult, ImageDetails, ImportResult, OfferedFile
from deeptag.core.jobs import Job
from deeptag.core.maintenance import VerifyResult
from deeptag.core.maps import MapResult
from deeptag.core.reviews import FolderReview, NotesChange, ReviewScheme, Verdicts
from deeptag.core.sheet_imports import SheetResult
from deeptag.core.studies import StudyRequest, StudyResult
from deeptag.core.tagging import TagAuditResult
from deeptag.core.tags import TagSpec
from deeptag.core.vocabularies import VocabularyResult

__all__ = [
    "ApplyRequest",
    "ApplyResult",
    "BackfillResult",
    "Box",
    "Client",
    "ClusteringRequest",
    "ClusteringResult",
    "CollectionChange",
    "ComparisonRequest",
    "ComparisonResult",
    "DataSplit",
    "DeepClusterRequest",
    "DeepClusterResult",
    "DeepTagError",
    "Derivation",
    "Filter",
    "FolderReview",
    "ImageChange",
    "ImageDetails",
    "ImportResult",
    "Job",
    "LabelRow",
    "Labels",
    "MapResult",
    "NewKey",
    "NotesChange",
    "OfferedFile",
    "QueueRequest",
    "Range",
    "ReviewScheme",
    "SheetResult",
    "StudyRequest",
    "StudyResult",
    "SweepResult",
    "TagAuditResult",
    "TagSpec",
    "TrainingRequest",
    "TrainingResult",
    "UrlEntry",
    "Verdicts",
    "VerifyResult",
    "VocabularyResult",
]
