"""A row of pictures for each cluster."""

import io
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from deeptag.core.clustering import Run
from deeptag.core.errors import TooLarge
from deeptag.storage import runs, samples
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import View
from deeptag.storage.tables import pictures, run_members

Choice = Literal["central", "random"]
Rows = Mapping[int, Sequence[str | None]]
"""By cluster: the previews to show."""

MOST_TILES = 5000
_FETCHED_AT_ONCE = 4
_GAP, _MARGIN = 4, 40


def chosen(view: View, run: Run, choice: Choice, columns: int, cluster: int | None = None) -> Rows:
    runs.require_clusters(run, cluster)
    numbers = [cluster] if cluster else range(1, run.k + 1)
    if len(numbers) * columns > MOST_TILES:
        raise TooLarge(
            f"a collage holds at most {MOST_TILES:,} pictures; ask for fewer columns, or for one cluster"
        )
    drawn = samples.drawn(view, run.id, columns) if choice == "random" else None
    rows = {}
    for number in numbers:
        query = runs.members_query(view, run.id, pictures.c.preview).join(pictures, runs.AS_CLUSTERED)
        query = query.where(run_members.c.cluster == number)
        if drawn is not None:
            query = query.where(run_members.c.rank.in_([member.rank for member in drawn[number]]))
        rows[number] = view.connection.scalars(query.limit(columns)).all()
    return rows


def draw(blobs: BlobStore, rows: Rows, columns: int, side: int, *, numbered: bool = True) -> bytes:
    """A JPEG. An image that was loaded as a vector leaves its tile empty."""
    # Pillow is loaded on first use, since most commands show no picture.
    from PIL import Image, ImageDraw, ImageOps

    step, margin = side + _GAP, _MARGIN * numbered
    if max(len(rows), columns) * step > 60_000:
        raise TooLarge(
            "the collage would be too large for a JPEG; ask for smaller pictures, or for one cluster"
        )
    sheet = Image.new("RGB", (margin + columns * step - _GAP, len(rows) * step - _GAP), "white")

    def tile(preview: str) -> Image.Image:
        picture = Image.open(io.BytesIO(blobs.get("previews", preview)), formats=["JPEG"])
        picture.draft("RGB", (side, side))
        return ImageOps.pad(picture, (side, side), color="#f1efea")

    for row, number in enumerate(rows if numbered else ()):
        ImageDraw.Draw(sheet).text(
            (margin / 2, row * step + side / 2), str(number), "black", font_size=16, anchor="mm"
        )
    shown = {
        (margin + column * step, row * step): preview
        for row, previews in enumerate(rows.values())
        for column, preview in enumerate(previews)
        if preview
    }
    with ThreadPoolExecutor(_FETCHED_AT_ONCE) as threads:
        for corner, made in zip(shown, threads.map(tile, shown.values()), strict=True):
            sheet.paste(made, corner)
    jpeg = io.BytesIO()
    sheet.save(jpeg, "JPEG", quality=82)
    return jpeg.getvalue()
