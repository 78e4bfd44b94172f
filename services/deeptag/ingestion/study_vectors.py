"""Embedding a study's selection with a backbone that the collection does not have."""

from contextlib import closing, suppress
from functools import partial

from deeptag.core.errors import FILE_FAULTS
from deeptag.core.studies import STUDY_PART, EmbeddedImages, ImagesToEmbed
from deeptag.ingestion.backfill import picture_file
from deeptag.ingestion.tools import Tools
from deeptag.jobs.running import JobRunner, RunningJob
from deeptag.storage import study_vectors


def handle_jobs(runner: JobRunner, tools: Tools) -> None:
    runner.handle(STUDY_PART, ImagesToEmbed, partial(_embed, tools))


def _embed(tools: Tools, job: RunningJob, request: ImagesToEmbed) -> EmbeddedImages:
    with job.view() as view:
        precision = view.precision
    model = tools.embedder.prepare(request.model, precision)
    with job.view() as view:
        pictures = study_vectors.lacking(view, model.name, model.revision, request.image_ids)
    job.advance(len(request.image_ids) - len(pictures))
    made = {}
    for picture, pending in tools.embedder.pool.in_order(
        pictures,
        lambda picture: tools.embedder.start(picture_file(tools.blobs, picture), [model.name], precision),
    ):
        # The study counts the images that were left without a vector.
        with closing(pending), suppress(*FILE_FAULTS):
            made[picture] = pending.embedded().vectors[model.name]
        job.advance()
    with job.edit() as edit:
        study_vectors.add(edit, model.name, model.revision, made)
    return EmbeddedImages(model=model.name, revision=model.revision, embedded=len(made), failed=[])
