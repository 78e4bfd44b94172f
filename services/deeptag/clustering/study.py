"""The job that clusters one selection with several kinds of features."""

from collections.abc import Sequence

from deeptag.clustering import visual_words
from deeptag.clustering.solving import check_size, curve_up_to, solve
from deeptag.clustering.workspace import Selection, Workspace, selected_count
from deeptag.core.clustering import RunSettings
from deeptag.core.errors import Conflict, InvalidInput, WeightsUnavailable
from deeptag.core.filters import Filter
from deeptag.core.studies import (
    STUDY_PART,
    VISUAL_WORDS,
    ImagesToEmbed,
    StudyRequest,
    StudyResult,
    UnavailableModel,
)
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.parts import run_parts
from deeptag.jobs.running import RunningJob
from deeptag.storage import images, models, spaces, studies
from deeptag.storage.catalogue import View
from deeptag.storage.statements import batches

STUDY = "study"

_IMAGES_A_PART = 128
# The width of VGG's first dense layer, and what is kept of it.
_WIDE_FEATURES, _WIDE_COMPONENTS = 4096, 200


def check(view: View, request: StudyRequest) -> None:
    for model in set(request.models) - {VISUAL_WORDS}:
        models.require_usable(view.connection, view.scope, model)
    check_size(request.k, None, selected_count(view, None, request.filter, "study"), None)


def run(workspace: Workspace, queue: JobQueue, job: RunningJob, request: StudyRequest) -> StudyResult:
    with job.view() as view:
        check(view, request)
        # Fixed now, so that every backbone sees the same images although the collection changes.
        image_ids = images.matching_ids(view, request.filter)
        stored = {space.model: space.revision for space in spaces.spaces_of(view) if space.ready}
    solving_steps = len({*request.k, *curve_up_to(request.elbow_max_k, len(image_ids))})
    steps = {model: solving_steps + len(image_ids) * (model not in stored) for model in request.models}
    job.total = sum(steps.values())
    unavailable: list[UnavailableModel] = []
    made, elbows, left_out = [], [], {}
    for model in steps:
        finish = job.done + steps[model]
        try:
            revision = stored.get(model) or _extract(workspace, queue, job, model, image_ids, request.seed)
            with workspace.selection(
                job, model, revision, Filter.model_construct(ids=image_ids)
            ) as selection:
                new, elbow = solve(
                    workspace, job, selection, _settings(request, selection), request.k, request.elbow_max_k
                )
        except (WeightsUnavailable, InvalidInput, Conflict) as error:
            if len(unavailable) == len(steps) - 1:
                raise type(error)(
                    "; ".join([*(f"{one.model}: {one.reason}" for one in unavailable), f"{model}: {error}"])
                ) from None
            unavailable.append(UnavailableModel(model=model, reason=str(error)))
        else:
            made += new
            elbows += [elbow] if elbow else []
            left_out[model] = len(image_ids) - len(selection.image_ids)
        job.advance(finish - job.done)
    with job.edit() as edit:
        study_id = studies.add(edit, job.id, request, made, elbows, unavailable)
    return StudyResult(
        study_id=study_id, left_out={model: count for model, count in left_out.items() if count}
    )


def _extract(
    workspace: Workspace, queue: JobQueue, job: RunningJob, model: str, image_ids: Sequence[int], seed: int
) -> str:
    """Returns the revision under which the vectors are stored."""
    if model == VISUAL_WORDS:
        return visual_words.extract(workspace, job, image_ids, seed)
    revisions: set[str] = set()
    # The first part is small and goes alone, so that weights which cannot be had are asked for once.
    for share in (image_ids[:1], image_ids[1:]):
        parts = (ImagesToEmbed(model=model, image_ids=batch) for batch in batches(share, _IMAGES_A_PART))
        run_parts(job, queue, STUDY_PART, parts, lambda result: revisions.add(result["revision"]))
    if len(revisions) > 1:
        raise Conflict("its weights changed during the study; run the study again")
    return revisions.pop()


def _settings(request: StudyRequest, selection: Selection) -> RunSettings:
    settings = RunSettings.model_validate(request.model_dump())
    if settings.pca is None and selection.features.dimension >= _WIDE_FEATURES:
        settings.pca = min(_WIDE_COMPONENTS, len(selection.image_ids))
    return settings
