"""From a query vector to a full page of hits that the caller may see and that meet the filter."""

from collections.abc import Iterable, Iterator

from deeptag.core import metrics
from deeptag.core.arrays import Vectors
from deeptag.core.filters import Filter
from deeptag.core.search import Hit
from deeptag.search.indexes import Indexes
from deeptag.storage import images
from deeptag.storage.catalogue import View
from deeptag.storage.spaces import Space
from deeptag.storage.statements import batches

_EVERYTHING = Filter()
_GUESS = 4


def ranked_hits(
    indexes: Indexes, view: View, space: Space, query: Vectors, wanted: Filter | None, page: int
) -> Iterator[Hit]:
    """Every matching image, best first, found about `page` at a time for as long as the caller reads on."""
    wanted = wanted or _EVERYTHING
    filtered = wanted is not _EVERYTHING and not wanted.keeps_everything
    matching = indexes.matches.known(view, wanted) if filtered or not view.scope.sees_restricted else None
    # Most filters keep enough of the nearest images, which spares listing all that match.
    fetch = _GUESS * page if filtered and matching is None else page
    seen: set[int] = set()
    kept = 0
    while True:
        among = matching.image_ids if matching else None
        with metrics.SEARCHES.time():
            (cosines,) = indexes.nearest(view, space, query[None], fetch, among)
        check = filtered and (matching is None or matching.change != view.last_change)
        for batch in batches((image_id for image_id in cosines if image_id not in seen), 3 * page):
            found = images.fields_by_id(view, batch, wanted if check else None)
            kept += len(found)
            yield from (Hit(**found[i], score=cosines[i]) for i in batch if i in found)
        if len(cosines) < fetch:
            return
        seen.update(cosines)
        if matching is None and len(seen) >= _GUESS * page and 4 * kept < len(seen):
            matching, fetch = indexes.matches.listed(view, wanted), kept + page + 1
        else:
            fetch *= 4


def one_per_object(hits: Iterable[Hit]) -> Iterator[Hit]:
    shown: set[str] = set()
    for hit in hits:
        if shown.isdisjoint(hit.objects):
            shown.update(hit.objects)
            yield hit
