"""What `deeptag` itself makes of a container's arguments and environment."""

import os
from dataclasses import dataclass
from unittest import mock

from deeptag.cli.main import deeptag
from deeptag.core.cluster_settings import load_cluster_settings
from deeptag.core.settings import Settings, load_settings


@dataclass(frozen=True)
class Understood:
    options: dict
    settings: Settings


def understood(arguments, environment):
    name, *rest = arguments
    with mock.patch.dict(os.environ, environment, clear=True):
        root = deeptag.context_class(deeptag)
        _, command, _ = deeptag.resolve_command(root, [name])
        options = command.make_context(name, list(rest), parent=root).params
        process = "migrate" if options.get("follow") else options.get("name", name)
        settings = load_settings() if process == "triton-repository" else load_cluster_settings(process)
    # The parser ignores a variable that it does not know, so a misspelt one would silently do nothing.
    known = {f"DEEPTAG_{field.upper()}" for field in type(settings).model_fields}
    assert {variable for variable in environment if variable.startswith("DEEPTAG_")} <= known
    return Understood(options, settings)
