"""Loading the routes. Building all of them takes a third of a second, which a single command need not pay."""

import importlib
import pkgutil
from collections import deque

from fastapi import FastAPI
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from deeptag.gateway import routes

# Those of the commonest commands. `exports` is before `images`, whose ids would match `images/export.csv`.
_FIRST = ("search", "collections", "jobs", "ingestion", "clusterings", "exports", "images", "duplicates")


class RouteModules:
    """Always in the same order, so that a path means the same whether some are loaded or all."""

    def __init__(self, app: FastAPI) -> None:
        self._app = app
        self._waiting = deque(
            dict.fromkeys([*_FIRST, *(module.name for module in pkgutil.iter_modules(routes.__path__))])
        )

    def load_all(self) -> None:
        while self._waiting:
            self._load_next()

    def on_demand(self, app: ASGIApp) -> ASGIApp:
        """A middleware."""

        async def load_until_one_matches(scope: Scope, receive: Receive, send: Send) -> None:
            while self._waiting and all(route.matches(scope)[0] != Match.FULL for route in self._app.routes):
                self._load_next()
            await app(scope, receive, send)

        return load_until_one_matches

    def _load_next(self) -> None:
        self._app.include_router(
            importlib.import_module(f"{routes.__name__}.{self._waiting.popleft()}").router
        )
