from collections.abc import Iterator
from typing import Annotated

from fastapi import File, Form, Query, Response, UploadFile

from deeptag.classification.exports import prediction_table
from deeptag.core import limits
from deeptag.core.classification import (
    ApplyRequest,
    Classified,
    ClassifyOptions,
    ClassifyQuery,
    LabellingQueue,
    PredictedImage,
    QueueRequest,
)
from deeptag.core.fields import Page
from deeptag.core.jobs import Job
from deeptag.gateway.forms import json_field, received, validated
from deeptag.gateway.parameters import Caller, Cursor, Limit, Name, PathId, Services, router_for
from deeptag.gateway.routes.classifiers import CLASSIFIER
from deeptag.gateway.tables import TABLE, TableForm, table_download
from deeptag.storage import classifiers, predictions

router = router_for("Classifying")

Label = Annotated[str | None, Query(description="Only images that are predicted to be this.")]
Least = Annotated[
    float | None,
    Query(ge=0, le=1, description="Of `label`, and then 0.5 if omitted; or else of the likeliest class."),
]


@router.post(f"{CLASSIFIER}/classify")
def classify_image(
    services: Services, caller: Caller, classifier_id: PathId, query: ClassifyQuery
) -> Classified:
    """Classifies an image of the classifier's collection, or a box on it."""
    return services.classification.classify(caller, classifier_id, query)


@router.post(f"{CLASSIFIER}/classify/upload")
def classify_upload(
    services: Services,
    caller: Caller,
    classifier_id: PathId,
    file: Annotated[UploadFile, File(description="The picture. It is not stored.")],
    k: Annotated[int, Form(description="How many classes.")] = 3,
    box: Annotated[str | None, Form(description="Only this part: x, y, width and height, in JSON.")] = None,
    nearest: Annotated[int, Form(description="How many of the most similar labelled examples.")] = 0,
    heat_map: Annotated[bool, Form(description="Show which parts speak for the likeliest class.")] = False,
) -> Classified:
    """Classifies an uploaded picture, or a box within it."""
    options = validated(ClassifyOptions, k=k, box=json_field("box", box), nearest=nearest, heat_map=heat_map)
    with received([file], services.settings.scratch) as (upload,):
        return services.classification.classify_upload(caller, classifier_id, upload, options)


@router.post(f"{CLASSIFIER}/predictions", status_code=202)
def apply_classifier(services: Services, caller: Caller, classifier_id: PathId, request: ApplyRequest) -> Job:
    """Classifies the collection. Predictions can then be listed and filtered by, and are suggested as tags."""
    return services.classification.apply(caller, classifier_id, request)


@router.delete(f"{CLASSIFIER}/following", status_code=204)
def stop_following(services: Services, caller: Caller, classifier_id: PathId) -> None:
    """No version of this classifier that you can see classifies new images any more."""
    with classifiers.editing(services.catalogue, caller, classifier_id) as (edit, classifier):
        classifiers.stop_following(edit, classifier)


@router.get(f"{CLASSIFIER}/predictions")
def list_predictions(
    services: Services,
    caller: Caller,
    classifier_id: PathId,
    label: Label = None,
    min_probability: Least = None,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[PredictedImage]:
    """In the order in which the images were added."""
    with classifiers.viewing(services.catalogue, caller, classifier_id) as (view, classifier):
        return predictions.page(view, classifier, label, min_probability, cursor, limit)


@router.get(CLASSIFIER + "/predictions/export.{form}", **TABLE)
def export_predictions(
    services: Services,
    caller: Caller,
    classifier_id: PathId,
    form: TableForm,
    label: Label = None,
    min_probability: Least = None,
) -> Response:
    """A row for each image and each of its classes, ranked from 1."""

    def page_after(cursor: str | None) -> Page[PredictedImage]:
        return list_predictions(
            services, caller, classifier_id, label, min_probability, cursor, limits.PAGE_SIZE
        )

    def every(page: Page[PredictedImage]) -> Iterator[PredictedImage]:
        yield from page.items
        while page.next_cursor:
            page = page_after(page.next_cursor)
            yield from page.items

    return table_download(prediction_table(every(page_after(None))), form, f"predictions-{classifier_id}")


@router.post("/collections/{name}/labelling-queue")
def get_labelling_queue(
    services: Services, caller: Caller, name: Name, request: QueueRequest
) -> LabellingQueue:
    """Unlabelled images, the most informative first: the most typical, or a classifier's closest calls."""
    return services.classification.labelling_queue(caller, name, request)
