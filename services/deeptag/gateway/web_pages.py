"""The web app at / and the interactive API reference at /docs. Neither loads anything from outside."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_PAGES = Path(__file__).parent / "pages"
_APP_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob: data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    # Or an upgrade would leave a browser with some modules of each version.
    "Cache-Control": "no-cache",
}
_REFERENCE_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_APP_HEADERS)
        return response


def serve_from(app: FastAPI) -> None:
    # Windows' registry may call it plain text, which a browser refuses to run as a module.
    mimetypes.add_type("text/javascript", ".js")

    @app.get("/", include_in_schema=False)
    async def home() -> FileResponse:
        return FileResponse(_PAGES / "index.html", headers=_APP_HEADERS)

    @app.get("/docs", include_in_schema=False)
    async def reference() -> FileResponse:
        return FileResponse(_PAGES / "docs.html", headers={"Content-Security-Policy": _REFERENCE_POLICY})

    app.mount("/assets", _Assets(directory=_PAGES, packages=[("fastapi_offline", "static")]))
