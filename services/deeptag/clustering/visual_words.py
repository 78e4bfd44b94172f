"""Bag of visual words: SIFT points, a vocabulary fitted to the selection, and a histogram for each image."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from deeptag.clustering.features import sampled_rows
from deeptag.clustering.workspace import Workspace
from deeptag.core.arrays import Vectors
from deeptag.core.errors import InvalidInput
from deeptag.core.geometry import unit
from deeptag.core.studies import VISUAL_WORDS
from deeptag.jobs.running import RunningJob
from deeptag.storage import images, masters, study_vectors
from deeptag.storage.blobs import BlobStore
from deeptag.storage.images import StoredPicture
from deeptag.storage.statements import batches

_WORDS = 500
_SIDE = 256
_POINTS = 500
_VOCABULARY_IMAGES = 300
_IMAGES_A_CALL = 32


def extract(workspace: Workspace, job: RunningJob, image_ids: Sequence[int], seed: int) -> str:
    """Returns the revision, which is this job's own since the vocabulary is."""
    with job.view() as view:
        found = images.pictures_by_id(view, image_ids)
    pictures = [found[image_id] for image_id in sorted(found) if found[image_id].preview]
    sample = [pictures[row] for row in sampled_rows(len(pictures), _VOCABULARY_IMAGES, seed)]
    described = workspace.each(
        job, partial(_describe, workspace.blobs), list(batches(sample, _IMAGES_A_CALL))
    )
    points = [each for _, batch in described for each in batch if len(each)]
    if not points:
        raise InvalidInput("none of the images has a picture with points to make words of")
    vocabulary = workspace.compute(job, _vocabulary, np.concatenate(points), seed)
    revision = f"job-{job.id}"
    count_words = partial(_histograms, workspace.blobs, vocabulary)
    for batch, histograms in workspace.each(job, count_words, list(batches(pictures, _IMAGES_A_CALL))):
        with job.edit() as edit:
            study_vectors.add(edit, VISUAL_WORDS, revision, dict(zip(batch, histograms, strict=True)))
        job.advance(len(batch))
    return revision


def _describe(blobs: BlobStore, pictures: Sequence[StoredPicture]) -> list[Vectors]:
    from deeptag.imaging.opencv import cv2
    from deeptag.imaging.previews import read_preview

    sift = cv2.SIFT.create(_POINTS)
    described = []
    for picture in pictures:
        grey = cv2.cvtColor(
            read_preview(blobs.get("previews", masters.preview_of(picture))), cv2.COLOR_RGB2GRAY
        )
        _, points = sift.detectAndCompute(
            cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), None
        )
        described.append(
            np.zeros((0, 128), np.float32) if points is None else unit(np.sqrt(points, dtype=np.float32))
        )
    return described


def _vocabulary(points: Vectors, seed: int) -> Vectors:
    from sklearn.cluster import MiniBatchKMeans

    fitted = MiniBatchKMeans(
        min(_WORDS, len(points)), n_init=1, batch_size=2048, max_iter=10, random_state=seed
    )
    return np.asarray(fitted.fit(points).cluster_centers_)


def _histograms(blobs: BlobStore, vocabulary: Vectors, pictures: Sequence[StoredPicture]) -> Vectors:
    """Square roots of the shares, so that a few frequent words do not decide every distance."""
    half_squares = np.square(vocabulary).sum(axis=1) / 2
    counts = [
        np.bincount((points @ vocabulary.T - half_squares).argmax(axis=1), minlength=len(vocabulary))
        for points in _describe(blobs, pictures)
    ]
    return unit(np.sqrt(counts, dtype=np.float32))
