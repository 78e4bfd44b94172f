"""Options that several commands share."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from pydantic_core import from_json

from deeptag.cli.session import Command
from deeptag.core.box import Box
from deeptag.core.errors import InvalidInput
from deeptag.core.filters import Filter

precision_option = click.option(
    "--precision",
    type=click.Choice(["auto", "float32"]),
    help="auto uses int8 where it is faster and agrees with float32.",
)


seed_option = click.option(
    "--seed", default=0, show_default=True, help="The same seed gives the same result."
)


force_option = click.option("--force", is_flag=True, help="Replace the file if it exists.")


def parse_box(context: click.Context, parameter: click.Parameter, text: str | None) -> Box | None:
    try:
        return Box(*map(int, text.split(","))) if text else None
    except (ValueError, TypeError):
        raise click.BadParameter("give four whole numbers, such as 120,80,400,300") from None


box_option = click.option(
    "--box", metavar="X,Y,W,H", callback=parse_box, help="Only this part of the picture, in pixels."
)


def new_file(path: Path, force: bool, *suffixes: str) -> Path:
    """People annotate exported tables, so one is replaced only on request."""
    if path.suffix.lower() not in suffixes:
        raise InvalidInput(f"{path}: its name must end in {' or '.join(suffixes)}")
    if path.exists() and not force:
        raise InvalidInput(f"{path} already exists; choose another name, or replace it with --force")
    return path


def new_table(path: Path, force: bool) -> Path:
    return new_file(path, force, ".csv")


def key_values(pairs: tuple[str, ...], option: str) -> list[tuple[str, str]]:
    for pair in pairs:
        if "=" not in pair:
            raise InvalidInput(f"{option} takes KEY=VALUE, not '{pair}'")
    return [(key, value) for key, _, value in (pair.partition("=") for pair in pairs)]


def _prediction(text: str) -> dict[str, str]:
    if not (
        found := re.fullmatch(r"(?P<classifier>.+?)=(?P<label>.+?)(>=?(?P<min_probability>[\d.]+))?", text)
    ):
        raise InvalidInput(
            f"--predicted takes CLASSIFIER=LABEL, or with a probability as in 'type=Bell>0.9', not '{text}'"
        )
    return {name: value.strip() for name, value in found.groupdict().items() if value}


def with_filter(command: Command) -> Command:
    """Passes the filter that the options describe as `wanted`."""

    @click.option("--tag", "tags", multiple=True, help="Only images with this tag; repeat to need several.")
    @click.option("--where", multiple=True, metavar="KEY=VALUE", help="Only images with this metadata.")
    @click.option("--object", "objects", multiple=True, help="Only images that show one of these objects.")
    @click.option(
        "--predicted",
        metavar="CLASSIFIER=LABEL[>P]",
        help="Only images predicted to be this. Default P: 0.5.",
    )
    @click.option("--filter", "document", metavar="JSON", help="A whole filter, as in the REST API.")
    @functools.wraps(command)
    def run(
        *arguments: Any,
        tags: tuple[str, ...],
        where: tuple[str, ...],
        objects: tuple[str, ...],
        predicted: str | None,
        document: str | None,
        **options: Any,
    ) -> None:
        try:
            fields = dict(from_json(document or "{}"))
        except (ValueError, TypeError) as error:
            raise InvalidInput(f"--filter takes a JSON object: {error}") from None
        allowed: dict[str, list[str]] = {}
        for key, value in key_values(where, "--where"):
            allowed.setdefault(key, []).append(value)
        parts = {"tags": list(tags), "metadata": allowed, "objects": list(objects)}
        for name, given in (*parts.items(), ("predicted", predicted and _prediction(predicted))):
            if given and fields.setdefault(name, given) is not given:
                raise InvalidInput(f"'{name}' is given both in --filter and by its own option")
        command(*arguments, wanted=Filter.model_validate(fields) if fields else None, **options)

    return run


def parse_ks(context: click.Context, parameter: click.Parameter, texts: Sequence[str]) -> list[int]:
    try:
        return [int(number) for text in texts for number in text.split(",")]
    except ValueError:
        raise click.BadParameter("give whole numbers, such as 3,4,10") from None


k_option = click.option(
    "-k",
    multiple=True,
    callback=parse_ks,
    metavar="K[,K...]",
    help="Numbers of clusters. Default: the elbow curve's suggestion.",
)
