from typing import Annotated

from fastapi import Path

from deeptag.core.collections import Collection, CollectionChange, NewCollection, NewModel
from deeptag.core.duplicates import SweepRequest
from deeptag.core.fields import Page
from deeptag.core.jobs import Job
from deeptag.gateway.parameters import Caller, Cursor, Limit, Name, Services, router_for
from deeptag.storage import collections, models, spaces

router = router_for("Collections")


@router.post("/collections", status_code=201)
def create_collection(services: Services, caller: Caller, request: NewCollection) -> Collection:
    """The first use of a backbone downloads its weights, which can take a minute."""
    return services.ingestion.create_collection(caller, request)


@router.get("/collections")
def list_collections(
    services: Services, caller: Caller, cursor: Cursor = None, limit: Limit = 100
) -> Page[Collection]:
    """Oldest first."""
    return collections.page(services.catalogue, caller, cursor, limit)


@router.get("/collections/{name}")
def get_collection(services: Services, caller: Caller, name: Name) -> Collection:
    """Its backbones, settings and number of images."""
    with services.catalogue.view(caller, name) as view:
        return collections.describe(view)


@router.patch("/collections/{name}")
def update_collection(services: Services, caller: Caller, name: Name, change: CollectionChange) -> Collection:
    """Fields that are omitted stay as they are."""
    with services.catalogue.edit(caller, name) as edit:
        changed = collections.update(edit, change)
    if change.duplicate_policy in ("flag", "refuse"):
        # Newcomers are screened best against images that have been fingerprinted.
        services.search.sweep(caller, name, SweepRequest())
    return changed


@router.delete("/collections/{name}", status_code=204)
def delete_collection(services: Services, caller: Caller, name: Name) -> None:
    """Removes its images, tags, runs, jobs and trained models. Imported files stay where they are."""
    with services.catalogue.edit(caller, name, "admin") as edit:
        models.require_none_lent(edit)
        collections.delete(edit)


@router.post("/collections/{name}/models", status_code=202)
def add_model(services: Services, caller: Caller, name: Name, request: NewModel) -> Job:
    """Embeds the stored images with one more backbone, or a new revision of one, while search goes on."""
    return services.ingestion.add_model(caller, name, request.model)


@router.delete("/collections/{name}/models/{model}", status_code=204)
def remove_model(
    services: Services, caller: Caller, name: Name, model: Annotated[str, Path(examples=["resnet50"])]
) -> None:
    """Deletes that backbone's vectors. Its clustering runs stay."""
    with services.catalogue.edit(caller, name, "admin") as edit:
        spaces.remove(edit, model)
