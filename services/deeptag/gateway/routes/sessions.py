from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from deeptag.core.fields import Record
from deeptag.core.scope import Role
from deeptag.gateway import passes
from deeptag.gateway.gate import SESSION_PATH
from deeptag.gateway.keys import bearer_digest
from deeptag.gateway.parameters import Caller, Services, router_for
from deeptag.storage import sessions

_access = router_for("Access")
router = APIRouter()


class Identity(Record):
    holder: str
    role: Role
    collections: list[str] | None
    """Null for all of them."""
    sees_restricted: bool


@_access.get("/caller")
async def get_caller(caller: Caller) -> Identity:
    """Whose key this is, and what it may do."""
    collections = None if caller.collections is None else sorted(caller.collections)
    return Identity(**vars(caller) | {"collections": collections})


router.include_router(_access)


@router.post(SESSION_PATH, include_in_schema=False)
def sign_in(
    services: Services, request: Request, response: Response, app: Annotated[str, Query(max_length=2000)] = ""
) -> passes.Passes:
    """Takes a key, never another session. `app` is the address that the browser sees, which a proxy may hide."""
    key_digest, session = bearer_digest(request), passes.new_session(app)
    with services.catalogue.database.write() as connection:
        sessions.begin(connection, session.digest, key_digest)
    response.headers["Cache-Control"] = "no-store"
    response.set_cookie(
        passes.cookie_name(session.passes.read_pass),
        session.cookie,
        max_age=int(sessions.LIFETIME.total_seconds()),
        # Without a path it goes to this route's folder, which is the app's own behind any prefix.
        path=None,
        secure=app.startswith("https:") or request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
    return session.passes


@router.delete(SESSION_PATH, status_code=204, include_in_schema=False)
def sign_out(services: Services, request: Request, response: Response) -> None:
    read_pass = passes.shown_pass(request)
    if read_pass:
        with services.catalogue.database.write() as connection:
            sessions.end(connection, passes.session_digest(request, read_pass))
        response.set_cookie(passes.cookie_name(read_pass), max_age=0, path=None, samesite="strict")
