import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NoReturn

import click

from deeptag.backbones.registry import USUAL_BACKBONES, backbone_named
from deeptag.cli.output import Output, table
from deeptag.cli.service import require_cluster_extra
from deeptag.cli.session import json_option, reporting_errors
from deeptag.core.cluster_settings import load_cluster_settings
from deeptag.core.errors import InvalidInput, WeightsUnavailable
from deeptag.core.settings import load_settings
from deeptag.core.tracing import log_json_lines

_COLUMNS = ("name", "revision", "precision")


@click.command("triton-repository")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--backend",
    type=click.Choice(["onnxruntime", "python"]),
    default="onnxruntime",
    show_default=True,
    help="python is for a Triton that has no ONNX Runtime backend.",
)
@click.option("--gpu", is_flag=True, help="Run on GPUs, with TensorRT in float16.")
@click.option(
    "--model", "names", multiple=True, help="Repeat for several. Default: all but siglip2-base and vgg19-fc."
)
@click.option(
    "--follow", is_flag=True, help="Instead, keep DIR in step with a cluster's own models until stopped."
)
@json_option
def triton_repository(
    folder: Path,
    backend: Literal["onnxruntime", "python"],
    gpu: bool,
    names: tuple[str, ...],
    follow: bool,
    as_json: bool,
) -> None:
    """Write or update the model repository that Triton serves in cluster mode.

    A backbone whose weights cannot be had is left out. That is an error if it was named, or if none is left.
    """
    output = Output(as_json)
    with reporting_errors(output):
        require_cluster_extra()
        from deeptag.backbones.triton.repository import write_model

        if gpu and backend != "onnxruntime":
            raise InvalidInput("--gpu needs --backend onnxruntime")
        if follow:
            _follow(folder, "gpu" if gpu else backend, names)
        settings = load_settings()
        models: list[dict[str, Any]] = []
        failed = []
        for name in [backbone_named(name).name for name in dict.fromkeys(names or USUAL_BACKBONES)]:
            try:
                written = write_model(folder, name, settings, "gpu" if gpu else backend)
            except WeightsUnavailable as error:
                output.note(f"Left out: {error}")
                failed.append({"model": name, "reason": str(error)})
            else:
                models += [
                    {"name": model.name, "revision": model.info.revision, "precision": model.precision}
                    for model in written
                ]
        rows = ([model[column] for column in _COLUMNS] for model in models)
        output.result({"models": models, "failed": failed}, table(_COLUMNS, rows, empty="No models."))
    sys.exit(1 if failed and (names or not models) else 0)


def _follow(
    folder: Path, target: Literal["onnxruntime", "python", "gpu"], names: tuple[str, ...]
) -> NoReturn:
    if names:
        raise InvalidInput("--follow writes imported and trained models only, so give no --model")
    settings = load_cluster_settings("migrate")  # It needs the same: the catalogue and the bucket.
    log_json_lines("triton-repository", settings.log_level or "info")
    from deeptag.wiring.triton import follow

    with suppress(KeyboardInterrupt):
        follow(settings, folder, target)
    sys.exit(0)
