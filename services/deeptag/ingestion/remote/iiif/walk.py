"""From a collection to its manifests, through nested collections and their pages."""

from collections.abc import Callable, Iterator

from deeptag.core.errors import InvalidInput
from deeptag.core.ingestion import Failure
from deeptag.core.sources import printable
from deeptag.core.urls import filename_in
from deeptag.ingestion.remote.addresses import FetchFailed
from deeptag.ingestion.remote.iiif.json_ld import Node, id_of, nodes, type_of

_KINDS = ("manifest", "collection")
_CONTENTS = ("items", "sequences", "members", "collections", "manifests", "first")
_DEPTH = 32
_DOCUMENTS = 200_000


def require_iiif(document: Node) -> Node:
    if type_of(document) not in _KINDS:
        raise FetchFailed("it is neither a IIIF manifest nor a IIIF collection")
    return document


def manifests_under(
    root: Node, url: str, load: Callable[[str], Node], failed: list[Failure]
) -> Iterator[Node]:
    """In order, and each once, so that collections may contain each other."""
    seen = {url}
    waiting = [(root, 0)]
    while waiting:
        node, depth = waiting.pop()
        address = id_of(node)
        try:
            if depth > _DEPTH:
                raise FetchFailed(f"collections are nested more than {_DEPTH} deep")
            if node is not root and not any(key in node for key in _CONTENTS):
                node = require_iiif(load(address))
        except FetchFailed as error:
            failed.append(Failure(filename=filename_in(address), reason=str(error), path=printable(address)))
            continue
        if type_of(node) == "manifest":
            yield node
            continue
        seen.add(id_of(node))
        members = [
            (inner, depth + 1) for inner in nodes(node, "items", "members", "collections", "manifests")
        ]
        fresh = []
        for inner, level in [*members, *((page, depth) for page in nodes(node, "first", "next"))]:
            if not id_of(inner) or id_of(inner) not in seen:
                seen.add(id_of(inner))
                fresh.append((inner, level))
        if len(seen) > _DOCUMENTS:
            raise InvalidInput(
                f"it leads to more than {_DOCUMENTS:,} manifests and collections; import a part"
            )
        waiting += reversed(fresh)
