"""The job that queues tags which an image's neighbours speak against, and tags which they have and it lacks."""

from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from deeptag.clustering import tag_votes
from deeptag.clustering.tag_votes import FEWEST_HOLDERS, Facet
from deeptag.clustering.workspace import Selection, Workspace, selected_count
from deeptag.core.arrays import Ids
from deeptag.core.errors import InvalidInput
from deeptag.core.tagging import TagAudit, TagAuditResult
from deeptag.core.tags import SEPARATOR, TagSpec
from deeptag.jobs.running import RunningJob
from deeptag.storage import spaces, suggestions
from deeptag.storage.catalogue import View
from deeptag.storage.spaces import Space
from deeptag.storage.suggestions import Proposal
from deeptag.storage.tables import image_tags, images, tags
from deeptag.storage.tables.workbench import suggestions as queued
from deeptag.storage.tags import folded_facet

TAG_AUDIT = "tag-audit"
SOURCE = "neighbours"

_Links = list[tuple[int, str]]
"""Image ids, each with a tag's path."""


def check(view: View, request: TagAudit) -> Space:
    space = spaces.ready_space(view, request.model)
    selected_count(view, space, None, "audit")
    if view.connection.execute(_links_query(view, request).limit(1)).first() is None:
        of_facet = f" of the facet '{request.facet}'" if request.facet else ""
        raise InvalidInput(f"no image in '{view.name}' has a tag{of_facet} to compare with; tag some first")
    return space


def run(workspace: Workspace, job: RunningJob, request: TagAudit) -> TagAuditResult:
    with job.view() as view:
        space = check(view, request)
        by_facet: dict[str, _Links] = {}
        spelling: dict[str, str | None] = {}
        for image_id, path, facet, folded in view.connection.execute(_links_query(view, request)):
            by_facet.setdefault(folded, []).append((image_id, path))
            spelling[folded] = facet
    job.total = len(by_facet)
    proposals = []
    with workspace.selection(job, space.model, space.revision, None) as selection:
        for folded, links in by_facet.items():
            proposals += _proposals(workspace, job, selection, spelling[folded], links)
            job.advance()
    with job.edit() as edit:
        audited = queued.c.tag_id.in_(sa.select(tags.c.id).where(_in_facet(edit, request)))
        suggestions.withdraw(
            edit, SOURCE, audited, queued.c.image_id.in_(sa.select(images.c.id).where(edit.visible))
        )
        counts = {
            action: suggestions.offer(edit, SOURCE, [one for one in proposals if one.action == action])
            for action in ("remove", "add")
        }
    return TagAuditResult(doubtful=counts["remove"], missing=counts["add"])


def _proposals(
    workspace: Workspace, job: RunningJob, of: Selection, facet: str | None, links: _Links
) -> list[Proposal]:
    row_of = {image_id: row for row, image_id in enumerate(of.image_ids.tolist())}
    links = [link for link in links if link[0] in row_of]
    if len({image_id for image_id, _ in links}) < FEWEST_HOLDERS:
        return []
    paths = sorted({path for _, path in links})
    number_of = {path: number for number, path in enumerate(paths)}
    given = np.array([(row_of[image_id], number_of[path]) for image_id, path in links])
    found = workspace.compute(job, tag_votes.findings, of.features, Facet(given, _broader(paths), len(paths)))
    specs = [TagSpec(path=path, facet=facet) for path in paths]
    return [
        Proposal(
            int(of.image_ids[one.row]),
            int(of.versions[one.row]),
            specs[one.tag],
            one.score,
            one.action,
            None if one.instead is None else specs[one.instead],
        )
        for one in found
    ]


def _broader(paths: Sequence[str]) -> Ids:
    number_of = {tuple(path.casefold().split(SEPARATOR)): number for number, path in enumerate(paths)}
    pairs = [
        (number, number_of[terms[:depth]])
        for terms, number in number_of.items()
        for depth in range(1, len(terms))
        if terms[:depth] in number_of
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


def _in_facet(view: View, request: TagAudit) -> sa.ColumnElement[bool]:
    ours = tags.c.collection_id == view.id
    return ours if request.facet is None else ours & (tags.c.folded_facet == folded_facet(request.facet))


def _links_query(view: View, request: TagAudit) -> sa.Select[int, str, str | None, str]:
    query = sa.select(images.c.id, tags.c.path, tags.c.facet, tags.c.folded_facet)
    return query.select_from(image_tags.join(images).join(tags, tags.c.id == image_tags.c.tag_id)).where(
        view.visible, _in_facet(view, request)
    )
