import hashlib
import itertools
import math
from functools import partial

import numpy as np

from deeptag.core.arrays import Vectors
from deeptag.core.duplicates import DuplicateCheck, Newcomer, SweepRequest
from deeptag.core.errors import InvalidInput, Unavailable
from deeptag.core.images import Picture
from deeptag.core.ingestion import Upload
from deeptag.core.jobs import Job
from deeptag.core.scope import Scope
from deeptag.core.search import Hits, NameOptions, NameSuggestions, SearchOptions, SearchQuery
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.embedding import caption
from deeptag.jobs.running import JobRunner
from deeptag.search import cluster_names
from deeptag.search.duplicates import check, records
from deeptag.search.duplicates.candidates import Candidates
from deeptag.search.duplicates.sweep import SWEEP, shared_spaces, sweep
from deeptag.search.duplicates.tasks import Source
from deeptag.search.duplicates.verifier import Verifier
from deeptag.search.hits import one_per_object, ranked_hits
from deeptag.search.indexes import Indexes
from deeptag.search.query_pictures import QueryPictures
from deeptag.search.reranking import Reranker
from deeptag.search.turns import Turns
from deeptag.storage import images, spaces, tables, vectors
from deeptag.storage.catalogue import Catalogue, View, sibling
from deeptag.storage.spaces import Space

# What float32 can hold.
_LEAST_LENGTH, _MOST_LENGTH = 1e-42, 3.4e38


class SearchService:
    def __init__(
        self,
        catalogue: Catalogue,
        indexes: Indexes,
        pictures: QueryPictures,
        verifier: Verifier,
        jobs: JobQueue,
    ) -> None:
        self._catalogue = catalogue
        self._indexes = indexes
        self._pictures = pictures
        self._verifier = verifier
        self._jobs = jobs
        self._turns = Turns()
        self._candidates = Candidates(indexes)
        self._checker = check.Checker(self._candidates, verifier)
        self._reranker = Reranker(indexes, self._candidates, verifier)

    def handle_jobs(self, runner: JobRunner, background: Verifier) -> None:
        runner.handle(SWEEP, SweepRequest, partial(sweep, self._catalogue, self._candidates, background))

    def search(self, scope: Scope, name: str, query: SearchQuery) -> Hits:
        with self._turns.taken(), self._catalogue.view(scope, name) as view:
            if query.text is not None:
                space = spaces.text_space(view, query.model)
                return self._hits(
                    view, space, self._pictures.of_texts(name, space, [query.text])[0], None, query
                )
            space = spaces.ready_space(view, query.model)
            if query.image_id is None:
                return self._hits(view, space, _checked(query.vector or [], space), None, query)
            if query.box:
                part = self._pictures.of_stored(view, space, images.picture(view, query.image_id), query.box)
                return self._hits(view, space, part.vectors[space.model], part.preview, query, query.image_id)
            vector = np.array(vectors.stored(view, space, query.image_id).vector, np.float32)
            preview = images.picture(view, query.image_id).preview if query.verify else None
            return self._hits(view, space, vector, preview, query, query.image_id)

    def search_upload(self, scope: Scope, name: str, upload: Upload, options: SearchOptions) -> Hits:
        with self._catalogue.view(scope, name) as view:
            space = spaces.ready_space(view, options.model)
            file = self._pictures.of_upload(view, space, upload, options.box)
            return self._hits(view, space, file.vectors[space.model], file.preview, options)

    def suggest_names(self, scope: Scope, run_id: int, options: NameOptions) -> NameSuggestions:
        with self._catalogue.view_of(scope, tables.runs, run_id) as view:
            space = spaces.text_space(view)
            terms = cluster_names.vocabulary(view, options.facet)
            means = cluster_names.cluster_means(view, space, run_id)
        phrases = self._pictures.of_texts(view.name, space, [caption(term.name) for term in terms])
        return NameSuggestions(
            model=space.model, clusters=cluster_names.ranked(means, terms, phrases, options)
        )

    def sweep(self, scope: Scope, name: str, request: SweepRequest) -> Job:
        with self._catalogue.view(scope, name, "curate") as view:
            shared_spaces(view, sibling(view, request.other))
        return self._jobs.start_once(scope, view.id, SWEEP, request)

    def check_upload(self, scope: Scope, name: str, upload: Upload) -> DuplicateCheck:
        with self._catalogue.view(scope, name) as view:
            space = spaces.ready_space(view, None)
            file = self._pictures.of_upload(view, space, upload)
            picture = Picture.model_validate(file, from_attributes=True)
            fingerprint = self._verifier.start_fingerprint(file.preview).result()
            found = self._checker.findings(
                view,
                space,
                picture,
                hashlib.sha256(file.preview).hexdigest(),
                file.vectors[space.model],
                fingerprint,
                upload.path,
            )
            return check.report(view, picture, found)

    def screen(self, scope: Scope, name: str, newcomer: Newcomer) -> DuplicateCheck:
        content = newcomer.picture.sha256 or ""
        with self._catalogue.view(scope, name, "curate") as view:
            space = next(
                (space for space in spaces.spaces_of(view) if space.ready and space.id in newcomer.vectors),
                None,
            )
            if space is None:
                raise Unavailable(
                    f"'{name}' is being embedded again, and cannot be checked for duplicates until then"
                )
            vector = np.array(newcomer.vectors[space.id], np.float32)
            fingerprint = self._verifier.start_fingerprint(newcomer.preview).result()
            found = self._checker.findings(
                view, space, newcomer.picture, newcomer.preview, vector, fingerprint, None
            )
            report = check.report(view, newcomer.picture, found, besides=newcomer.replaces)
            # A sweep, which has the masters at hand, may already know better.
            found = records.not_yet_matched(view, content, found)
        stored = self._verifier.stored(fingerprint)
        with self._catalogue.edit(scope, view.id, "read") as edit:
            records.add_matches(edit, [(content, other, finding) for other, finding in found.items()])
            records.add_fingerprints(edit, self._verifier.blobs, {content: stored})
        return report

    def _hits(
        self,
        view: View,
        space: Space,
        vector: Vectors,
        preview: Source | None,
        options: SearchOptions,
        itself: int | None = None,
    ) -> Hits:
        hits = ranked_hits(
            self._indexes, view, space, vector, options.filter, options.k + (itself is not None)
        )
        if options.verify and preview:
            hits = self._reranker.reranked(view, space, vector, preview, options.filter, hits)
        hits = (hit for hit in hits if hit.id != itself)
        if options.one_per_object:
            hits = one_per_object(hits)
        return Hits(model=space.model, hits=list(itertools.islice(hits, options.k)))


def _checked(numbers: list[float], space: Space) -> Vectors:
    if len(numbers) != space.dimension:
        raise InvalidInput(
            f"vector: it has {len(numbers)} numbers, and those of '{space.model}' have {space.dimension}"
        )
    if not _LEAST_LENGTH <= math.hypot(*numbers) <= _MOST_LENGTH:
        raise InvalidInput("vector: it is all zeros or not finite, so it has no cosine to anything")
    return np.array(numbers, np.float32)
