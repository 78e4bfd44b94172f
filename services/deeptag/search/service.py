import itertools

import numpy as np

from deeptag.core.arrays import Vectors
from deeptag.core.errors import InvalidInput
from deeptag.core.geometry import usable
from deeptag.core.ingestion import Upload
from deeptag.core.scope import Scope
from deeptag.core.search import Hits, SearchOptions, SearchQuery
from deeptag.search.hits import one_per_object, ranked_hits
from deeptag.search.indexes import Indexes
from deeptag.search.query_pictures import QueryPictures
from deeptag.storage import images, spaces, vectors
from deeptag.storage.catalogue import Catalogue, View
from deeptag.storage.spaces import Space


class SearchService:
    def __init__(self, catalogue: Catalogue, indexes: Indexes, pictures: QueryPictures) -> None:
        self._catalogue = catalogue
        self._indexes = indexes
        self._pictures = pictures

    def search(self, scope: Scope, name: str, query: SearchQuery) -> Hits:
        with self._catalogue.view(scope, name) as view:
            space = spaces.ready_space(view, query.model)
            if query.text is not None:
                raise InvalidInput(f"'{space.model}' embeds pictures only, so it cannot be searched by text")
            if query.image_id is None:
                vector = _checked(query.vector or [], space)
            elif query.box is None:
                vector = np.array(vectors.stored(view, space, query.image_id).vector, np.float32)
            else:
                vector = self._pictures.of_stored(
                    view, space, images.picture(view, query.image_id), query.box
                ).vector
            return self._hits(view, space, vector, query, query.image_id)

    def search_upload(self, scope: Scope, name: str, upload: Upload, options: SearchOptions) -> Hits:
        with self._catalogue.view(scope, name) as view:
            space = spaces.ready_space(view, options.model)
            vector = self._pictures.of_upload(view, space, upload, options.box).vector
            return self._hits(view, space, vector, options, None)

    def _hits(
        self, view: View, space: Space, vector: Vectors, options: SearchOptions, itself: int | None
    ) -> Hits:
        ranked = ranked_hits(self._indexes, view, space, vector, options.filter, options.k)
        others = (hit for hit in ranked if hit.id != itself)
        kept = one_per_object(others) if options.one_per_object else others
        return Hits(model=space.model, hits=list(itertools.islice(kept, options.k)))


def _checked(numbers: list[float], space: Space) -> Vectors:
    if len(numbers) != space.dimension:
        raise InvalidInput(
            f"vector: it has {len(numbers)} numbers, and those of '{space.model}' have {space.dimension}"
        )
    with np.errstate(over="ignore"):
        vector = np.array(numbers, np.float32)
    if not usable(vector):
        raise InvalidInput("vector: it is all zeros or not finite, so it has no cosine to anything")
    return vector
