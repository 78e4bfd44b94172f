"""Answering with a table, as `export.csv` or `export.jsonl`.

```python
@router.get("/runs/{run_id}/reviews/export.{form}", **TABLE)
def export_reviews(..., form: TableForm) -> Response:
    return table_download(Table(header, rows), form, f"reviews-{run_id}")
```
"""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Path, Response

from deeptag.core.spreadsheets import Table, TableFormat
from deeptag.gateway.parameters import download

_MEDIA_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}
_FILE = {"schema": {"type": "string", "format": "binary"}}

TableForm = Annotated[TableFormat, Path(description="CSV for Excel, or JSON Lines.", examples=["csv"])]
TABLE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": dict.fromkeys(_MEDIA_TYPES.values(), _FILE)}},
}
"""The options of such a route."""


def table_download(table: Table, form: TableFormat, stem: str) -> Response:
    """Rows are read as they are sent, after the route has returned and its view has closed."""
    return chunks_download(table.chunks(form), form, stem)


def chunks_download(chunks: Iterator[bytes], form: TableFormat, stem: str) -> Response:
    return download(chunks, _MEDIA_TYPES[form], f"{stem}.{form}")
