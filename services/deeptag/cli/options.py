"""Options that several commands share."""

import functools
from pathlib import Path
from typing import Any

import click
from pydantic_core import from_json

from deeptag.cli.session import Command
from deeptag.core.errors import InvalidInput
from deeptag.core.filters import Filter

precision_option = click.option(
    "--precision",
    type=click.Choice(["auto", "float32"]),
    help="auto uses int8 where it is faster and agrees with float32.",
)


force_option = click.option("--force", is_flag=True, help="Replace the CSV file if it exists.")


def new_table(path: Path, force: bool) -> Path:
    """People annotate exported tables, so one is replaced only on request."""
    if path.suffix.lower() != ".csv":
        raise InvalidInput(f"{path}: a table's name must end in .csv")
    if path.exists() and not force:
        raise InvalidInput(f"{path} already exists; choose another name, or replace it with --force")
    return path


def key_values(pairs: tuple[str, ...], option: str) -> list[tuple[str, str]]:
    for pair in pairs:
        if "=" not in pair:
            raise InvalidInput(f"{option} takes KEY=VALUE, not '{pair}'")
    return [(key, value) for key, _, value in (pair.partition("=") for pair in pairs)]


def with_filter(command: Command) -> Command:
    """Passes the filter that the options describe as `wanted`."""

    @click.option("--tag", "tags", multiple=True, help="Only images with this tag; repeat to need several.")
    @click.option("--where", multiple=True, metavar="KEY=VALUE", help="Only images with this metadata.")
    @click.option("--object", "objects", multiple=True, help="Only images that show one of these objects.")
    @click.option("--filter", "document", metavar="JSON", help="A whole filter, as in the REST API.")
    @functools.wraps(command)
    def run(
        *arguments: Any,
        tags: tuple[str, ...],
        where: tuple[str, ...],
        objects: tuple[str, ...],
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
        for name, given in (("tags", list(tags)), ("metadata", allowed), ("objects", list(objects))):
            if given and fields.setdefault(name, given) is not given:
                raise InvalidInput(f"'{name}' is given both in --filter and by its own option")
        command(*arguments, wanted=Filter.model_validate(fields) if fields else None, **options)

    return run
