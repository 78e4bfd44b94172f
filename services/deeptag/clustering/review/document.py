"""A comparison as one HTML file that needs nothing else: pictures, charts and styles are inside it."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass

from deeptag.clustering.review import collages, reports
from deeptag.core.review_reports import Comparison, TagFrequencies
from deeptag.storage.blobs import BlobStore
from deeptag.storage.catalogue import View
from deeptag.storage.statements import now

_MOST_COLUMNS, _SIDE = 10, 104
_TAGS_SHOWN = 20


@dataclass(frozen=True)
class Contents:
    """Read at once, so that a slow download holds no transaction open."""

    collection: str
    comparison: Comparison
    columns: int
    pictures: dict[int, collages.Rows]
    tags: dict[int, TagFrequencies]


def contents(view: View, comparison: Comparison, choice: collages.Choice) -> Contents:
    compared = [solution.run for solution in comparison.solutions]
    columns = max(1, min(_MOST_COLUMNS, collages.MOST_TILES // sum(run.k for run in compared)))
    pictures = {run.id: collages.chosen(view, run, choice, columns) for run in compared}
    tags = {run.id: reports.tag_frequencies(view, run, _TAGS_SHOWN) for run in compared}
    return Contents(view.name, comparison, columns, pictures, tags)


def as_html(blobs: BlobStore, held: Contents, choice: collages.Choice) -> Iterator[bytes]:
    import jinja2

    def strip(run_id: int, cluster: int) -> str | None:
        previews = held.pictures[run_id][cluster]
        if not any(previews):
            return None
        return base64.b64encode(
            collages.draw(blobs, {cluster: previews}, held.columns, _SIDE, numbered=False)
        ).decode()

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    templates.filters["decimal"] = lambda number: "–" if number is None else f"{number:.2f}"
    stream = templates.get_template("report.html").stream(
        **vars(held.comparison), held=held, strip=strip, choice=choice, made=now()
    )
    stream.enable_buffering(200)
    return (text.encode() for text in stream)
