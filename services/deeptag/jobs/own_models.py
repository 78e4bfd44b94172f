"""Makes a model file a backbone that `FileEmbedder` runs by name, in both modes. Any service may import this.

A job that has trained a network writes it with `backbones.export.modules.export_module` (in a worker), and then:

    record = ModelRecord(name, dimension, input_size, source="resnet18, fine-tuned", pretraining="supervised")
    register_trained(job, blobs, record, path)

Names are shared by the whole service, so put an id in one that the user did not choose, and check one that she
did before training, with `storage.models.require_free`. In a cluster, the first call that embeds with a new
model waits the few seconds that Triton needs to load it. A column marked `info={"model": "a classifier"}` keeps
the models that it names from being deleted, and `storage.models.discard_trained` drops one that nothing uses.
"""

from pathlib import Path

from deeptag.core.models import AvailableModel
from deeptag.jobs.running import RunningJob
from deeptag.storage import models
from deeptag.storage.blobs import BlobStore, store_file
from deeptag.storage.models import ModelRecord

__all__ = ["ModelRecord", "register_trained"]


def register_trained(
    job: RunningJob, blobs: BlobStore, record: ModelRecord, path: Path, *, replace: bool = False
) -> AvailableModel:
    """It belongs to the job's collection, and goes when that does.

    `replace` is for a job that may have got this far before it was interrupted: it takes over the name from a
    model of the same collection that nothing uses.
    """
    digest = store_file(blobs, "models", path)
    with job.edit() as edit:
        if replace:
            models.discard_trained(edit, record.name)
        models.add(edit.connection, blobs, record, digest, edit.id)
        return models.described(edit.connection, edit.scope, record.name)
