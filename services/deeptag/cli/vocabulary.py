import itertools
import shlex
from pathlib import Path

import click

from deeptag.cli.following import follow
from deeptag.cli.output import counted, table
from deeptag.cli.session import Session, with_session
from deeptag.core.tags import TagSpec
from deeptag.core.vocabularies import VocabularyResult


@click.group()
def vocabulary() -> None:
    """Load a thesaurus, look terms up in it, and rename or merge tags."""


@vocabulary.command()
@click.argument("collection")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", help="It replaces any of this name. Default: the file's.")
@click.option("--encoding", help="Of a CSV file that is not Unicode, such as windows-1252.")
@with_session
def load(session: Session, collection: str, file: Path, name: str | None, encoding: str | None) -> None:
    """Load FILE: SKOS as RDF/XML, Turtle or N-Triples, or a table with the columns uri, label@LANGUAGE and parent.

    From then on, --tag with a concept's URI or any of its labels includes its narrower terms.
    """
    job = session.client.load_vocabulary(collection, file, name, encoding=encoding)
    result = follow(session, job, VocabularyResult, "Loading", "concepts")
    for warning in result.warnings:
        session.output.note(f"Warning: {warning}")
    loaded = result.vocabulary
    counts = f"{counted(loaded.concepts, 'concept')}, {counted(result.labels, 'label')}"
    session.output.result(result, [f"Loaded '{loaded.name}': {counts}."])


@vocabulary.command("list")
@click.argument("collection")
@with_session
def list_vocabularies(session: Session, collection: str) -> None:
    """List the vocabularies of COLLECTION."""
    items = list(session.client.vocabularies(collection))
    rows = ([item.name, item.concepts, " ".join(item.languages)] for item in items)
    session.output.listing(items, table(["name", "concepts", "languages"], rows, empty="No vocabularies."))


@vocabulary.command()
@click.argument("collection")
@click.argument("name")
@with_session
def delete(session: Session, collection: str, name: str) -> None:
    """Delete a vocabulary. The images keep their tags."""
    session.client.delete_vocabulary(collection, name)
    session.output.result({"deleted": name}, [f"Deleted the vocabulary '{name}'."])


@vocabulary.command()
@click.argument("collection")
@click.argument("text", required=False)
@click.option("--under", metavar="TERM", help="Instead of TEXT: the concepts directly below this one.")
@click.option("--language", help="Of the labels shown. Default: en.")
@click.option("--limit", type=click.IntRange(min=1), default=20, show_default=True, help="How many concepts.")
@with_session
def find(
    session: Session, collection: str, text: str | None, under: str | None, language: str | None, limit: int
) -> None:
    """Look concepts up by URI, or by part of a label in any language. Without TEXT, list the top ones."""
    found = session.client.concepts(collection, text, broader=under, language=language)
    items = list(itertools.islice(found, limit))
    rows = (
        [item.label, "; ".join(above.label for above in item.broader), item.narrower_count, item.uri]
        for item in items
    )
    session.output.listing(items, table(["label", "broader", "narrower", "uri"], rows, empty="No concepts."))


@vocabulary.command()
@click.argument("collection")
@click.argument("old", nargs=-1, required=True)
@click.argument("new")
@click.option("--facet", help="Only the tags of this facet.")
@click.option("--to-facet", help="Move them into this facet.")
@click.option("--uri", help="The concept that NEW stands for.")
@with_session
def rename(
    session: Session,
    collection: str,
    old: tuple[str, ...],
    new: str,
    facet: str | None,
    to_facet: str | None,
    uri: str | None,
) -> None:
    """Rename or merge the tags OLD into NEW, each a whole path. Their narrower tags follow."""
    tags = [TagSpec(path=path, facet=facet) for path in old]
    made = session.client.rename_tags(collection, tags, TagSpec(path=new, facet=to_facet, uri=uri))
    lines = [f"Renamed {counted(made.tags, 'tag')} on {counted(made.images, 'image')}."]
    lines += (
        [f"To undo it: deeptag retag {shlex.quote(collection)} --undo {made.change}"] if made.change else []
    )
    session.output.result(made, lines)


vocabulary.add_command(rename, "merge")
