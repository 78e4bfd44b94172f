"""From a query vector to a full page of hits that the caller may see and that meet the filter."""

from collections.abc import Iterable, Iterator, Sequence

from deeptag.core import metrics
from deeptag.core.arrays import Vectors
from deeptag.core.filters import Filter
from deeptag.core.search import Hit
from deeptag.search.indexes import Indexes
from deeptag.storage import images
from deeptag.storage.catalogue import View
from deeptag.storage.spaces import Space
from deeptag.storage.statements import batches


def ranked_hits(
    indexes: Indexes, view: View, space: Space, query: Vectors, wanted: Filter | None, page: int
) -> Iterator[Hit]:
    """Every matching image, best first, found about `page` at a time for as long as the caller reads on."""
    filtered = wanted is not None and not wanted.keeps_everything
    # Most filters keep enough of the nearest images, which spares listing all that match.
    fetch = 8 * page if filtered else page + 1
    among: Sequence[int] | None = None
    seen: set[int] = set()
    while True:
        with metrics.SEARCHES.time():
            (cosines,) = indexes.nearest(view, space, query[None], fetch, among)
        for batch in batches((image_id for image_id in cosines if image_id not in seen), 8 * page):
            found = images.by_ids(view, batch, wanted if among is None else None)
            yield from (
                Hit(**vars(found[image_id]), score=cosines[image_id])
                for image_id in batch
                if image_id in found
            )
        if len(cosines) < fetch:
            return
        seen.update(cosines)
        if filtered and among is None:
            among = images.matching_ids(view, wanted)
        else:
            fetch *= 4


def one_per_object(hits: Iterable[Hit]) -> Iterator[Hit]:
    shown: set[str] = set()
    for hit in hits:
        if shown.isdisjoint(hit.objects):
            shown.update(hit.objects)
            yield hit
