import prometheus_client
from fastapi import APIRouter, Response

from deeptag.core.fields import Record
from deeptag.gateway.parameters import Services
from deeptag.gateway.problems import documented

router = APIRouter(tags=["Operations"], generate_unique_id_function=lambda route: route.name)


class Health(Record):
    status: str = "ok"


class _Metrics(Response):
    media_type = prometheus_client.CONTENT_TYPE_LATEST


@router.get("/healthz")
async def check_health() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz", responses=documented(503))
def check_readiness(services: Services) -> Health:
    """The catalogue answers."""
    services.catalogue.check()
    return Health()


@router.get("/metrics", response_class=_Metrics)
def read_metrics() -> Response:
    """Prometheus metrics."""
    return _Metrics(prometheus_client.generate_latest())
