from collections.abc import Sequence
from functools import partial

from deeptag.backbones.embedder import ModelInfo
from deeptag.backbones.registry import DEFAULT_BACKBONE
from deeptag.core.collections import Collection, NewCollection
from deeptag.core.errors import FILE_FAULTS, Conflict, DeepTagError, naming
from deeptag.core.fields import Precision
from deeptag.core.ingestion import (
    BatchFailure,
    Embedding,
    Embeddings,
    FolderImport,
    ImageDetails,
    Upload,
    Uploaded,
    UploadedBatch,
)
from deeptag.core.jobs import Job
from deeptag.core.models import AvailableModel, ModelImport
from deeptag.core.scope import Scope
from deeptag.core.services import Search
from deeptag.core.settings import Settings
from deeptag.core.sources import UPLOAD_SCHEME
from deeptag.ingestion.backfill import BACKFILL, Backfiller, BackfillRequest
from deeptag.ingestion.folder_import import IMPORT, IMPORT_PART, FolderImporter, ImportPart
from deeptag.ingestion.head_start import LocalIndexes
from deeptag.ingestion.import_sources import ImportSources, name_of
from deeptag.ingestion.intake import IncomingFile, Intake
from deeptag.ingestion.model_import import import_model
from deeptag.ingestion.vector_load import LOAD_VECTORS, VectorLoader, VectorLoadRequest
from deeptag.ingestion.verify import VERIFY, VerifyRequest, verify
from deeptag.jobs.dispatch import JobQueue
from deeptag.jobs.embedding import FileEmbedder
from deeptag.jobs.running import JobRunner
from deeptag.storage import arrivals, collections, images, job_inputs, models, ownership, spaces
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import Catalogue, View


