from typing import Annotated

from fastapi import File, Form, UploadFile

from deeptag.core.classification_requests import LabelRow
from deeptag.core.classification_tables import read_label_table
from deeptag.core.fields import Record
from deeptag.gateway.forms import received
from deeptag.gateway.parameters import Caller, Name, Services, router_for

router = router_for("Classifiers")


class LabelTable(Record):
    rows: list[LabelRow]


@router.post("/collections/{name}/label-tables", response_model_exclude_defaults=True)
def read_labels(
    services: Services,
    caller: Caller,
    name: Name,
    file: Annotated[UploadFile, File(description="CSV with any separator, or XLSX.")],
    label_column: Annotated[str | None, Form(description="Its heading. `label` if omitted.")] = None,
    fields: Annotated[
        tuple[str, ...], Form(max_length=2, description="The columns for `group_field` and `fold_field`.")
    ] = (),
    encoding: Annotated[
        str | None, Form(description="Of a CSV file that is not Unicode, such as windows-1252.")
    ] = None,
) -> LabelTable:
    """Turns a table into the `labels.rows` of a training or a comparison. Nothing is stored."""
    with services.catalogue.view(caller, name, "curate"):
        pass
    with received([file], services.settings.scratch) as (upload,):
        return LabelTable(rows=read_label_table(upload.path, label_column, fields, encoding, upload.filename))
