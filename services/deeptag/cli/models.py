from pathlib import Path
from typing import Any, get_args

import click

from deeptag.cli.following import follow
from deeptag.cli.output import counted, table
from deeptag.cli.session import Session, with_session
from deeptag.core.ingestion import BackfillResult
from deeptag.core.models import AvailableModel, Pretraining


@click.group()
def models() -> None:
    """List or import backbones, or change a collection's."""


@models.command("list")
@with_session
def list_models(session: Session) -> None:
    """List the backbones that a collection can use."""
    items = list(session.client.models())
    rows = ([model.name, model.dimension, model.pretraining or "", _remark(model)] for model in items)
    session.output.listing(items, table(["model", "dimension", "pretraining", ""], rows, empty=""))


def _remark(model: AvailableModel) -> str:
    if model.built_in:
        return "default" if model.default else "embeds text" if model.embeds_text else ""
    return f"trained on '{model.collection}'" if model.collection else f"imported: {model.source}"


def _per_channel(context: click.Context, parameter: click.Parameter, text: str | None) -> list[float] | None:
    try:
        red, green, blue = map(float, text.split(",")) if text else (0, 0, 0)
    except ValueError:
        raise click.BadParameter("give three numbers, such as 0.485,0.456,0.406") from None
    return [red, green, blue] if text else None


@models.command("import")
@click.argument("name")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--timm", metavar="MODEL", help="Its name in timm. Needs the train extra on the server.")
@click.option("--output", help="For ONNX, any tensor of the graph. For a timm VGG, first-dense.")
@click.option("--input-size", type=int, help="In pixels. Default: the model's own.")
@click.option(
    "--mean", metavar="R,G,B", callback=_per_channel, help="From 0 to 1. Default: its own, or ImageNet's."
)
@click.option("--deviation", metavar="R,G,B", callback=_per_channel, help="Likewise.")
@click.option("--bgr", is_flag=True, help="The network takes blue first.")
@click.option("--pretraining", type=click.Choice(get_args(Pretraining)), help="How it was trained.")
@with_session
def import_model(session: Session, name: str, file: Path | None, **options: Any) -> None:
    """Add a pretrained network as the backbone NAME. For administrators.

    FILE is a self-contained ONNX model. With --timm it holds weights (safetensors, or a checkpoint of weights
    only), and may be left out to download the published ones.
    """
    session.output.note(f"Converting {name}, which can take a minute.")
    made = session.client.import_model(name, file, **options)
    lines = [
        f"Imported {name}: {made.dimension} numbers from a picture of {made.input_size} pixels.",
        f"To use it: deeptag models add COLLECTION {name}",
    ]
    session.output.result(made, lines)


@models.command("delete")
@click.argument("name")
@with_session
def delete_model(session: Session, name: str) -> None:
    """Delete an imported or trained backbone that nothing uses. For administrators."""
    session.client.delete_model(name)
    session.output.result({"deleted": name}, [f"Deleted {name}."])


@models.command()
@click.argument("collection")
@click.argument("model")
@with_session
def add(session: Session, collection: str, model: str) -> None:
    """Embed the images of COLLECTION with one more backbone."""
    result = follow(
        session, session.client.add_model(collection, model), BackfillResult, f"Embedding with {model}"
    )
    session.output.failures(result.failed)
    session.output.result(result, [f"Embedded {counted(result.embedded, 'image')} with {model}."])


@models.command()
@click.argument("collection")
@click.argument("model")
@with_session
def remove(session: Session, collection: str, model: str) -> None:
    """Delete the vectors of one of the backbones of COLLECTION."""
    session.client.remove_model(collection, model)
    session.output.result({"removed": model}, [f"Removed {model} from '{collection}'."])
