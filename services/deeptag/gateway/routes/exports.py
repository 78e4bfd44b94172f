from functools import partial
from typing import Annotated

from fastapi import Depends, Query, Response

from deeptag.core.keywords import SidecarNames
from deeptag.core.spreadsheets import line_chunks
from deeptag.gateway.parameters import Caller, Name, Services, Wanted, binary, download, router_for
from deeptag.gateway.tables import TABLE, TableForm, chunks_download, table_download
from deeptag.ingestion.exports import tables
from deeptag.ingestion.exports.keywords import KeywordExport
from deeptag.ingestion.exports.tables import Selection

router = router_for("Spreadsheets and exports")


def _selection(services: Services, caller: Caller, name: Name, wanted: Wanted) -> Selection:
    with services.catalogue.view(caller, name) as view:
        return Selection(partial(services.catalogue.view, caller, view.id), wanted)


Selected = Annotated[Selection, Depends(_selection)]


@router.get("/collections/{name}/images/export.{form}", **TABLE)
def export_images(selection: Selected, form: TableForm) -> Response:
    """A row for each image, with its tags, objects and metadata. JSON Lines holds the records as they are listed."""
    if form == "jsonl":
        return chunks_download(
            line_chunks(image.model_dump_json() for image in selection.images()), form, "images"
        )
    return table_download(tables.images_table(selection), form, "images")


@router.get("/collections/{name}/tags/export.{form}", **TABLE)
def export_tags(selection: Selected, form: TableForm) -> Response:
    """A row for each tag on each image, with who or what gave it."""
    return table_download(tables.tags_table(selection), form, "tags")


@router.get("/collections/{name}/boxes/export.{form}", **TABLE)
def export_boxes(selection: Selected, form: TableForm) -> Response:
    """A row for each box on a present picture."""
    return table_download(tables.boxes_table(selection), form, "boxes")


@router.get("/collections/{name}/keywords/export.zip", **binary("application/zip"))
def export_keywords(
    services: Services,
    selection: Selected,
    copies: Annotated[bool, Query(description="Copies of the masters with the keywords in them.")] = False,
    names: Annotated[
        SidecarNames, Query(description="As digiKam names sidecars, or as Adobe does.")
    ] = "a.tif.xmp",
) -> Response:
    """The tags as XMP sidecars, in the masters' folders, with a `manifest.csv`."""
    archive = KeywordExport(services.blobs, selection, copies, names).chunks()
    return download(archive, "application/zip", "keywords.zip")
