"""The job that splits a cluster, merges several or moves images. The run stays, and a new one is made."""

from dataclasses import replace

import numpy as np
import sqlalchemy as sa

from deeptag.clustering import assessment, kmeans, lloyd
from deeptag.clustering.features import Features, prepared
from deeptag.clustering.workspace import Selection, Workspace
from deeptag.core.arrays import Ids
from deeptag.core.clustering import ClusteringResult, Derivation, Run, Split
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Record
from deeptag.jobs.running import RunningJob
from deeptag.storage import cluster_notes, reviews, runs
from deeptag.storage.catalogue import View
from deeptag.storage.tables import images, run_members

DERIVATION = "derivation"


class RunDerivation(Record):
    run_id: int
    step: Derivation


def check(view: View, run_id: int, step: Derivation) -> Run:
    parent = runs.get(view, run_id)
    runs.require_clusters(
        parent,
        step.split.cluster if step.split else None,
        step.move.to if step.move else None,
        *step.merge or (),
    )
    if step.split and step.split.into > (size := runs.sizes_now(view, parent).get(step.split.cluster, 0)):
        raise InvalidInput(
            f"cluster {step.split.cluster} has {size} images, too few for {step.split.into} parts"
        )
    if step.move and set(runs.require_members(view, run_id, step.move.image_ids).values()) == {step.move.to}:
        raise InvalidInput(f"those images are already in cluster {step.move.to}")
    return parent


def run(workspace: Workspace, job: RunningJob, request: RunDerivation) -> ClusteringResult:
    step = request.step
    with job.view() as view:
        parent = check(view, request.run_id, step)
    # The new run keeps the members that this caller may not see.
    job.see_everything()
    with job.view() as view:
        clusters_before = runs.clusters_of(view, parent.id)
    unchanged_member = sa.exists().where(
        run_members.c.run_id == parent.id,
        run_members.c.image_id == images.c.id,
        run_members.c.version == images.c.version,
    )
    settings = parent.settings
    with workspace.selection(job, parent.model, parent.revision, unchanged_member) as selection:
        components = settings.pca and min(settings.pca, len(selection.image_ids))
        features = workspace.compute(
            job, prepared, selection.features, settings.seed, settings.normalise, components
        )
        before = np.array([clusters_before[image_id] for image_id in selection.image_ids.tolist()])
        after, description = _stepped(
            workspace, job, replace(selection, features=features), parent, step, before
        )
        # A cluster that was emptied leaves no gap in the numbers.
        partition = workspace.compute(job, lloyd.as_given, features, after)
        (solution,) = workspace.compute(job, assessment.assess, features, [partition], settings.seed)
    new = runs.NewRun(
        parent.model, parent.revision, settings, selection.image_ids, selection.versions, solution
    )
    # A verdict says that an image fits its cluster, and so does not hold for a cluster that is new to it.
    rehomed = before == step.split.cluster if step.split else (after != before) & (step.merge is None)
    with job.edit() as edit:
        if not runs.of_job(edit, job.id):
            made = runs.add(edit, job.id, new, parent_id=parent.id, derivation=description)
            reviews.carry_over(edit, parent.id, made.id, selection.image_ids[rehomed].tolist())
            heirs = {int(number): place for place, number in enumerate(np.unique(after), 1)}
            cluster_notes.carry_over(edit, parent.id, made.id, heirs, step.merge or ())
        return ClusteringResult(runs=runs.of_job(edit, job.id), elbows=[])


def _stepped(
    workspace: Workspace, job: RunningJob, selection: Selection, parent: Run, step: Derivation, before: Ids
) -> tuple[Ids, str]:
    after = before.copy()
    if step.merge:
        after[np.isin(before, step.merge)] = min(step.merge)
        return after, f"merged clusters {', '.join(map(str, sorted(set(step.merge))))}"
    if step.move:
        after[np.isin(selection.image_ids, step.move.image_ids)] = step.move.to or parent.k + 1
        return after, f"moved images to {f'cluster {step.move.to}' if step.move.to else 'a new cluster'}"
    assert step.split is not None
    rows = np.flatnonzero(before == step.split.cluster)
    parts = workspace.compute(job, _split, selection.features, rows, step.split, parent.settings.seed)
    after[rows] = np.where(parts == 1, step.split.cluster, parent.k + parts - 1)
    return after, f"split cluster {step.split.cluster} into {step.split.into}"


def _split(features: Features, rows: Ids, split: Split, seed: int) -> Ids:
    part = Features.of(features.path.with_name("part"), features.rows(rows))
    if part.count >= split.into:
        sketch = kmeans.sketch(part, seed)
        (found,) = kmeans.finish(part, sketch, [kmeans.partition(part, sketch, seed, split.into)])
        if len(found.centres) == split.into:
            return found.clusters
    raise InvalidInput(f"cluster {split.cluster} has fewer than {split.into} different pictures")
