from typing import Annotated

from fastapi import Query, Response

from deeptag.classification.exports import example_table
from deeptag.core.classification_reports import (
    AvailableRecipe,
    Classifier,
    Curves,
    Example,
    GroupResult,
    Report,
)
from deeptag.core.classification_requests import (
    PLAIN_RECIPES,
    ComparisonRequest,
    DeepClusterRequest,
    TrainingRequest,
)
from deeptag.core.fields import Page
from deeptag.core.jobs import Job
from deeptag.core.recipes import RECIPES, SUMMARIES
from deeptag.gateway.paging import paged
from deeptag.gateway.parameters import NO_NUL, Caller, Cursor, Limit, Name, PathId, Services, router_for
from deeptag.gateway.tables import TABLE, TableForm, table_download
from deeptag.storage import classifier_examples, classifiers, tables, training_progress

router = router_for("Classifiers")

CLASSIFIER = "/classifiers/{classifier_id}"
Named = Annotated[
    str | None, Query(alias="name", pattern=NO_NUL, description="Only the versions of this one.")
]


@router.post("/collections/{name}/classifiers", status_code=202)
def train_classifier(services: Services, caller: Caller, name: Name, request: TrainingRequest) -> Job:
    """Evaluates a recipe on held-out groups, then fits it to all examples. The job's result is the new version."""
    return services.classification.train(caller, name, request)


@router.post("/collections/{name}/comparisons", status_code=202)
def compare_recipes(services: Services, caller: Caller, name: Name, request: ComparisonRequest) -> Job:
    """Evaluates each recipe, backbone and input on the same folds. No classifier is kept."""
    return services.classification.compare(caller, name, request)


@router.post("/collections/{name}/deepclusters", status_code=202)
def run_deepcluster(services: Services, caller: Caller, name: Name, request: DeepClusterRequest) -> Job:
    """Learns a backbone from the collection's pictures, without labels."""
    return services.classification.deepcluster(caller, name, request)


@router.get("/recipes")
def list_recipes(cursor: Cursor = None, limit: Limit = 100) -> Page[AvailableRecipe]:
    """The ways to train a classifier. Those with settings need the `train` extra on the server."""
    recipes = [
        AvailableRecipe(
            name=name, summary=summary, settings=RECIPES[name].model_dump() if name in RECIPES else {}
        )
        for name, summary in {**PLAIN_RECIPES, **SUMMARIES}.items()
    ]
    return paged(recipes, cursor, limit)


@router.get("/jobs/{job_id}/curves")
def get_learning_curves(services: Services, caller: Caller, job_id: PathId) -> Curves:
    """A curve for each fit of a training job. They grow while it runs."""
    with services.catalogue.view_of(caller, tables.jobs, job_id) as view:
        return training_progress.curves(view, job_id)


@router.get("/classifiers")
def list_all_classifiers(
    services: Services, caller: Caller, named: Named = None, cursor: Cursor = None, limit: Limit = 100
) -> Page[Classifier]:
    """Each version in each collection, newest first."""
    with services.catalogue.database.read() as connection:
        return classifiers.page(connection, caller, None, named, cursor, limit)


@router.get("/collections/{name}/classifiers")
def list_classifiers(
    services: Services, caller: Caller, name: Name, cursor: Cursor = None, limit: Limit = 100
) -> Page[Classifier]:
    """Each version, newest first."""
    with services.catalogue.view(caller, name) as view:
        return classifiers.page(view.connection, caller, view.id, None, cursor, limit)


@router.get(CLASSIFIER)
def get_classifier(services: Services, caller: Caller, classifier_id: PathId) -> Classifier:
    """One version, with its classes."""
    with classifiers.viewing(services.catalogue, caller, classifier_id) as (_, classifier):
        return classifier


@router.delete(CLASSIFIER, status_code=204)
def delete_classifier(services: Services, caller: Caller, classifier_id: PathId) -> None:
    """One version, with its report and predictions. Its suggestions stay in the queue."""
    with classifiers.editing(services.catalogue, caller, classifier_id) as (edit, classifier):
        classifiers.delete(edit, classifier)


@router.get(f"{CLASSIFIER}/report")
def get_classifier_report(services: Services, caller: Caller, classifier_id: PathId) -> Report:
    """How it did on examples that were held out."""
    with classifiers.viewing(services.catalogue, caller, classifier_id) as (view, classifier):
        return classifier_examples.report(view, classifier)


@router.get(f"{CLASSIFIER}/groups")
def list_group_results(
    services: Services, caller: Caller, classifier_id: PathId, cursor: Cursor = None, limit: Limit = 100
) -> Page[GroupResult]:
    """The result for each group that was tested; those with the most errors first."""
    with classifiers.viewing(services.catalogue, caller, classifier_id) as (view, classifier):
        return classifier_examples.group_results(view, classifier, cursor, limit)


@router.get(f"{CLASSIFIER}/examples")
def list_examples(
    services: Services,
    caller: Caller,
    classifier_id: PathId,
    label: Annotated[str | None, Query(description="Only those that were given this label.")] = None,
    predicted: Annotated[str | None, Query(description="Only those for which this was predicted.")] = None,
    mislabelled: Annotated[bool, Query(description="Only those whose label is likely wrong.")] = False,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Example]:
    """The most doubtful first. `label` and `predicted` together give a cell of the confusion matrix."""
    with classifiers.viewing(services.catalogue, caller, classifier_id) as (view, classifier):
        return classifier_examples.page(
            view, classifier, cursor, limit, label=label, predicted=predicted, mislabelled=mislabelled
        )


@router.get(CLASSIFIER + "/examples/export.{form}", **TABLE)
def export_examples(services: Services, caller: Caller, classifier_id: PathId, form: TableForm) -> Response:
    """A row for each example, with its group, its fold and its held-out prediction."""
    with classifiers.viewing(services.catalogue, caller, classifier_id) as (view, classifier):
        examples = classifier_examples.every(view, classifier)
    return table_download(example_table(examples), form, f"examples-{classifier_id}")
