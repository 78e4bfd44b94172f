import os
import signal
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from deeptag.backbones.registry import BACKBONES, DEFAULT_BACKBONE
from stack.deployment import Stack
from stack.process import StackError


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--model", "models", multiple=True, default=[DEFAULT_BACKBONE], type=click.Choice(BACKBONES))
def main(folder: Path | None, models: tuple[str, ...]) -> None:
    """Run cluster mode on loopback until Ctrl-C. Data and logs stay in FOLDER, if one is given."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Only what cannot point the stack at another deployment's servers is taken from the environment.
    passed_on = ("API_KEY", "IMPORT_ROOTS", "MODEL_CACHE", "PRECISION", "WEIGHTS_DIR", "WORKERS")
    settings = {name: value for name in passed_on if (value := os.environ.get(f"DEEPTAG_{name}"))}
    with suppress(KeyboardInterrupt), ExitStack() as running:
        folder = folder or Path(running.enter_context(TemporaryDirectory(prefix="deeptag-stack-")))
        try:
            stack = running.enter_context(Stack(folder, settings=settings, models=models))
        except StackError as error:
            raise click.ClickException(str(error)) from None
        click.echo(f"DEEPTAG_URL={stack.url}\nDEEPTAG_API_KEY={stack.key}")
        click.echo(f"Logs are in {folder}. Ctrl-C stops everything.", err=True)
        threading.Event().wait()


main()
