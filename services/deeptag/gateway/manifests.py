"""A publication as a manifest of IIIF Presentation 3."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from deeptag.core.connections import RIGHTS, Presentation
from deeptag.core.images import Image
from deeptag.core.metadata import flatten
from deeptag.core.regions import Region
from deeptag.core.tags import Tag

Node = dict[str, Any]

CONTEXT = "http://iiif.io/api/presentation/3/context.json"
SHOWN_AS_THEY_ARE = ("image/jpeg", "image/png")
PICTURE_SIDE = 1600
THUMBNAIL_SIDE = 256

_LANGUAGE = re.compile(r"[a-zA-Z]{2,8}(-[a-zA-Z0-9]{1,8})*")
_CONCEPT = re.compile(r"https?://[\w./:%#~-]+", re.ASCII)


def manifest(
    base: str, presentation: Presentation, images: Sequence[Image], regions: Sequence[Region]
) -> Node:
    """`base` is the address of the publication's folder."""
    boxes = defaultdict(list)
    for region in regions:
        boxes[region.image_id].append(region)
    document = {
        "@context": CONTEXT,
        "id": f"{base}/manifest.json",
        "type": "Manifest",
        "label": {"none": [presentation.title]},
        "behavior": ["individuals"],
        "requiredStatement": _pair(
            "Attribution", [presentation.attribution] if presentation.attribution else []
        ),
    }
    return _given(document) | {
        "items": [_canvas(base, presentation, image, boxes[image.id]) for image in images]
    }


def _canvas(base: str, presentation: Presentation, image: Image, regions: Sequence[Region]) -> Node:
    """It has the size of the master, so that boxes keep their numbers whichever picture fills it."""
    canvas, size = f"{base}/canvas/{image.id}", {"width": image.width, "height": image.height}
    pictures = f"{base}/images/{image.id}"
    original = presentation.originals and image.media_type in SHOWN_AS_THEY_ARE
    body: Node = {"id": f"{pictures}/picture", "type": "Image", "format": "image/jpeg"}
    body |= {"format": image.media_type, **size} if original else {}
    painting = _annotation(f"{canvas}/painting/1", "painting", body, canvas)
    tagging = list(_tagging(canvas, image, regions))
    return _given(
        {
            "id": canvas,
            "type": "Canvas",
            "label": {"none": (_stated(image, "label", "title") or [image.filename])[:1]},
            **size,
            "metadata": [pair for key in presentation.metadata if (pair := _pair(key, _values(image, key)))],
            **_terms(image, presentation),
            "thumbnail": [{"id": f"{pictures}/thumbnail", "type": "Image", "format": "image/jpeg"}],
            "items": [{"id": f"{canvas}/painting", "type": "AnnotationPage", "items": [painting]}],
            "annotations": tagging and [{"id": f"{canvas}/tags", "type": "AnnotationPage", "items": tagging}],
        }
    )


def _terms(image: Image, presentation: Presentation) -> Node:
    """A licence that IIIF has no URI for is shown in words, and never replaced by the publication's."""
    stated, named = _stated(image, "rights"), _stated(image, "license", "licence")
    uris = map(_rights, stated) if stated or named else [_rights(presentation.rights)]
    credit = _stated(image, "attribution", "author")
    in_words = [*credit, *named, *(value for value in stated if not _rights(value))]
    return {"rights": next(filter(None, uris), None), "requiredStatement": _pair("Attribution", in_words)}


def _tagging(canvas: str, image: Image, regions: Sequence[Region]) -> Iterator[Node]:
    for number, tag in enumerate(image.tags, 1):
        yield _annotation(f"{canvas}/tags/{number}", "tagging", _tag(tag), canvas)
    for region in regions:
        box = region.box
        target = f"{canvas}#xywh={box.x},{box.y},{box.width},{box.height}"
        if not region.tags:
            yield _annotation(f"{canvas}/boxes/{region.id}", "highlighting", None, target)
        for number, shown in enumerate(region.tags, 1):
            yield _annotation(f"{canvas}/boxes/{region.id}/{number}", "tagging", _tag(shown), target)


def _annotation(address: str, motivation: str, body: Node | list[Node] | None, target: str) -> Node:
    return _given(
        {"id": address, "type": "Annotation", "motivation": motivation, "body": body, "target": target}
    )


def _tag(tag: Tag) -> Node | list[Node]:
    language = tag.language if _LANGUAGE.fullmatch(tag.language or "") else None
    words = _given({"type": "TextualBody", "value": tag.name, "format": "text/plain", "language": language})
    if not _CONCEPT.fullmatch(tag.uri or ""):
        return words
    return [words, {"type": "SpecificResource", "source": tag.uri, "purpose": "classifying"}]


def _stated(image: Image, *keys: str) -> list[str]:
    """Under the first of these keys that it has, in any letter case, since a sheet's headings become keys."""
    spelt = (name for key in keys for name in image.metadata if name.casefold() == key)
    return next(filter(None, (_values(image, name) for name in spelt)), [])


def _values(image: Image, key: str) -> list[str]:
    top = {name: value for name, value in image.metadata.items() if key.startswith(name)}
    return [str(value) for name, value in flatten(top) if name == key and value != ""]


def _rights(uri: str | None) -> str | None:
    """IIIF takes these only in their http spelling."""
    return uri.replace("https:", "http:", 1) if uri and re.fullmatch(RIGHTS, uri, re.ASCII) else None


def _pair(label: str, values: Sequence[str]) -> Node | None:
    # Viewers read these values as HTML.
    inert = [f"<span>{html.escape(value)}</span>" if "<" in value else value for value in values]
    return {"label": {"none": [label]}, "value": {"none": inert}} if inert else None


def _given(node: Node) -> Node:
    return {key: value for key, value in node.items() if value}
