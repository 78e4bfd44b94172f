"""The pictures in a manifest of Presentation 2 or 3, and what it says about each."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from deeptag.core import limits
from deeptag.ingestion.remote.iiif.json_ld import Node, id_of, nodes, text, texts, type_of
from deeptag.ingestion.remote.markup import tidied

_PAIRS_BYTES = limits.METADATA_BYTES // 8
_CREDITS = 5


@dataclass(frozen=True)
class Painting:
    """One picture on a canvas."""

    url: str
    service: str | None
    metadata: dict[str, Any]


@dataclass(frozen=True)
class Canvas:
    id: str
    label: str | None
    paintings: list[Painting]


def canvases_of(manifest: Node) -> Iterator[Canvas]:
    inherited = _terms(manifest) | {
        "manifest": tidied(id_of(manifest)),
        "manifest_label": text(manifest.get("label")),
    }
    described = _pairs(manifest)
    in_sequences = (
        canvas for sequence in nodes(manifest, "sequences") for canvas in nodes(sequence, "canvases")
    )
    for canvas in (*nodes(manifest, "items"), *in_sequences):
        label = text(canvas.get("label"))
        known = (
            inherited | _terms(canvas) | {"canvas": tidied(id_of(canvas)), "iiif": described | _pairs(canvas)}
        )
        known["label"] = label or inherited["manifest_label"]
        paintings = [_painting(image, known) for body in _bodies(canvas) for image in _images(body)]
        yield Canvas(id_of(canvas), label, [found for found in paintings if found.url or found.service])


def _bodies(canvas: Node) -> Iterator[Node]:
    annotations = [annotation for page in nodes(canvas, "items") for annotation in nodes(page, "items")]
    for annotation in (*annotations, *nodes(canvas, "images")):
        if "painting" in str(annotation.get("motivation", "painting")):
            yield from nodes(annotation, "body", "resource")


def _images(body: Node) -> Iterator[Node]:
    """Every choice is a photograph of its own, such as an X-ray. Of a detail, the whole picture is taken."""
    kind = type_of(body)
    if kind in ("choice", "specificresource"):
        for inner in nodes(body, "default", "item", "items", "source", "full"):
            yield from _images(inner)
    elif kind == "image" or (not kind and id_of(body) != "rdf:nil"):
        yield body


def _painting(image: Node, known: dict[str, Any]) -> Painting:
    service = next(filter(_serves_images, nodes(image, "service")), None)
    metadata = known | _terms(image) | {"image_label": text(image.get("label"))}
    address = service and id_of(service).removesuffix("/info.json").rstrip("/")
    return Painting(id_of(image), address or None, {key: value for key, value in metadata.items() if value})


def _serves_images(service: Node) -> bool:
    marks = " ".join(str(service.get(key, "")) for key in ("@context", "profile", "protocol"))
    unmarked = not (marks.strip() or type_of(service))
    return (
        unmarked
        or type_of(service).startswith("imageservice")
        or any(mark in marks for mark in ("api/image", "image-api", "level0", "level1", "level2"))
    )


def _terms(node: Node) -> dict[str, Any]:
    """Those that it states; a canvas's replace its manifest's."""
    statements = [statement.get("value") for statement in nodes(node, "requiredStatement")]
    credits = [credit for value in (*statements, node.get("attribution")) for credit in texts(value)]
    rights = [tidied(id_of(licence)) for licence in nodes(node, "rights", "license")][:_CREDITS]
    terms = {
        "rights": rights[0] if len(rights) == 1 else rights,
        "attribution": "; ".join(credits[:_CREDITS]),
    }
    return {key: value for key, value in terms.items() if value}


def _pairs(node: Node) -> dict[str, Any]:
    """As many of its descriptive fields as leave room in an image's metadata."""
    found: dict[str, list[str]] = {}
    size = 0
    for pair in nodes(node, "metadata"):
        label, values = text(pair.get("label")), texts(pair.get("value"))
        cost = len(json.dumps([label, values], ensure_ascii=False).encode())
        if label and values and size + cost <= _PAIRS_BYTES:
            found.setdefault(label[:200], []).extend(values)
            size += cost
    return {label: values[0] if len(values) == 1 else values for label, values in found.items()}
