from collections.abc import Iterable

from deeptag.client.calls import Calls, FilterLike, in_collection
from deeptag.client.connection import FilePath, route
from deeptag.core.box import Box
from deeptag.core.errors import InvalidInput
from deeptag.core.search import Hits, NameSuggestions


class SearchCalls(Calls):
    def search(
        self,
        collection: str,
        *,
        file: FilePath | None = None,
        image_id: int | None = None,
        vector: Iterable[float] | None = None,
        text: str | None = None,
        k: int = 10,
        model: str | None = None,
        filter: FilterLike | None = None,
        box: Box | None = None,
        one_per_object: bool = False,
        verify: bool = False,
    ) -> Hits:
        """Give one of `file`, `image_id`, `vector` and `text`."""
        options = {
            "k": k,
            "model": model,
            "filter": filter,
            "box": box,
            "one_per_object": one_per_object,
            "verify": verify,
        }
        if file is None:
            query = {
                "image_id": image_id,
                "text": text,
                "vector": None if vector is None else list(map(float, vector)),
            }
            return self._connection.call(Hits, "POST", in_collection(collection, "search"), query | options)
        if image_id is not None or vector is not None or text is not None:
            raise InvalidInput("give exactly one of file, image_id, vector and text")
        return self._connection.send_files(
            Hits, in_collection(collection, "search", "upload"), "file", [file], **options
        )

    def suggest_names(self, run_id: int, *, facet: str | None = None, limit: int = 5) -> NameSuggestions:
        path = route("runs", run_id, "name-suggestions")
        return self._connection.call(NameSuggestions, "GET", path, facet=facet, limit=limit)
