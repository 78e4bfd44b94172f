from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from deeptag.client.calls import Calls, in_collection
from deeptag.client.connection import FilePath, Repeated, route
from deeptag.core.jobs import Job
from deeptag.core.review_reports import Comparison, Consistency, RunReview, TagFrequencies
from deeptag.core.reviews import (
    ClusterNotes,
    Disagreement,
    FolderReview,
    MemberOrder,
    NotesChange,
    Outcome,
    RecordedFolders,
    RecordedVerdicts,
    ReviewedMember,
    ReviewScheme,
    SampleMember,
    Verdicts,
)
from deeptag.core.spreadsheets import TableFormat
from deeptag.core.studies import Study, StudyRequest
from deeptag.core.tagging import Retagged
from deeptag.core.tags import TagSpec

Shown = Literal["central", "random"]


class ReviewCalls(Calls):
    def start_study(self, collection: str, request: StudyRequest) -> Job:
        return self._connection.call(Job, "POST", in_collection(collection, "studies"), request)

    def studies(self, collection: str) -> Iterator[Study]:
        return self._connection.pages(Study, in_collection(collection, "studies"))

    def study(self, study_id: int) -> Study:
        return self._connection.call(Study, "GET", route("studies", study_id))

    def review_scheme(self, collection: str) -> ReviewScheme:
        return self._connection.call(ReviewScheme, "GET", in_collection(collection, "review-scheme"))

    def set_review_scheme(self, collection: str, scheme: ReviewScheme) -> ReviewScheme:
        return self._connection.call(ReviewScheme, "PUT", in_collection(collection, "review-scheme"), scheme)

    def describe_cluster(self, run_id: int, cluster: int, change: NotesChange) -> ClusterNotes:
        path = route("runs", run_id, "clusters", cluster)
        return self._connection.call(
            ClusterNotes, "PATCH", path, change.model_dump_json(exclude_unset=True).encode()
        )

    def tag_cluster(self, run_id: int, cluster: int, tag: str | TagSpec) -> Retagged:
        return self._connection.call(
            Retagged, "POST", route("runs", run_id, "clusters", cluster, "tag"), {"tag": tag}
        )

    def record_verdicts(self, run_id: int, request: Verdicts) -> RecordedVerdicts:
        return self._connection.call(
            RecordedVerdicts, "POST", route("runs", run_id, "review", "verdicts"), request
        )

    def record_folders(self, run_id: int, request: FolderReview) -> RecordedFolders:
        return self._connection.call(
            RecordedFolders, "POST", route("runs", run_id, "review", "folders"), request
        )

    def review(self, run_id: int, *, reviewer: str | None = None, round: int | None = None) -> RunReview:
        return self._connection.call(
            RunReview, "GET", route("runs", run_id, "review"), reviewer=reviewer, round=round
        )

    def reviewed_members(
        self,
        run_id: int,
        cluster: int | None = None,
        *,
        order: MemberOrder = "misfits",
        outcome: Outcome | None = None,
        reviewer: str | None = None,
        round: int | None = None,
    ) -> Iterator[ReviewedMember]:
        query = {"cluster": cluster, "order": order, "outcome": outcome, "reviewer": reviewer, "round": round}
        return self._connection.pages(ReviewedMember, route("runs", run_id, "review", "members"), **query)

    def disagreements(self, run_id: int) -> Iterator[Disagreement]:
        return self._connection.pages(Disagreement, route("runs", run_id, "review", "disagreements"))

    def export_review(self, run_id: int, target: FilePath, form: TableFormat = "csv") -> None:
        self._connection.download(route("runs", run_id, "review") + f"/export.{form}", target)

    def sample(self, run_id: int, reviewer: str | None = None) -> Iterator[SampleMember]:
        return self._connection.pages(SampleMember, route("runs", run_id, "sample"), reviewer=reviewer)

    def label_sample(
        self, run_id: int, labels: Mapping[int, str | None], reviewer: str | None = None
    ) -> Consistency:
        body = {"labels": dict(labels), "reviewer": reviewer}
        return self._connection.call(Consistency, "POST", route("runs", run_id, "sample", "labels"), body)

    def run_tags(self, run_id: int, most: int | None = None) -> TagFrequencies:
        return self._connection.call(TagFrequencies, "GET", route("runs", run_id, "tags"), most=most)

    def download_collage(
        self, run_id: int, target: FilePath, members: Shown = "central", columns: int | None = None
    ) -> None:
        self._connection.download(
            route("runs", run_id) + "/collage.jpg", target, members=members, columns=columns
        )

    def comparison(
        self, collection: str, *, study: int | None = None, runs: Sequence[int] = ()
    ) -> Comparison:
        return self._connection.call(
            Comparison, "GET", in_collection(collection, "comparison"), study=study, run=Repeated(runs)
        )

    def export_comparison(
        self,
        collection: str,
        target: FilePath,
        form: TableFormat = "csv",
        *,
        study: int | None = None,
        runs: Sequence[int] = (),
    ) -> None:
        path = in_collection(collection, "comparison") + f"/export.{form}"
        self._connection.download(path, target, study=study, run=Repeated(runs))

    def export_report(
        self,
        collection: str,
        target: FilePath,
        members: Shown = "central",
        *,
        study: int | None = None,
        runs: Sequence[int] = (),
    ) -> None:
        """Writes one self-contained HTML file."""
        path = in_collection(collection, "comparison") + "/report.html"
        self._connection.download(path, target, members=members, study=study, run=Repeated(runs))
