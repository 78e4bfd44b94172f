from typing import Annotated

from fastapi import File, Form, Path, UploadFile

from deeptag.core.fields import Page
from deeptag.core.models import AvailableModel, ModelImport, Pretraining
from deeptag.gateway.forms import json_field, received, validated
from deeptag.gateway.paging import paged
from deeptag.gateway.parameters import NO_NUL, Caller, Cursor, Limit, Services, router_for
from deeptag.storage import models

router = router_for("Backbones")

_Model = Annotated[str, Path(pattern=NO_NUL, examples=["places365"])]
_PER_CHANNEL = (
    "of red, green and blue on a scale of 0 to 1, in JSON. Default: the model's own, or else ImageNet's."
)


@router.get("/models")
def list_models(
    services: Services, caller: Caller, cursor: Cursor = None, limit: Limit = 100
) -> Page[AvailableModel]:
    """The backbones that a collection can use: the built-in ones, then those imported or trained here."""
    with services.catalogue.database.read() as connection:
        return paged(models.available(connection, caller), cursor, limit)


@router.post("/models", status_code=201)
def import_model(
    services: Services,
    caller: Caller,
    name: Annotated[str, Form(description="What to call it.", examples=["places365"])],
    file: Annotated[
        UploadFile | None,
        File(
            description="A self-contained ONNX model; with `timm`, safetensors or a checkpoint of weights only."
        ),
    ] = None,
    timm: Annotated[
        str | None, Form(description="A model's name in timm. Without a file, its weights are downloaded.")
    ] = None,
    output: Annotated[
        str | None, Form(description="For ONNX, any tensor of the graph. For a timm VGG, `first-dense`.")
    ] = None,
    input_size: Annotated[int | None, Form(description="In pixels. Default: the model's own.")] = None,
    mean: Annotated[str | None, Form(description=f"The mean {_PER_CHANNEL}")] = None,
    deviation: Annotated[str | None, Form(description=f"The deviation {_PER_CHANNEL}")] = None,
    bgr: Annotated[bool, Form(description="The network takes blue first.")] = False,
    pretraining: Annotated[Pretraining | None, Form(description="How it was trained.")] = None,
) -> AvailableModel:
    """Adds a pretrained network as a backbone, which can take a minute. For administrators."""
    caller.require_whole_service()
    request = validated(
        ModelImport,
        name=name,
        timm=timm,
        output=output,
        input_size=input_size,
        mean=json_field("mean", mean),
        deviation=json_field("deviation", deviation),
        bgr=bgr,
        pretraining=pretraining,
    )
    with received([file] if file else [], services.settings.scratch) as uploads:
        return services.ingestion.import_model(caller, request, next(iter(uploads), None))


@router.delete("/models/{model}", status_code=204)
def delete_model(services: Services, caller: Caller, model: _Model) -> None:
    """Deletes an imported or trained backbone that nothing uses. For administrators."""
    with services.catalogue.database.write() as connection:
        models.delete(connection, caller, model)
