"""The random sample of each cluster, and the labels that coders give it."""

import numpy as np
import sqlalchemy as sa

from deeptag.core.clustering import Member
from deeptag.core.errors import InvalidInput
from deeptag.core.reviews import SAMPLE_SIZE, SampleLabels, SampleMember
from deeptag.storage import runs
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.reviews import as_known
from deeptag.storage.statements import among, now, upsert_all
from deeptag.storage.tables import run_members
from deeptag.storage.tables import runs as runs_table
from deeptag.storage.tables.workbench import sample_labels


def drawn(view: View, run_id: int, size: int = SAMPLE_SIZE) -> dict[int, list[Member]]:
    """By cluster. The same for every caller and every call, less the images that are deleted or hidden."""
    sizes = view.connection.execute(
        sa.select(runs_table.c.sizes).where(runs_table.c.id == run_id)
    ).scalar_one()
    found = {}
    for cluster, count in enumerate(sizes, 1):
        # The legacy generator, whose stream NumPy promises never to change.
        ranks = (np.random.RandomState([run_id % 2**32, cluster]).permutation(count)[:size] + 1).tolist()
        query = runs.members_query(view, run_id, *runs.MEMBER).where(
            run_members.c.cluster == cluster, run_members.c.rank.in_(ranks)
        )
        by_rank = {row.rank: runs.member_from(row) for row in view.connection.execute(query)}
        found[cluster] = [by_rank[rank] for rank in ranks if rank in by_rank]
    return found


def labels(view: View, run_id: int) -> dict[str, dict[int, str]]:
    """By coder and image id. It has hidden images too, so read it only for those of `drawn`."""
    found: dict[str, dict[int, str]] = {}
    query = sample_labels.select().where(sample_labels.c.run_id == run_id).order_by(sample_labels.c.reviewer)
    for row in view.connection.execute(query):
        found.setdefault(row.reviewer, {})[row.image_id] = row.label
    return found


def for_coder(view: View, run_id: int, reviewer: str | None) -> list[SampleMember]:
    given = labels(view, run_id)
    own = given.get(as_known(view, reviewer, given), {})
    return [
        SampleMember(**vars(member), label=own.get(member.id))
        for each in drawn(view, run_id).values()
        for member in each
    ]


def label(edit: Edit, run_id: int, request: SampleLabels) -> None:
    sample = {member.id for each in drawn(edit, run_id).values() for member in each}
    if strangers := request.labels.keys() - sample:
        raise InvalidInput(f"image {min(strangers)} is not in the random sample of run {run_id}")
    reviewer = as_known(edit, request.reviewer, labels(edit, run_id))
    own = (sample_labels.c.run_id == run_id) & (sample_labels.c.reviewer == reviewer)
    edit.connection.execute(
        sample_labels.delete().where(own, among(sample_labels.c.image_id, request.labels))
    )
    common = {"run_id": run_id, "reviewer": reviewer, "by": edit.scope.holder, "at": now()}
    rows = [
        common | {"image_id": image_id, "label": text} for image_id, text in request.labels.items() if text
    ]
    upsert_all(edit.connection, sample_labels, rows)
