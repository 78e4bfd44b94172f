"""The commands that a cluster's containers run. They take their settings from the environment alone."""

import importlib.util
import logging
import tempfile
from contextlib import ExitStack, suppress
from typing import Literal

import click

from deeptag.cli.output import Output
from deeptag.cli.serve import sleep_until_stopped
from deeptag.cli.session import reporting_errors
from deeptag.core.cluster_settings import (
    SERVICES,
    ClusterSettings,
    Process,
    ServiceName,
    load_cluster_settings,
)
from deeptag.core.errors import InvalidInput
from deeptag.core.scope import ADMINISTRATOR
from deeptag.core.tracing import log_json_lines

log = logging.getLogger(__name__)


@click.command()
@click.argument("name", type=click.Choice(["gateway", *SERVICES]))
def service(name: Literal["gateway"] | ServiceName) -> None:
    """Run the gateway or one service of a cluster, until SIGTERM."""
    with reporting_errors(Output(as_json=False)), suppress(KeyboardInterrupt), ExitStack() as running:
        settings = _started(name)
        from deeptag.wiring import cluster

        if name == "gateway":
            from deeptag.hosting import answering, listen

            assert settings.api_key is not None
            backend = running.enter_context(cluster.gateway(settings))
            tempfile.tempdir = str(settings.scratch)
            keys = {settings.api_key.get_secret_value(): ADMINISTRATOR}
            running.enter_context(answering(listen(settings.host, settings.port), backend, keys, drain=True))
        else:
            running.enter_context(cluster.service(settings, name))
        log.info("serving on %s:%s", settings.host, settings.port)
        sleep_until_stopped()


@click.command()
def migrate() -> None:
    """Create or upgrade a cluster's database schema and bucket. Waits for both servers, and is safe to repeat."""
    with reporting_errors(Output(as_json=False)):
        settings = _started("migrate")
        from deeptag.wiring import cluster

        cluster.migrate(settings)
        log.info("the schema is current")


def require_cluster_extra() -> None:
    if not all(map(importlib.util.find_spec, ("procrastinate", "tritonclient"))):
        raise InvalidInput("cluster mode needs its extra: pip install 'deeptag[cluster]'")


def _started(process: Process) -> ClusterSettings:
    require_cluster_extra()
    settings = load_cluster_settings(process)
    log_json_lines(process, settings.log_level or "info")
    return settings
