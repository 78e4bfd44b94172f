"""Recording a review."""

from typing import Annotated

from fastapi import Path, Query

from deeptag.clustering.review import folders, reports
from deeptag.core.fields import Page
from deeptag.core.review_reports import Consistency
from deeptag.core.reviews import (
    ClusterNotes,
    ClusterTag,
    FolderReview,
    NotesChange,
    RecordedFolders,
    RecordedVerdicts,
    ReviewScheme,
    SampleLabels,
    SampleMember,
    Verdicts,
    Words,
)
from deeptag.core.tagging import Retagged
from deeptag.gateway.paging import paged
from deeptag.gateway.parameters import Caller, Cursor, Limit, Name, PathId, Services, router_for
from deeptag.storage import cluster_notes, reviews, samples, tables

router = router_for("Reviews")

_SCHEME = "/collections/{name}/review-scheme"
_CLUSTER = "/runs/{run_id}/clusters/{cluster}"
_Number = Annotated[int, Path(ge=0, le=2**30, examples=[1])]


@router.get(_SCHEME)
def get_review_scheme(services: Services, caller: Caller, name: Name) -> ReviewScheme:
    """The key elements that are noted for each cluster. At first: view, type, shape and ornament."""
    with services.catalogue.view(caller, name) as view:
        return cluster_notes.scheme(view)


@router.put(_SCHEME)
def set_review_scheme(services: Services, caller: Caller, name: Name, scheme: ReviewScheme) -> ReviewScheme:
    """Notes that were written under an earlier element stay."""
    with services.catalogue.edit(caller, name) as edit:
        return cluster_notes.set_scheme(edit, scheme)


@router.patch(_CLUSTER)
def describe_cluster(
    services: Services, caller: Caller, run_id: PathId, cluster: _Number, change: NotesChange
) -> ClusterNotes:
    """Names and describes a cluster, and notes its key elements."""
    with services.catalogue.edit_of(caller, tables.runs, run_id) as edit:
        return cluster_notes.update(edit, run_id, cluster, change)


@router.post(f"{_CLUSTER}/tag")
def tag_cluster(
    services: Services, caller: Caller, run_id: PathId, cluster: _Number, request: ClusterTag
) -> Retagged:
    """Gives a tag to the cluster's accepted images, in one step that can be undone."""
    with services.catalogue.edit_of(caller, tables.runs, run_id) as edit:
        return reviews.tag_cluster(edit, run_id, cluster, request.tag)


@router.post("/runs/{run_id}/review/verdicts")
def record_verdicts(
    services: Services, caller: Caller, run_id: PathId, request: Verdicts
) -> RecordedVerdicts:
    """Accepts and rejects members in one reviewer's pass, or settles disagreements. A new verdict replaces the old."""
    with services.catalogue.edit_of(caller, tables.runs, run_id) as edit:
        return reviews.record(edit, run_id, request)


@router.post("/runs/{run_id}/review/folders")
def record_folders(
    services: Services, caller: Caller, run_id: PathId, request: FolderReview
) -> RecordedFolders:
    """Reads a review from an export's file paths: those in a `rejected` folder are rejected, the others accepted."""
    with services.catalogue.edit_of(caller, tables.runs, run_id) as edit:
        return folders.record(edit, run_id, request)


@router.get("/runs/{run_id}/sample")
def list_sample(
    services: Services,
    caller: Caller,
    run_id: PathId,
    reviewer: Annotated[
        Words | None, Query(description="Whose labels to show; the key holder's if omitted.")
    ] = None,
    cursor: Cursor = None,
    limit: Limit = 1000,
) -> Page[SampleMember]:
    """Twenty random members of each cluster, the same for everyone, to be labelled with what they show."""
    with services.catalogue.view_of(caller, tables.runs, run_id) as view:
        return paged(samples.for_coder(view, run_id, reviewer), cursor, limit)


@router.post("/runs/{run_id}/sample/labels")
def label_sample(services: Services, caller: Caller, run_id: PathId, request: SampleLabels) -> Consistency:
    """Records one coder's labels, and answers with the consistency so far."""
    with services.catalogue.edit_of(caller, tables.runs, run_id) as edit:
        samples.label(edit, run_id, request)
        return reports.consistency(edit, run_id)
