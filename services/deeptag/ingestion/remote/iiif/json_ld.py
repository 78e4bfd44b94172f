"""Reading IIIF's JSON, in which most values may be text, an object or a list, and versions spell keys apart."""

from typing import Any

from pydantic_core import from_json

from deeptag.ingestion.remote.fetcher import Refused
from deeptag.ingestion.remote.markup import tidied, words_in

Node = dict[str, Any]


def parsed(body: bytes, *_: object) -> Node:
    try:
        document = from_json(body.decode("utf-8-sig"), allow_inf_nan=False)
    except ValueError as error:
        raise Refused(f"it is not JSON in UTF-8 ({error})") from None
    if not isinstance(document, dict):
        raise Refused("it is not a JSON object")
    return document


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def nodes(node: Node, *keys: str) -> list[Node]:
    """Text in a node's place is its id."""
    found = (value for key in keys for value in listed(node.get(key)))
    return [
        {"id": value} if isinstance(value, str) else value for value in found if isinstance(value, str | dict)
    ]


def id_of(node: Node) -> str:
    value = node.get("id") or node.get("@id")
    return value.strip() if isinstance(value, str) else ""


def type_of(node: Node) -> str:
    """In lower case and without a prefix: `sc:Manifest` is `manifest`."""
    kinds = listed(node.get("type") or node.get("@type")) or [""]
    return str(kinds[0]).rpartition(":")[2].lower()


def length(value: Any) -> int:
    """0 for anything that is not a length in pixels."""
    text = str(value).removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 16 else 0


def texts(value: Any) -> list[str]:
    """In every language, with English first."""
    found: list[tuple[Any, Any]] = []
    for item in listed(value):
        if not isinstance(item, dict):
            found.append((None, item))
        elif "@value" in item:
            found.append((item.get("@language"), item["@value"]))
        else:
            found += [(language, text) for language, each in item.items() for text in listed(each)]
    found.sort(key=lambda pair: not str(pair[0]).startswith("en"))
    plain = (_plain(str(text).strip()) for _, text in found if isinstance(text, str | int | float))
    return list(dict.fromkeys(filter(None, plain)))


def text(value: Any) -> str | None:
    return next(iter(texts(value)), None)


def _plain(value: str) -> str:
    # By the specification HTML begins with a tag, but many credits end in a link after plain words.
    return words_in(value) if "</" in value or "<br" in value else tidied(value)
