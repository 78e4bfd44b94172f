"""The services' protocols, fulfilled over gRPC."""

from collections.abc import Sequence
from typing import Any

from deeptag.core.clustering import ClusteringRequest
from deeptag.core.collections import Collection, NewCollection
from deeptag.core.duplicates import DuplicateCheck, Newcomer, SweepRequest
from deeptag.core.fields import Precision
from deeptag.core.ingestion import Embeddings, FolderImport, ImageDetails, Upload, Uploaded, UploadedBatch
from deeptag.core.jobs import Job
from deeptag.core.models import AvailableModel, ModelImport
from deeptag.core.scope import Scope
from deeptag.core.search import Hits, NameOptions, NameSuggestions, SearchOptions, SearchQuery
from deeptag.rpc.channel import ServiceChannel
from deeptag.rpc.messages import caller_of, json_of
from deeptag.rpc.v1 import clustering_pb2, ingestion_pb2, search_pb2


class IngestionClient:
    def __init__(self, channel: ServiceChannel) -> None:
        self._call = channel.call

    def create_collection(self, scope: Scope, request: NewCollection) -> Collection:
        return self._call(
            ingestion_pb2.CreateCollectionRequest(
                caller=caller_of(scope), new_collection_json=json_of(request)
            ),
            Collection,
        )

    def add_model(self, scope: Scope, name: str, model: str) -> Job:
        return self._call(ingestion_pb2.AddModelRequest(**_about(scope, name), model=model), Job)

    def import_model(self, scope: Scope, request: ModelImport, upload: Upload | None) -> AvailableModel:
        head = ingestion_pb2.ImportModelRequest(caller=caller_of(scope), model_import_json=json_of(request))
        return self._call(head, AvailableModel, [upload] if upload else [])

    def upload(self, scope: Scope, name: str, upload: Upload, details: ImageDetails) -> Uploaded:
        head = ingestion_pb2.UploadImageRequest(**_about(scope, name), image_details_json=json_of(details))
        return self._call(head, Uploaded, [upload])

    def upload_batch(
        self, scope: Scope, name: str, uploads: Sequence[tuple[Upload, ImageDetails]]
    ) -> UploadedBatch:
        each = [json_of(details) for _, details in uploads]
        head = ingestion_pb2.UploadBatchRequest(**_about(scope, name), image_details_json=each)
        return self._call(head, UploadedBatch, [upload for upload, _ in uploads])

    def import_folders(self, scope: Scope, name: str, request: FolderImport) -> Job:
        return self._call(
            ingestion_pb2.ImportFoldersRequest(**_about(scope, name), folder_import_json=json_of(request)),
            Job,
        )

    def load_vectors(self, scope: Scope, name: str, model: str | None, file: Upload | str) -> Job:
        path, uploads = (file, []) if isinstance(file, str) else (None, [file])
        return self._call(
            ingestion_pb2.LoadVectorsRequest(**_about(scope, name), model=model, path=path), Job, uploads
        )

    def verify(self, scope: Scope, name: str) -> Job:
        return self._call(ingestion_pb2.VerifyRequest(**_about(scope, name)), Job)

    def embed(
        self, scope: Scope, uploads: Sequence[Upload], model: str | None, precision: Precision | None
    ) -> Embeddings:
        return self._call(
            ingestion_pb2.EmbedRequest(caller=caller_of(scope), model=model, precision=precision),
            Embeddings,
            uploads,
        )


class SearchClient:
    def __init__(self, channel: ServiceChannel) -> None:
        self._call = channel.call

    def search(self, scope: Scope, name: str, query: SearchQuery) -> Hits:
        return self._call(
            search_pb2.SearchRequest(**_about(scope, name), search_query_json=json_of(query)), Hits
        )

    def search_upload(self, scope: Scope, name: str, upload: Upload, options: SearchOptions) -> Hits:
        head = search_pb2.SearchUploadRequest(**_about(scope, name), search_options_json=json_of(options))
        return self._call(head, Hits, [upload])

    def suggest_names(self, scope: Scope, run_id: int, options: NameOptions) -> NameSuggestions:
        request = search_pb2.SuggestNamesRequest(
            caller=caller_of(scope), run_id=run_id, name_options_json=json_of(options)
        )
        return self._call(request, NameSuggestions)

    def sweep(self, scope: Scope, name: str, request: SweepRequest) -> Job:
        return self._call(
            search_pb2.SweepRequest(**_about(scope, name), sweep_request_json=json_of(request)), Job
        )

    def check_upload(self, scope: Scope, name: str, upload: Upload) -> DuplicateCheck:
        return self._call(search_pb2.CheckUploadRequest(**_about(scope, name)), DuplicateCheck, [upload])

    def screen(self, scope: Scope, name: str, newcomer: Newcomer) -> DuplicateCheck:
        return self._call(
            search_pb2.ScreenRequest(**_about(scope, name), newcomer_json=json_of(newcomer)), DuplicateCheck
        )


class ClusteringClient:
    def __init__(self, channel: ServiceChannel) -> None:
        self._call = channel.call

    def cluster(self, scope: Scope, name: str, request: ClusteringRequest) -> Job:
        return self._call(
            clustering_pb2.ClusterRequest(**_about(scope, name), clustering_request_json=json_of(request)),
            Job,
        )


def _about(scope: Scope, name: str) -> dict[str, Any]:
    return {"caller": caller_of(scope), "collection": name}
