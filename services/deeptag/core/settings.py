import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import platformdirs
from pydantic import ByteSize, Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from deeptag.core.errors import InvalidInput
from deeptag.core.fields import Precision


class Settings(BaseSettings):
    """Each field is read from the environment variable `DEEPTAG_<FIELD>`."""

    model_config = SettingsConfigDict(env_prefix="DEEPTAG_", env_ignore_empty=True)

    data: Path = platformdirs.user_data_path("deeptag")
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    url: str | None = None
    api_key: SecretStr | None = None
    import_roots: Annotated[list[Path], NoDecode] = []
    import_buckets: Annotated[list[str], NoDecode] = []
    fetch_allowed_hosts: Annotated[list[str], NoDecode] = []
    fetch_timeout: float = Field(default=600, gt=0)
    public_url: str | None = Field(default=None, pattern=r"^https?://[^\s?#]+$")
    contact: str | None = Field(default=None, pattern=r"^[ -~]+$")
    log_level: Literal["info", "warning"] | None = None

    model_cache: Path = platformdirs.user_cache_path("deeptag") / "models"
    weights_dir: Path | None = None
    precision: Precision = "auto"
    # Each worker holds its own copy of a network, so a large machine does not get one a core unasked.
    workers: PositiveInt = min(os.cpu_count() or 1, 8)

    max_upload_bytes: ByteSize = ByteSize(2 * 2**30)
    max_pixels: PositiveInt = 10**9
    decode_timeout: float = Field(default=600, gt=0)
    requests_per_second: PositiveInt = 2000
    reclaim_after_hours: float = Field(default=7 * 24, ge=0, le=10**6)

    @property
    def scratch(self) -> Path:
        """Emptied at each start."""
        return self.data / "scratch"

    @field_validator("import_roots", mode="before")
    @classmethod
    def _split_like_path(cls, roots: object) -> object:
        return [root for root in roots.split(os.pathsep) if root] if isinstance(roots, str) else roots

    @field_validator("import_buckets", "fetch_allowed_hosts", mode="before")
    @classmethod
    def _split_at_commas(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: object) -> object:
        return level.lower() if isinstance(level, str) else level

    @field_validator("data")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().resolve()


Kind = TypeVar("Kind", bound=Settings)


def load_settings(**flags: object) -> Settings:
    return parsed(Settings, flags)


def parsed(kind: type[Kind], flags: Mapping[str, Any]) -> Kind:
    """Flags that were given win over the environment."""
    try:
        return kind(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        faults = (f"DEEPTAG_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise InvalidInput("; ".join(faults)) from None
