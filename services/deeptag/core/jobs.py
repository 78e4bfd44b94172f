from datetime import datetime
from typing import Literal

from pydantic import Field

from deeptag.core.classification_reports import (
    ApplyResult,
    ComparisonResult,
    DeepClusterResult,
    TrainingResult,
)
from deeptag.core.clustering import ClusteringResult
from deeptag.core.duplicates import SweepResult
from deeptag.core.fields import Record
from deeptag.core.ingestion import BackfillResult, ImportResult
from deeptag.core.maintenance import VerifyResult
from deeptag.core.maps import MapResult
from deeptag.core.sheet_imports import SheetResult
from deeptag.core.studies import StudyResult
from deeptag.core.tagging import TagAuditResult
from deeptag.core.vocabularies import VocabularyResult

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
JobResult = (
    TrainingResult
    | ComparisonResult
    | ApplyResult
    | DeepClusterResult
    | ImportResult
    | BackfillResult
    | ClusteringResult
    | SweepResult
    | VerifyResult
    | StudyResult
    | MapResult
    | TagAuditResult
    | SheetResult
    | VocabularyResult
)
UNFINISHED = ("queued", "running")


class JobError(Record):
    kind: str
    detail: str


class Job(Record):
    id: int
    collection: str
    kind: str = Field(examples=["import"])
    status: JobStatus
    done: int
    total: int | None
    """Null until the work has been counted."""
    result: JobResult | None
    """Set at the end. A cancelled import reports what it had done."""
    error: JobError | None
    """Why it failed; or, while it is queued, what it is waiting for."""
    created_at: datetime
    finished_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED
