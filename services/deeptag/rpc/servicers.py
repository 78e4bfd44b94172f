"""Each service's calls, by the names in its contract. One gets the caller, the request and any files."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from deeptag.core.clustering import ClusteringRequest
from deeptag.core.collections import NewCollection
from deeptag.core.duplicates import Newcomer, SweepRequest
from deeptag.core.ingestion import FolderImport, ImageDetails, Upload
from deeptag.core.models import ModelImport
from deeptag.core.scope import Scope
from deeptag.core.search import NameOptions, SearchOptions, SearchQuery
from deeptag.core.services import Clustering, Ingestion, Search

Calls = dict[str, Callable[[Scope, Any, list[Upload]], BaseModel]]


def ingestion_calls(service: Ingestion) -> Calls:
    details = ImageDetails.model_validate_json
    return {
        "CreateCollection": lambda scope, sent, _: service.create_collection(
            scope, NewCollection.model_validate_json(sent.new_collection_json)
        ),
        "AddModel": lambda scope, sent, _: service.add_model(scope, sent.collection, sent.model),
        "ImportModel": lambda scope, sent, files: service.import_model(
            scope, ModelImport.model_validate_json(sent.model_import_json), files[0] if files else None
        ),
        "UploadImage": lambda scope, sent, files: service.upload(
            scope, sent.collection, files[0], details(sent.image_details_json)
        ),
        "UploadBatch": lambda scope, sent, files: service.upload_batch(
            scope, sent.collection, list(zip(files, map(details, sent.image_details_json), strict=True))
        ),
        "ImportFolders": lambda scope, sent, _: service.import_folders(
            scope, sent.collection, FolderImport.model_validate_json(sent.folder_import_json)
        ),
        "LoadVectors": lambda scope, sent, files: service.load_vectors(
            scope, sent.collection, sent.model or None, sent.path or files[0]
        ),
        "Verify": lambda scope, sent, _: service.verify(scope, sent.collection),
        "Embed": lambda scope, sent, files: service.embed(
            scope, files, sent.model or None, sent.precision or None
        ),
    }


def search_calls(service: Search) -> Calls:
    return {
        "Search": lambda scope, sent, _: service.search(
            scope, sent.collection, SearchQuery.model_validate_json(sent.search_query_json)
        ),
        "SearchUpload": lambda scope, sent, files: service.search_upload(
            scope, sent.collection, files[0], SearchOptions.model_validate_json(sent.search_options_json)
        ),
        "SuggestNames": lambda scope, sent, _: service.suggest_names(
            scope, sent.run_id, NameOptions.model_validate_json(sent.name_options_json)
        ),
        "Sweep": lambda scope, sent, _: service.sweep(
            scope, sent.collection, SweepRequest.model_validate_json(sent.sweep_request_json)
        ),
        "CheckUpload": lambda scope, sent, files: service.check_upload(scope, sent.collection, files[0]),
        "Screen": lambda scope, sent, _: service.screen(
            scope, sent.collection, Newcomer.model_validate_json(sent.newcomer_json)
        ),
    }


def clustering_calls(service: Clustering) -> Calls:
    return {
        "Cluster": lambda scope, sent, _: service.cluster(
            scope, sent.collection, ClusteringRequest.model_validate_json(sent.clustering_request_json)
        ),
    }
