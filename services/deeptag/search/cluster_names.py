"""Names for a run's clusters, from the words that the collection already uses."""

from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from deeptag.core.arrays import Vectors
from deeptag.core.geometry import unit, usable
from deeptag.core.search import ClusterNames, NameOptions, NameSuggestion
from deeptag.core.tags import SEPARATOR
from deeptag.storage import runs, vectors
from deeptag.storage.catalogue import View
from deeptag.storage.spaces import Space
from deeptag.storage.tables import image_tags, images, run_members, tags
from deeptag.storage.tags import folded_facet

# Each costs a pass through the text tower, until the process has seen it.
MOST_USED_TAGS = 500


@dataclass(frozen=True)
class Term:
    path: str
    facet: str | None

    @property
    def name(self) -> str:
        return self.path.rpartition(SEPARATOR)[2]


def vocabulary(view: View, facet: str | None) -> list[Term]:
    query = sa.select(tags.c.path, tags.c.facet).select_from(tags.join(image_tags).join(images))
    query = query.where(tags.c.collection_id == view.id, view.visible).group_by(tags.c.id)
    if facet is not None:
        query = query.where(tags.c.folded_facet == folded_facet(facet))
    most_used = query.order_by(sa.func.count().desc(), tags.c.id).limit(MOST_USED_TAGS)
    return [Term(*row) for row in view.connection.execute(most_used)]


def cluster_means(view: View, space: Space, run_id: int) -> Vectors:
    """Of the unit vectors of the members that the caller sees, a row for each cluster. Zeros if there are none."""
    members = sa.select(images.c.id, run_members.c.cluster).join(
        run_members, run_members.c.image_id == images.c.id
    )
    members = members.where(
        run_members.c.run_id == run_id, images.c.version == run_members.c.version, view.visible
    )
    cluster_of = dict(view.connection.execute(members).all())
    sums = np.zeros((runs.get(view, run_id).k, space.dimension))
    sizes = np.zeros(len(sums))
    for block in vectors.for_index(view, space, sorted(cluster_of)):
        rows = np.array([cluster_of[image_id] - 1 for image_id in block.image_ids.tolist()])
        directions = unit(block.vectors)
        for row in np.unique(rows):
            sums[row] += directions[rows == row].sum(axis=0)
        sizes += np.bincount(rows, minlength=len(sizes))
    means: Vectors = (sums / sizes.clip(min=1)[:, None]).astype(np.float32)
    return means


def ranked(means: Vectors, terms: list[Term], phrases: Vectors, options: NameOptions) -> list[ClusterNames]:
    """A word that suits every cluster, such as "photograph", suits none better than the rest and drops out."""
    fits = means @ unit(phrases).T
    filled = usable(means)
    others = (fits.sum(axis=0) - fits) / max(filled.sum() - 1, 1)
    scores = (fits - others) * filled[:, None]
    return [
        ClusterNames(
            number=number,
            suggestions=[
                NameSuggestion(name=terms[place].name, **vars(terms[place]), score=float(row[place]))
                for place in np.argsort(-row, kind="stable")[: options.limit]
                if row[place] > 0
            ],
        )
        for number, row in enumerate(scores, start=1)
    ]
