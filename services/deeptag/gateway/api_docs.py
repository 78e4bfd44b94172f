"""The interactive API reference at /docs, which loads nothing from outside."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

_PAGES = Path(__file__).parent / "pages"
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)


def serve_from(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    @app.get("/docs", include_in_schema=False)
    async def reference() -> FileResponse:
        return FileResponse(_PAGES / "docs.html", headers={"Content-Security-Policy": _POLICY})

    app.mount("/assets", StaticFiles(directory=_PAGES, packages=[("fastapi_offline", "static")]))
