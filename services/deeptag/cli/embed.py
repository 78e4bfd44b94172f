from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from deeptag.cli.options import precision_option
from deeptag.cli.output import counted
from deeptag.cli.sending import sent
from deeptag.cli.session import Session, with_session
from deeptag.client.files import replacing
from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Precision
from deeptag.core.ingestion import Embeddings, Failure
from deeptag.core.sources import printable
from deeptag.ingestion.folder_walk import FolderWalk, FoundFile


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--model", help="The backbone. Default: dinov2-small.")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.npz",
    help="Where to write them.",
)
@precision_option
@with_session
def embed(
    session: Session, paths: tuple[Path, ...], model: str | None, out: Path, precision: Precision | None
) -> None:
    """Write the vectors of images or folders to a .npz file, and store nothing.

    The file has the arrays filenames, paths and vectors, and names the backbone's revision.
    """
    if out.suffix.lower() != ".npz" or not out.parent.is_dir():
        raise InvalidInput(f"{out}: --out must name a .npz file in a folder that exists")
    failed: list[Failure] = []
    skipped: list[Failure] = []
    files = list(FolderWalk().images(paths, failed, skipped))

    def send(batch: Sequence[FoundFile]) -> Embeddings:
        return session.client.embed([file.path for file in batch], model, precision)

    embedded: list[Path] = []
    vectors = []
    notes: dict[str, str] = {}
    for batch, answer in sent(session.output, "Embedding", files, send, failed, batch_size=16):
        notes = answer.model_dump(include={"model", "revision", "precision"})
        embedded += [batch[item.position].path for item in answer.items]
        vectors += [np.array(item.vector, np.float32) for item in answer.items]
        failed += [Failure.at(batch[failure.position].path, failure.reason) for failure in answer.failed]
    session.output.failures(failed)
    if not embedded:
        raise InvalidInput(f"no image could be embedded, so {out} was not written")
    arrays = {
        "filenames": [printable(path.name) for path in embedded],
        "paths": list(map(printable, embedded)),
    }
    with replacing(out) as file:
        np.savez(file, allow_pickle=False, vectors=vectors, **arrays, **notes)
    document = {
        "out": printable(out),
        "embedded": len(embedded),
        **notes,
        "failed": failed,
        "skipped": skipped,
    }
    session.output.result(
        document, [f"Wrote {counted(len(embedded), 'vector')} from {notes['model']} to {printable(out)}."]
    )
