"""SKOS, with SKOS-XL's labels and the Getty vocabularies' relations. Nothing that a file refers to is fetched."""

import codecs
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.parsers import expat

from pyoxigraph import Literal, NamedNode, RdfFormat, parse

from deeptag.core.errors import InvalidInput
from deeptag.core.vocabularies import NameKind, Thesaurus
from deeptag.ingestion.vocabularies.building import ThesaurusBuilder

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_GETTY = "http://vocab.getty.edu/ontology#"
_ISO = "http://purl.org/iso25964/skos-thes#"
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_PLAIN_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"

_KINDS: dict[str, NameKind] = {"prefLabel": "preferred", "altLabel": "alternative", "hiddenLabel": "hidden"}
_LABELS = {space + name: kind for space in (_SKOS, _XL) for name, kind in _KINDS.items()}
_LABELS[f"{_GETTY}prefLabelGVP"] = "preferred"
# Getty's `term` is the label without its qualifier: "drums" of "drums (walls)".
_FORM, _BARE_FORM = f"{_XL}literalForm", f"{_GETTY}term"
_RELATIONS = ("", "Preferred", "NonPreferred", "Generic", "Partitive", "Instantial")
_UP = {f"{space}broader{kind}" for space in (_SKOS, _GETTY, _ISO) for kind in _RELATIONS} | {
    f"{_ISO}superOrdinate"
}
_DOWN = {f"{space}narrower{kind}" for space in (_SKOS, _GETTY, _ISO) for kind in _RELATIONS}
_DOWN |= {f"{_SKOS}member", f"{_ISO}subordinateArray"}
_ENTITY_LENGTH = 500

_Text = tuple[str, str | None]


class _Graph:
    """The few kinds of statement that matter, by subject."""

    def __init__(self) -> None:
        self.labels: dict[Any, list[tuple[NameKind, Any]]] = defaultdict(list)
        self.texts: dict[tuple[Any, str], _Text] = {}
        self.links: dict[tuple[Any, Any], None] = {}
        self.far_links: list[tuple[Any, Any]] = []
        self.types: dict[str, set[Any]] = {f"{_SKOS}Concept": set(), f"{_SKOS}ConceptScheme": set()}

    def add(self, subject: Any, predicate: str, value: Any) -> None:
        if kind := _LABELS.get(predicate):
            self.labels[subject].append((kind, value))
        elif isinstance(value, Literal):
            if predicate in (_FORM, _BARE_FORM, _PLAIN_LABEL):
                self.texts.setdefault((subject, predicate), (value.value, value.language))
        elif predicate in _UP or predicate in _DOWN:
            self.links[(subject, value) if predicate in _UP else (value, subject)] = None
        elif predicate == f"{_SKOS}broaderTransitive":
            self.far_links.append((subject, value))
        elif predicate == _TYPE and isinstance(value, NamedNode) and value.value in self.types:
            self.types[value.value].add(subject)

    def names_of(self, node: Any) -> Iterator[tuple[NameKind, _Text]]:
        for kind, label in self.labels.get(node, ()):
            if isinstance(label, Literal):
                yield kind, (label.value, label.language)
            elif form := self.texts.get((label, _FORM)):
                yield kind, form
                if (bare := self.texts.get((label, _BARE_FORM), form))[0] != form[0]:
                    yield "hidden", bare
        if node not in self.labels and (plain := self.texts.get((node, _PLAIN_LABEL))):
            yield "preferred", plain


def read_skos(path: Path, *, as_xml: bool) -> Thesaurus:
    graph, builder = _graph_in(path, as_xml), ThesaurusBuilder()
    placed = {child for child, _ in graph.links}
    links = [*graph.links, *(link for link in graph.far_links if link[0] not in placed)]
    typed = sorted(graph.types[f"{_SKOS}Concept"], key=str)
    nodes = dict.fromkeys([*graph.labels, *(node for link in links for node in link), *typed])
    unlabelled = 0
    for node in (node for node in nodes if node not in graph.types[f"{_SKOS}ConceptScheme"]):
        for kind, (text, language) in graph.names_of(node):
            builder.name(node, kind, text, language)
        unlabelled += node not in builder
        if isinstance(node, NamedNode):
            builder.name(node, "uri", node.value)
    for child, parent in links:
        builder.link(child, parent)
    if unlabelled:
        builder.warn(
            f"{unlabelled:,} concepts are referred to but have no label in the file; only their URIs match"
        )
    return builder.finished()


def _graph_in(path: Path, as_xml: bool) -> _Graph:
    graph = _Graph()
    try:
        if as_xml:
            _check_entities(path)
        with path.open("rb") as file:
            file.seek(len(codecs.BOM_UTF8) * (file.read(3) == codecs.BOM_UTF8))
            # N-Triples is a part of Turtle. Real thesauri hold URIs and language tags that a strict parser refuses.
            form = RdfFormat.RDF_XML if as_xml else RdfFormat.TURTLE
            for triple in parse(file, form, base_iri="http://vocabulary.invalid/", lenient=True):
                graph.add(triple.subject, triple.predicate.value, triple.object)
    except (SyntaxError, ValueError, LookupError, expat.ExpatError) as error:
        raise InvalidInput(f"it is not valid {'RDF/XML' if as_xml else 'Turtle'} in UTF-8: {error}") from None
    return graph


def _check_entities(path: Path) -> None:
    """Editors abbreviate namespaces with entities. Any other use could read a file, or fill the memory."""

    def declared(name: str, is_parameter: bool, value: str | None, *source: object) -> None:
        if value is None or "&" in value or len(value) > _ENTITY_LENGTH:
            raise InvalidInput(
                f"the entity '{name[:60]}' is external, nested or long; only plain ones are read"
            )

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = declared
    with path.open("rb") as file:
        parser.ParseFile(file)
