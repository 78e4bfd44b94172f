from collections.abc import Sequence

from fastapi import Request

from deeptag.core.connections import NewPublication, Publication
from deeptag.core.errors import NotFound
from deeptag.core.fields import Page
from deeptag.core.scope import Scope
from deeptag.gateway.backend import Backend
from deeptag.gateway.parameters import Caller, Cursor, Limit, Name, PathId, Services, router_for
from deeptag.gateway.routes.iiif import address_of
from deeptag.storage import images, publications, runs, standing, tables
from deeptag.storage.catalogue import View
from deeptag.storage.tables import connections

router = router_for("Publications")

PUBLICATIONS = "/collections/{name}/publications"


@router.post(PUBLICATIONS, status_code=201)
def publish(
    services: Services, caller: Caller, name: Name, request: NewPublication, http: Request
) -> Publication:
    """Makes a link to a IIIF manifest that needs no key. Restricted images are never shown."""
    caller.require("curate")
    selected = _selected(services, caller.model_copy(update={"sees_restricted": False}), name, request)
    with services.catalogue.edit(caller, name) as edit:
        return _described(services, http, edit, publications.add(edit, request, selected))


@router.get(PUBLICATIONS)
def list_publications(
    services: Services, caller: Caller, name: Name, http: Request, cursor: Cursor = None, limit: Limit = 100
) -> Page[Publication]:
    """Oldest first. It needs the role `curate`, since the links outlast a key."""
    with services.catalogue.view(caller, name, "curate") as view:
        return standing.page(
            view, connections.publications, cursor, limit, lambda row: _described(services, http, view, row)
        )


@router.post(f"{PUBLICATIONS}/{{publication_id}}/resume")
def resume_publication(
    services: Services, caller: Caller, name: Name, publication_id: PathId, http: Request
) -> Publication:
    """Makes a paused publication's link work again."""
    with services.catalogue.edit(caller, name) as edit:
        return _described(
            services, http, edit, standing.resume(edit, connections.publications, publication_id)
        )


@router.delete(f"{PUBLICATIONS}/{{publication_id}}", status_code=204)
def withdraw_publication(services: Services, caller: Caller, name: Name, publication_id: PathId) -> None:
    """Its link stops working, at once and for good."""
    with services.catalogue.edit(caller, name) as edit:
        standing.delete(edit, connections.publications, publication_id)


def _described(services: Backend, http: Request, view: View, row: standing.Row) -> Publication:
    url = f"{address_of(services, http, row.token)}/manifest.json"
    return Publication(
        **row._mapping, **row.presentation, url=url, image_count=len(publications.shown(view, row.id))
    )


def _selected(services: Backend, scope: Scope, name: str, request: NewPublication) -> Sequence[int]:
    if request.search:
        return [hit.id for hit in services.search.search(scope, name, request.search).hits]
    run_in = request.cluster and services.catalogue.collection_of(scope, tables.runs, request.cluster.run_id)
    with services.catalogue.view(scope, name) as view:
        if cluster := request.cluster:
            if run_in != view.id or cluster.number > runs.get(view, cluster.run_id).k:
                raise NotFound(f"'{name}' has no run {cluster.run_id} with a cluster {cluster.number}")
            return [
                member.id for member in runs.members(view, cluster.run_id, cluster.number, None, 2**30).items
            ]
        if request.duplicates_of:
            groups = (
                [member.id for member in group.members] for group in services.reports.of(view, view).groups
            )
            if group := next((members for members in groups if request.duplicates_of in members), None):
                return group
            raise NotFound(
                f"image {request.duplicates_of} is in no duplicate group; sweep for duplicates first"
            )
        return images.matching_ids(view, request.filter) if request.image_ids is None else request.image_ids
