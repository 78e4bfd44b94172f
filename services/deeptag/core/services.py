"""The seams between the gateway and the services. `name` is always a collection's."""

from collections.abc import Sequence
from typing import Protocol

from deeptag.core.clustering import ClusteringRequest
from deeptag.core.collections import Collection, NewCollection
from deeptag.core.duplicates import DuplicateCheck, Newcomer, SweepRequest
from deeptag.core.fields import Precision
from deeptag.core.ingestion import Embeddings, FolderImport, ImageDetails, Upload, Uploaded, UploadedBatch
from deeptag.core.jobs import Job
from deeptag.core.models import AvailableModel, ModelImport
from deeptag.core.scope import Scope
from deeptag.core.search import Hits, NameOptions, NameSuggestions, SearchOptions, SearchQuery


class Ingestion(Protocol):
    def create_collection(self, scope: Scope, request: NewCollection) -> Collection: ...

    def add_model(self, scope: Scope, name: str, model: str) -> Job: ...

    def import_model(self, scope: Scope, request: ModelImport, upload: Upload | None) -> AvailableModel: ...

    def upload(self, scope: Scope, name: str, upload: Upload, details: ImageDetails) -> Uploaded: ...

    def upload_batch(
        self, scope: Scope, name: str, uploads: Sequence[tuple[Upload, ImageDetails]]
    ) -> UploadedBatch: ...

    def import_folders(self, scope: Scope, name: str, request: FolderImport) -> Job: ...

    def load_vectors(self, scope: Scope, name: str, model: str | None, file: Upload | str) -> Job:
        """`file` is an upload, or a path on the server."""

    def verify(self, scope: Scope, name: str) -> Job: ...

    def embed(
        self, scope: Scope, uploads: Sequence[Upload], model: str | None, precision: Precision | None
    ) -> Embeddings: ...


class Search(Protocol):
    def search(self, scope: Scope, name: str, query: SearchQuery) -> Hits: ...

    def search_upload(self, scope: Scope, name: str, upload: Upload, options: SearchOptions) -> Hits: ...

    def suggest_names(self, scope: Scope, run_id: int, options: NameOptions) -> NameSuggestions: ...

    def sweep(self, scope: Scope, name: str, request: SweepRequest) -> Job: ...

    def check_upload(self, scope: Scope, name: str, upload: Upload) -> DuplicateCheck: ...

    def screen(self, scope: Scope, name: str, newcomer: Newcomer) -> DuplicateCheck:
        """Check a picture that is about to be stored, and keep the matches for the collection's report."""


class Clustering(Protocol):
    def cluster(self, scope: Scope, name: str, request: ClusteringRequest) -> Job: ...
