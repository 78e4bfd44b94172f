"""`python -m deeptag.backbones.export graphs` and `... calibrations FOLDER`."""

from pathlib import Path

import click
import onnx

from deeptag.backbones.building.binding import float_model
from deeptag.backbones.building.build import calibration_on
from deeptag.backbones.building.calibration import save_calibration
from deeptag.backbones.export.photos import photos_in
from deeptag.backbones.registry import BACKBONES
from deeptag.backbones.weights import hub_weights

_models = click.option(
    "--model", "names", multiple=True, type=click.Choice(list(BACKBONES)), default=list(BACKBONES)
)


@click.group()
def main() -> None:
    """Regenerate the files in deeptag/backbones/graphs."""


@main.command()
@_models
def graphs(names: tuple[str, ...]) -> None:
    """Trace each network into a graph without weights."""
    from deeptag.backbones.export.graphs import weightless_graph, weightless_text_graph

    for backbone in (BACKBONES[name] for name in names):
        onnx.save(weightless_graph(backbone), backbone.graph_path)
        click.echo(backbone.graph_path)
        if backbone.text:
            onnx.save(weightless_text_graph(backbone), backbone.text_graph_path)
            click.echo(backbone.text_graph_path)


@main.command()
@_models
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def calibrations(names: tuple[str, ...], folder: Path) -> None:
    """Measure each network's activations, under the hub's weights, on the photos in FOLDER."""
    photos = photos_in(folder, limit=200)
    for backbone in (BACKBONES[name] for name in names):
        exact = float_model(backbone, hub_weights(backbone).path)
        save_calibration(calibration_on(backbone, exact, photos), backbone.calibration_path)
        click.echo(backbone.calibration_path)


if __name__ == "__main__":
    main()
