"""What each process needs in cluster mode, beyond the settings of embedded mode."""

from typing import Annotated, Literal, get_args

from pydantic import Field, SecretStr, StringConstraints

from deeptag.core.errors import InvalidInput
from deeptag.core.settings import Settings, parsed

ServiceName = Literal["ingestion", "search", "clustering", "classification"]
Process = Literal["gateway", "ingestion", "search", "clustering", "classification", "migrate"]
SERVICES: tuple[ServiceName, ...] = get_args(ServiceName)

Address = Annotated[
    str, StringConstraints(pattern=r"^((dns:///|ipv4:)\S+|[\w.-]+:\d{1,5}|\[[\da-fA-F:]+\]:\d{1,5})$")
]
"""`host:port`, whose name may resolve to several replicas, or a gRPC target such as `ipv4:a:1,b:2`."""


class ClusterSettings(Settings):
    database_url: Annotated[str, StringConstraints(pattern=r"^postgres(ql)?://")]
    database_password: SecretStr | None = None
    """Apart from the URL, so that it can come from a secret and needs no escaping."""

    s3_url: Annotated[str, StringConstraints(pattern=r"^https?://[^/\s]+/?$")]
    s3_bucket: str = Field(default="deeptag", pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")
    s3_region: str | None = None
    s3_access_key: str
    s3_secret_key: SecretStr

    service_token: SecretStr | None = Field(default=None, min_length=16)
    """Shared by the gateway and the services, which refuse calls without it."""
    metrics_port: int = Field(default=9090, ge=0, le=65535)
    """Where a service serves /metrics; the gateway uses its own port."""

    triton_address: Address | None = None
    ingestion_address: Address | None = None
    search_address: Address | None = None
    clustering_address: Address | None = None
    classification_address: Address | None = None


_NEEDED: dict[Process, tuple[str, ...]] = {
    "gateway": ("api_key", "service_token", "ingestion_address", "search_address", "clustering_address"),
    "ingestion": ("service_token", "triton_address", "search_address"),
    "search": ("service_token", "triton_address"),
    "clustering": ("service_token",),
    "classification": ("service_token", "triton_address"),
    "migrate": (),
}


def load_cluster_settings(process: Process, **flags: object) -> ClusterSettings:
    settings = parsed(ClusterSettings, flags)
    if missing := [f"DEEPTAG_{name.upper()}" for name in _NEEDED[process] if getattr(settings, name) is None]:
        raise InvalidInput(f"{process} needs {', '.join(missing)}")
    if settings.s3_bucket in settings.import_buckets:
        raise InvalidInput(
            "DEEPTAG_IMPORT_BUCKETS cannot include DEEPTAG_S3_BUCKET, which holds every collection's pictures"
        )
    return settings
