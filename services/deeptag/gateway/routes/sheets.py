from typing import Annotated

from fastapi import File, Form, UploadFile

from deeptag.core.jobs import Job
from deeptag.core.sheet_imports import IMPORT_SHEET, SheetImport, SheetOptions
from deeptag.gateway.forms import json_field, validated
from deeptag.gateway.job_inputs import kept_for_a_job
from deeptag.gateway.parameters import Caller, Name, Services, router_for

router = router_for("Spreadsheets and exports")

Text = str | None


@router.post("/collections/{name}/sheets", status_code=202)
def import_sheet(
    services: Services,
    caller: Caller,
    name: Name,
    file: Annotated[UploadFile, File(description="CSV with any separator, or XLSX.")],
    mapping: Annotated[
        Text,
        Form(
            description="A JSON object that gives headings a role, or a list of them: `filename`, `external_id`, "
            "`url`, `object`, `tags`, `tags:FACET`, `metadata`, `metadata:KEY`, `group`, `box_x`, `box_y`, `box_w`, "
            "`box_h`, `box_x2`, `box_y2`, `width`, `height`, `restricted` or `ignore`. The rest are inferred.",
            examples=['{"Scan": "filename", "Material": "tags:material"}'],
        ),
    ] = None,
    dry_run: Annotated[bool, Form(description="Only report the mapping, the counts and the errors.")] = False,
    fetch: Annotated[bool, Form(description="Fetch the images that rows name by URL.")] = True,
    separator: Annotated[str, Form(description="Between the tags, or the objects, in one cell.")] = ";",
    encoding: Annotated[
        Text, Form(description="Of a CSV file that is not Unicode, such as windows-1252.")
    ] = None,
    worksheet: Annotated[Text, Form(description="The first with a known heading if omitted.")] = None,
) -> Job:
    """Joins each row's metadata, tags, objects and box to its image. A row with an error is listed and left out."""
    options = validated(
        SheetOptions,
        mapping=json_field("mapping", mapping),
        dry_run=dry_run,
        fetch=fetch,
        separator=separator,
        encoding=encoding,
        worksheet=worksheet,
    )
    request = SheetImport(**vars(options), **kept_for_a_job(services, caller, name, file))
    return services.jobs.start(caller, name, IMPORT_SHEET, request)
