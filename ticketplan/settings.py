"""Settings, from TICKETPLAN_* environment variables."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from ticketplan.consumers.config import ConsumerConfig, QueueSettings
from ticketplan.domain.errors import UsageError
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.gateway.config import GatewayConfig
from ticketplan.nlp.config import NlpConfig, NlpSettings

PREFIX = "TICKETPLAN_"
_PLACE = {"dbname": "PGDATABASE", "host": "PGHOST", "port": "PGPORT"}


class Settings(BaseSettings, GatewayConfig, NlpSettings, QueueSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("ticketplan"))
    cache_dir: Path = Field(default_factory=default_cache_dir)
    database_url: SecretStr | None = None
    database_may_lose_data: bool = False
    broker_url: SecretStr | None = None
    connections: Path | None = None

    sweep_after: float = Field(3, gt=0, le=3600)
    nlp_concurrency: int | None = Field(None, ge=1, le=256)
    effects_concurrency: int = Field(4, ge=1, le=256)
    signing_key: Path | None = None
    public_key: Path | None = None
    checkpoint_dir: Path | None = None
    checkpoint_every: float = Field(60, gt=0, le=86_400)
    retention_days: float | None = Field(None, gt=0, le=36_500)
    metrics_port: int | None = Field(None, ge=0, le=65535)
    metrics_host: str = "127.0.0.1"
    stuck_after: float = Field(300, gt=0)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("home", "cache_dir", "connections", "signing_key", "public_key", "checkpoint_dir")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("log_level", mode="before")
    @classmethod
    def _lower(cls, level: str) -> str:
        return level.lower()

    @property
    def nlp(self) -> NlpConfig:
        # Training is slow and depends on the examples alone, so its result outlives a home.
        state_dir = self.cache_dir if self.reads_embedded else self.home
        return NlpConfig(**self.model_dump(include=set(NlpConfig.model_fields)), state_dir=state_dir)

    @property
    def database_name(self) -> str:
        """Where the external database is, with no user and no password."""
        from psycopg import ProgrammingError
        from psycopg.conninfo import conninfo_to_dict

        try:
            parts = conninfo_to_dict(self.database_url.get_secret_value() if self.database_url else "")
        except ProgrammingError:
            parts = {}  # Connecting says what is wrong with it.
        name, host, port = (parts.get(key) or os.environ.get(variable) for key, variable in _PLACE.items())
        return f"{name or parts.get('user') or ''} at {host or parts.get('service') or 'this machine'}:{port or 5432}"

    def consumers(self, broker_url: str) -> ConsumerConfig:
        return ConsumerConfig(
            **self.model_dump(include=set(QueueSettings.model_fields)),
            broker_url=SecretStr(broker_url),
            sweep_after=timedelta(seconds=self.sweep_after),
        )


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        name = f"{PREFIX}{str(problem['loc'][0]).upper()}: " if problem["loc"] else ""
        raise UsageError(f"{name}{problem['msg'].removeprefix('Value error, ')}.") from None
