from typing import Annotated

from fastapi import Depends, Query, Response

from deeptag.clustering import study
from deeptag.clustering.review import document, reports
from deeptag.clustering.review import tables as review_tables
from deeptag.clustering.review.collages import Choice
from deeptag.core.fields import Id, Page
from deeptag.core.jobs import Job
from deeptag.core.review_reports import Comparison
from deeptag.core.studies import Study, StudyRequest
from deeptag.gateway.parameters import (
    Caller,
    Cursor,
    Limit,
    Name,
    PathId,
    Services,
    binary,
    download,
    router_for,
)
from deeptag.gateway.tables import TABLE, TableForm, table_download
from deeptag.storage import studies
from deeptag.storage.tables import workbench

router = router_for("Studies")

_COMPARISON = "/collections/{name}/comparison"


@router.post("/collections/{name}/studies", status_code=202)
def start_study(services: Services, caller: Caller, name: Name, request: StudyRequest) -> Job:
    """Clusters one selection with each backbone and K. A backbone that cannot be had is reported; the others go on."""
    with services.catalogue.view(caller, name, "curate") as view:
        study.check(view, request)
    return services.jobs.start(caller, view.id, study.STUDY, request)


@router.get("/collections/{name}/studies")
def list_studies(
    services: Services, caller: Caller, name: Name, cursor: Cursor = None, limit: Limit = 100
) -> Page[Study]:
    """Oldest first."""
    with services.catalogue.view(caller, name) as view:
        return studies.page(view, cursor, limit)


@router.get("/studies/{study_id}")
def get_study(services: Services, caller: Caller, study_id: PathId) -> Study:
    """Its runs, with silhouettes and cluster sizes, and its elbow curves."""
    with services.catalogue.view_of(caller, workbench.studies, study_id) as view:
        return studies.get(view, study_id)


def _comparison(
    services: Services,
    caller: Caller,
    name: Name,
    study: Annotated[Id | None, Query(description="Compare this study's runs.")] = None,
    run: Annotated[tuple[Id, ...], Query(description="Compare this run too; repeat for several.")] = (),
) -> Comparison:
    with services.catalogue.view(caller, name) as view:
        return reports.compare(view, study, run)


Compared = Annotated[Comparison, Depends(_comparison)]


@router.get(_COMPARISON)
def compare_runs(comparison: Compared) -> Comparison:
    """Rejections and consistency for each run, the solution to choose, and whether the differences are significant."""
    return comparison


@router.get(f"{_COMPARISON}/export.{{form}}", **TABLE)
def export_comparison(comparison: Compared, form: TableForm) -> Response:
    """A row for each cluster of each run."""
    return table_download(review_tables.of_clusters(comparison), form, "comparison")


@router.get(f"{_COMPARISON}/report.html", **binary("text/html"))
def export_report(
    services: Services,
    caller: Caller,
    name: Name,
    comparison: Compared,
    members: Annotated[Choice, Query(description="Which members the collages show.")] = "central",
) -> Response:
    """One file with the figures, charts and collages, which opens anywhere without DeepTag."""
    with services.catalogue.view(caller, name) as view:
        contents = document.contents(view, comparison, members)
    return download(document.as_html(services.blobs, contents, members), "text/html", "report.html")
