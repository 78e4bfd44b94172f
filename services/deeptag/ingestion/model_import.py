"""Adding an administrator's own pretrained network."""

import tempfile
from contextlib import closing, nullcontext
from pathlib import Path

from deeptag.backbones.own.importing import Converted, convert
from deeptag.core.errors import InvalidInput, naming
from deeptag.core.ingestion import Upload
from deeptag.core.models import AvailableModel, ModelImport
from deeptag.core.scope import Scope
from deeptag.core.settings import Settings
from deeptag.jobs.own_models import ModelRecord
from deeptag.jobs.workers import WorkerDied, WorkerPool
from deeptag.storage import audit, models, ownership
from deeptag.storage.blobs import BlobStore, store_file
from deeptag.storage.database import Database


def import_model(
    settings: Settings,
    database: Database,
    blobs: BlobStore,
    scope: Scope,
    request: ModelImport,
    upload: Upload | None,
) -> AvailableModel:
    scope.require_whole_service()
    with database.read() as connection:
        models.require_free(connection, request.name)
    with tempfile.TemporaryDirectory(dir=settings.scratch) as folder:
        path = Path(folder, "model.onnx")
        with naming(upload.filename) if upload else nullcontext():
            made = _converted(request, upload, path, settings.decode_timeout)
        ownership.claim(database, blobs)
        digest = store_file(blobs, "models", path)
    source = ", ".join(filter(None, (request.timm, upload.filename if upload else None, request.output)))
    resampling = made.preprocessing.resampling
    record = ModelRecord(
        request.name, made.dimension, made.input_size, source, resampling, request.pretraining
    )
    with database.exclusive("models"), database.write() as connection:
        models.add(connection, blobs, record, digest, None)
        audit.record(connection, scope, about=request.name)
        return models.described(connection, scope, request.name)


def _converted(request: ModelImport, upload: Upload | None, path: Path, seconds: float) -> Converted:
    """In a worker of its own, so that PyTorch leaves with it."""
    with closing(WorkerPool(1)) as pool:
        try:
            return pool.submit(
                convert, request, upload.path if upload else None, path, timeout=seconds
            ).result()
        except WorkerDied as error:
            raise InvalidInput(f"converting the model failed: {error}") from None
