from collections.abc import Mapping
from importlib import metadata
from typing import Any

from fastapi import FastAPI

from deeptag.core.scope import Scope
from deeptag.gateway import web_pages
from deeptag.gateway.backend import Backend
from deeptag.gateway.gate import API_PREFIX, Gate
from deeptag.gateway.keys import Keyring
from deeptag.gateway.problems import Problem, answer_errors_with_problems
from deeptag.gateway.route_modules import RouteModules

_DESCRIPTION = """Find similar and duplicate photos, and cluster a collection for review.

Send your key as `Authorization: Bearer KEY`. Errors are RFC 9457 problem documents. Lists page by cursor.
Long work answers 202 with a job, which you follow at `/v1/jobs/{job_id}`."""


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        # Error responses name it by reference, because their media type differs from their route's.
        document["components"]["schemas"]["Problem"] = Problem.model_json_schema()
        # The gate checks the key, so no route knows of it.
        document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for operation in operations.values() if path.startswith(API_PREFIX) else ():
                operation["security"] = [{"key": []}]
        return document


def create_app(
    backend: Backend, fixed_keys: Mapping[str, Scope], *, for_one_command: bool = False
) -> FastAPI:
    app = _Api(
        title="DeepTag",
        version=metadata.version("deeptag"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        # Or it would start exporting to wherever OpenTelemetry's variables in the environment point.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.backend = backend
    modules = RouteModules(app)
    if for_one_command:
        app.add_middleware(modules.on_demand)
    else:
        modules.load_all()
        web_pages.serve_from(app)
    answer_errors_with_problems(app)
    keyring = Keyring(fixed_keys, backend.catalogue.database, backend.settings.requests_per_second)
    app.add_middleware(Gate, keyring=keyring)
    return app
