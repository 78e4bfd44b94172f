from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import click

from deeptag.cli.following import follow
from deeptag.cli.options import force_option, new_table
from deeptag.cli.output import counted, table
from deeptag.cli.sending import query_files, sent
from deeptag.cli.session import Session, with_session
from deeptag.core.duplicates import (
    Duplicate,
    DuplicateCheck,
    DuplicateImage,
    Evidence,
    Group,
    Pair,
    Relation,
    SweepResult,
    Verdict,
)
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Record
from deeptag.core.ingestion import Failure
from deeptag.core.sources import printable
from deeptag.ingestion.folder_walk import FoundFile

_VERDICTS: dict[str, Verdict | None] = {"same": "same", "not-duplicate": "not_duplicate", "undecided": None}


@click.command()
@click.argument("collection")
@click.option("--against", "other", metavar="COLLECTION", help="Compare with another collection instead.")
@click.option("--relation", type=click.Choice(get_args(Relation)), help="Only pairs of this kind.")
@click.option("--all", "everything", is_flag=True, help="Also the pairs that were declared not duplicates.")
@click.option(
    "--csv",
    "table_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write every pair to this file.",
)
@force_option
@with_session
def duplicates(
    session: Session,
    collection: str,
    other: str | None,
    relation: Relation | None,
    everything: bool,
    table_file: Path | None,
    force: bool,
) -> None:
    """Find the identical images, copies and other shots in COLLECTION.

    Only images that are new since the last time are compared. Nothing is ever deleted.
    """
    table_file = table_file and new_table(table_file, force)
    sweep(session, collection, other)
    pairs = list(
        session.client.duplicate_pairs(
            collection, other, relation=relation, decision="any" if everything else None
        )
    )
    groups = list(session.client.duplicate_groups(collection, other))
    if table_file:
        session.client.export_duplicates(collection, table_file, other)
    session.output.result({"pairs": pairs, "groups": groups}, _report(pairs, groups))


class _Checked(Record):
    filename: str
    duplicates: list[Duplicate]


@click.command()
@click.argument("collection")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@with_session
def check(session: Session, collection: str, paths: tuple[Path, ...]) -> None:
    """Tell whether COLLECTION already holds these photographs, without adding them."""
    failed: list[Failure] = []
    files = query_files(paths, failed)

    def send(batch: Sequence[FoundFile]) -> DuplicateCheck:
        return session.client.check_duplicates(collection, batch[0].path)

    results = []
    for (file,), answer in sent(session.output, "Checking", files, send, failed):
        results.append(_Checked(filename=printable(file.path.name), duplicates=answer.duplicates))
    session.output.failures(failed)
    rows = []
    for result in results:
        known = [
            [result.filename, found.relation, _named(found.image), _how(found)] for found in result.duplicates
        ]
        rows += known or [[result.filename, "new", "", ""]]
    session.output.result(
        {"results": results, "failed": failed}, table(["file", "is", "of", ""], rows, empty="No images.")
    )


@click.command()
@click.argument("collection")
@click.argument("verdict", type=click.Choice([*_VERDICTS, "preferred", "not-preferred"]))
@click.argument("image_ids", metavar="ID [ID]", nargs=-1, type=int)
@click.option("--against", "other", metavar="COLLECTION", help="The collection of the second image.")
@click.option("--reviewer", metavar="NAME", help="Who decided. Default: the key's holder.")
@with_session
def decide(
    session: Session,
    collection: str,
    verdict: str,
    image_ids: tuple[int, ...],
    other: str | None,
    reviewer: str | None,
) -> None:
    """Record that two images are the same or not duplicates, or that one is its group's preferred copy."""
    if len(image_ids) != (2 if verdict in _VERDICTS else 1):
        raise InvalidInput(f"'{verdict}' takes {'two image ids' if verdict in _VERDICTS else 'one image id'}")
    if verdict == "not-preferred":
        session.client.withdraw_preference(collection, image_ids[0])
        return session.output.result(
            {"withdrawn": image_ids[0]}, [f"Image {image_ids[0]} is no longer preferred."]
        )
    if verdict == "preferred":
        signature = session.client.prefer_copy(collection, image_ids[0], reviewer=reviewer)
    else:
        a, b = image_ids
        signature = session.client.decide_duplicate(
            collection, a, b, _VERDICTS[verdict], other=other, reviewer=reviewer
        )
    return session.output.result(signature, [f"Recorded '{verdict}' in the name of {signature.by}."])


def sweep(session: Session, collection: str, other: str | None = None) -> None:
    follow(session, session.client.sweep_duplicates(collection, other), SweepResult, "Comparing", "steps")


def summary(pairs: Sequence[Pair], groups: Sequence[Group]) -> str:
    kinds = ", ".join(
        f"{sum(pair.relation == kind for pair in pairs):,} {kind}" for kind in get_args(Relation)
    )
    return f"{counted(len(pairs), 'pair')} ({kinds}) and {counted(len(groups), 'group')} of duplicates."


def _report(pairs: Sequence[Pair], groups: Sequence[Group]) -> Iterator[str]:
    if pairs:
        rows = (
            [
                pair.relation,
                f"{pair.score:.2f}",
                _named(pair.a),
                _named(pair.b),
                _how(pair),
                pair.decision and pair.decision.verdict,
            ]
            for pair in pairs
        )
        yield from table(["relation", "score", "a", "b", "from a to b", "decision"], rows, empty="")
        yield ""
    for group in groups:
        keeper = next(
            member for member in group.members if member.id == (group.preferred or group.suggested_master)
        )
        others = ", ".join(_named(member) for member in group.members if member is not keeper)
        yield f"{'Preferred' if group.preferred else 'Suggested master'} {_named(keeper)}: {others}"
    yield summary(pairs, groups)


def _named(image: DuplicateImage) -> str:
    return f"{image.filename} ({image.id})"


def _how(found: Evidence) -> str:
    changes = ["mirrored"] * found.mirrored
    changes += [f"turned {found.rotation:.0f}°"] * (abs(found.rotation) >= 1)
    changes += [f"scaled {found.scale:.2f}"] * (abs(found.scale - 1) >= 0.02)
    return ", ".join(changes)