class IngestionService:
    def __init__(
        self,
        settings: Settings,
        catalogue: Catalogue,
        blobs: BlobStore,
        embedder: FileEmbedder,
        jobs: JobQueue,
        search: Search,
    ) -> None:
        self._settings = settings
        self._catalogue = catalogue
        self._blobs = blobs
        self._embedder = embedder
        self._jobs = jobs
        self.intake = Intake(catalogue, blobs, embedder, jobs, search)
        self.sources = ImportSources(settings, blobs)

    def handle_jobs(self, runner: JobRunner, indexes: LocalIndexes | None, *, has_replicas: bool) -> None:
        importer = FolderImporter(
            self.intake, self.sources, self._blobs, self._jobs if has_replicas else None
        )
        backfiller = Backfiller(self._blobs, self._embedder)
        loader = VectorLoader(
            self._blobs, self._embedder, backfiller, self.sources, self._settings.scratch, indexes
        )
        runner.handle(IMPORT, FolderImport, importer.run)
        runner.handle(IMPORT_PART, ImportPart, importer.run_part)
        runner.handle(BACKFILL, BackfillRequest, backfiller.run)
        runner.handle(LOAD_VECTORS, VectorLoadRequest, loader.run)
        runner.handle(VERIFY, VerifyRequest, partial(verify, self._blobs))

    def create_collection(self, scope: Scope, request: NewCollection) -> Collection:
        scope.require("curate")
        precision = request.precision or self._settings.precision
        chosen = [self._chosen(scope, name, precision) for name in request.models or [DEFAULT_BACKBONE]]
        ownership.claim(self._catalogue.database, self._blobs)
        with self._catalogue.database.write() as connection:
            edit = collections.create(connection, scope, request, precision)
            for model in chosen:
                spaces.ensure(edit, model, ready=True)
            return collections.describe(edit)

    def add_model(self, scope: Scope, name: str, model: str) -> Job:
        with self._catalogue.view(scope, name, "curate") as view:
            precision = view.precision
        prepared = self._chosen(scope, model, precision)
        with self._catalogue.edit(scope, name) as edit:
            spaces.ensure(edit, prepared, ready=False)
        return self._jobs.start(scope, name, BACKFILL, BackfillRequest(model=model))

    def import_model(self, scope: Scope, request: ModelImport, upload: Upload | None) -> AvailableModel:
        return import_model(self._settings, self._catalogue.database, self._blobs, scope, request, upload)

    def upload(self, scope: Scope, name: str, upload: Upload, details: ImageDetails) -> Uploaded:
        (made,) = self._take_uploads(scope, name, [(upload, details)])
        with naming(upload.filename):
            if isinstance(made, DeepTagError):
                raise made
        return made

    def upload_batch(
        self, scope: Scope, name: str, uploads: Sequence[tuple[Upload, ImageDetails]]
    ) -> UploadedBatch:
        batch = UploadedBatch(items=[], failed=[])
        for position, made in enumerate(self._take_uploads(scope, name, uploads)):
            if isinstance(made, DeepTagError):
                batch.failed.append(
                    BatchFailure(filename=uploads[position][0].filename, reason=str(made), position=position)
                )
            else:
                batch.items.append(made)
        return batch

    def import_folders(self, scope: Scope, name: str, request: FolderImport) -> Job:
        with self._catalogue.view(scope, name, "curate"):
            for path in request.paths:
                self.sources.check(scope, path)
        return self._jobs.start(scope, name, IMPORT, request)

    def load_vectors(self, scope: Scope, name: str, model: str | None, file: Upload | str) -> Job:
        with self._catalogue.view(scope, name, "curate") as view:
            collection_id = view.id
        if isinstance(file, str):
            self.sources.check(scope, file)
            request = VectorLoadRequest(filename=name_of(file), model=model, path=file)
        else:
            with naming(file.filename):
                self._embedder.check_size(file)
            digest = job_inputs.keep(self._catalogue.database, self._blobs, file.path)
            request = VectorLoadRequest(filename=file.filename, model=model, digest=digest)
        return self._jobs.start(scope, collection_id, LOAD_VECTORS, request)

    def verify(self, scope: Scope, name: str) -> Job:
        scope.require("admin")
        return self._jobs.start(scope, name, VERIFY, VerifyRequest())

    def embed(
        self, scope: Scope, uploads: Sequence[Upload], model: str | None, precision: Precision | None
    ) -> Embeddings:
        scope.require("read")
        used = self._chosen(scope, model or DEFAULT_BACKBONE, precision)
        answer = Embeddings(
            model=used.name, revision=used.revision, precision=used.precision, items=[], failed=[]
        )
        started = self._embedder.pool.in_order(
            uploads, lambda upload: self._embedder.start(upload.path, [used.name], precision)
        )
        for position, (upload, pending) in enumerate(started):
            try:
                vector = pending.embedded().vectors[used.name].tolist()
                answer.items.append(Embedding(filename=upload.filename, position=position, vector=vector))
            except FILE_FAULTS as error:
                answer.failed.append(
                    BatchFailure(filename=upload.filename, reason=str(error), position=position)
                )
        return answer

    def _chosen(self, scope: Scope, model: str, precision: Precision | None) -> ModelInfo:
        with self._catalogue.database.read() as connection:
            models.require_usable(connection, scope, model)
        return self._embedder.prepare(model, precision)

    def _take_uploads(
        self, scope: Scope, name: str, uploads: Sequence[tuple[Upload, ImageDetails]]
    ) -> list[Uploaded | DeepTagError]:
        target = self.intake.target(scope, name)
        files: list[IncomingFile | DeepTagError] = []
        claimed: set[tuple[str, str]] = set()
        with self._catalogue.view(scope, target.collection_id) as view:
            for upload, details in uploads:
                try:
                    files.append(self._incoming(view, upload, details, claimed))
                except FILE_FAULTS as error:
                    files.append(error)
        accepted = [file for file in files if isinstance(file, IncomingFile)]
        taken = (result[1:] for committed in self.intake.take(target, accepted) for result in committed)
        outcomes = [next(taken) if isinstance(file, IncomingFile) else (file, []) for file in files]
        with self._catalogue.view(scope, target.collection_id) as view:
            return [
                made
                if isinstance(made, DeepTagError)
                else Uploaded(
                    **vars(images.get(view, made.image_id)),
                    outcome=made.outcome,
                    duplicates=duplicates,
                    warnings=list(made.warnings),
                )
                for made, duplicates in outcomes
            ]

    def _incoming(
        self, view: View, upload: Upload, details: ImageDetails, claimed: set[tuple[str, str]]
    ) -> IncomingFile:
        self._embedder.check_size(upload)
        # The prefix keeps a caller's text from ever being opened as a path on the server.
        details = details.model_copy(update={"source": details.source and UPLOAD_SCHEME + details.source})
        for identifier in details.model_dump(include={"external_id", "source"}, exclude_none=True).items():
            if identifier in claimed:
                raise Conflict(f"another file in this batch has the same {identifier[0]}")
            claimed.add(identifier)
        return IncomingFile(
            upload.filename, upload.path, details, arrivals.known(view, details), keep_original=True
        )
