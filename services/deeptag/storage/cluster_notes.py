"""What an expert wrote about each cluster, and the key elements that she is asked for."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from deeptag.core.errors import InvalidInput
from deeptag.core.reviews import DEFAULT_SCHEME, ClusterNotes, NotesChange, ReviewScheme
from deeptag.storage import runs
from deeptag.storage.catalogue import Edit, View
from deeptag.storage.statements import insert_all, now, upsert_all
from deeptag.storage.tables.workbench import cluster_notes, review_schemes


def scheme(view: View) -> ReviewScheme:
    query = sa.select(review_schemes.c.scheme).where(review_schemes.c.collection_id == view.id)
    return ReviewScheme.model_validate(view.connection.scalar(query) or DEFAULT_SCHEME)


def set_scheme(edit: Edit, new: ReviewScheme) -> ReviewScheme:
    upsert_all(edit.connection, review_schemes, [{"collection_id": edit.id, "scheme": new.model_dump()}])
    return new


def of_run(view: View, run_id: int) -> dict[int, ClusterNotes]:
    rows = view.connection.execute(cluster_notes.select().where(cluster_notes.c.run_id == run_id))
    return {row.cluster: ClusterNotes(**row._mapping) for row in rows}


def update(edit: Edit, run_id: int, cluster: int, change: NotesChange) -> ClusterNotes:
    runs.require_clusters(runs.get(edit, run_id), cluster)
    before = of_run(edit, run_id).get(cluster, ClusterNotes())
    known = {
        name.casefold(): name for name in (*before.elements, *(one.name for one in scheme(edit).elements))
    }
    if unknown := [name for name in change.elements if name.casefold() not in known]:
        listed = ", ".join(known.values()) or "it has none"
        raise InvalidInput(f"'{unknown[0]}' is not one of the key elements of '{edit.name}': {listed}")
    elements = before.elements | {known[name.casefold()]: value for name, value in change.elements.items()}
    after = before.model_dump() | change.model_dump(exclude_unset=True)
    after["elements"] = {name: value for name, value in elements.items() if value}
    row = {"run_id": run_id, "cluster": cluster, "by": edit.scope.holder, "at": now()}
    upsert_all(edit.connection, cluster_notes, [row | after])
    return ClusterNotes(**after)


def carry_over(
    edit: Edit, parent_id: int, run_id: int, heirs: Mapping[int, int], merged: Collection[int]
) -> None:
    """`heirs` gives each cluster's new number. Merged clusters take the notes of the first that has some."""
    query = (
        cluster_notes.select()
        .where(cluster_notes.c.run_id == parent_id)
        .order_by(cluster_notes.c.cluster.desc())
    )
    rows = {
        heir: dict(row, run_id=run_id, cluster=heir)
        for row in edit.connection.execute(query).mappings()
        if (heir := heirs.get(min(merged) if row["cluster"] in merged else row["cluster"]))
    }
    insert_all(edit.connection, cluster_notes, list(rows.values()))
