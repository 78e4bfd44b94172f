from collections.abc import Sequence

from deeptag.core.connections import Delivery, IssuedWebhook, NewWebhook, Webhook
from deeptag.core.duplicates import Pair
from deeptag.core.errors import Conflict, naming
from deeptag.core.fields import Page
from deeptag.gateway.backend import Backend
from deeptag.gateway.parameters import Caller, Cursor, Limit, Name, PathId, Services, router_for
from deeptag.ingestion.remote.fetcher import check_destination
from deeptag.storage import standing, webhooks
from deeptag.storage.tables import connections

router = router_for("Staying in step")

WEBHOOKS = "/collections/{name}/webhooks"
WEBHOOK = f"{WEBHOOKS}/{{webhook_id}}"


@router.post(WEBHOOKS, status_code=201)
def add_webhook(services: Services, caller: Caller, name: Name, request: NewWebhook) -> IssuedWebhook:
    """From now on, finished jobs and new duplicates are posted to this URL. The secret is shown this once."""
    with services.catalogue.view(caller, name, "admin") as view:
        collection_id = view.id
    with naming("url"):
        check_destination(services.settings, request.url)
    present = _pairs(services, collection_id, request)
    with services.catalogue.edit(caller, collection_id, "admin") as edit:
        return IssuedWebhook(**webhooks.add(edit, request, present)._mapping)


@router.get(WEBHOOKS)
def list_webhooks(
    services: Services, caller: Caller, name: Name, cursor: Cursor = None, limit: Limit = 100
) -> Page[Webhook]:
    """Oldest first, without their secrets."""
    with services.catalogue.view(caller, name, "admin") as view:
        return standing.page(view, connections.webhooks, cursor, limit, lambda row: Webhook(**row._mapping))


@router.get(f"{WEBHOOK}/deliveries")
def list_deliveries(
    services: Services,
    caller: Caller,
    name: Name,
    webhook_id: PathId,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Page[Delivery]:
    """The messages of the last month, newest first, and how each fared."""
    with services.catalogue.view(caller, name, "admin") as view:
        return webhooks.deliveries_of(view, webhook_id, cursor, limit)


@router.post(f"{WEBHOOK}/pings", status_code=201)
def ping_webhook(services: Services, caller: Caller, name: Name, webhook_id: PathId) -> Delivery:
    """Queues a message of the type `ping`, to try the receiver."""
    with services.catalogue.edit(caller, name, "admin") as edit:
        if reason := standing.get(edit, connections.webhooks, webhook_id).paused:
            raise Conflict(f"webhook {webhook_id} is paused, because {reason}; resume it first")
        return webhooks.queue(edit, webhook_id, "ping", {})


@router.post(f"{WEBHOOK}/resume")
def resume_webhook(services: Services, caller: Caller, name: Name, webhook_id: PathId) -> Webhook:
    """A paused webhook tells of what happens from now on."""
    with services.catalogue.view(caller, name, "admin") as view:
        hook = Webhook(**standing.get(view, connections.webhooks, webhook_id)._mapping)
    present = _pairs(services, view.id, hook)
    with services.catalogue.edit(caller, view.id, "admin") as edit:
        return Webhook(**webhooks.resume(edit, webhook_id, present)._mapping)


@router.delete(WEBHOOK, status_code=204)
def delete_webhook(services: Services, caller: Caller, name: Name, webhook_id: PathId) -> None:
    """Messages that are still waiting are dropped."""
    with services.catalogue.edit(caller, name, "admin") as edit:
        standing.delete(edit, connections.webhooks, webhook_id)


def _pairs(services: Backend, collection_id: int, hook: NewWebhook | Webhook) -> Sequence[Pair]:
    with services.catalogue.view(webhooks.listener(hook.include_restricted), collection_id) as view:
        return services.reports.of(view, view).pairs if "duplicates.found" in hook.events else []
