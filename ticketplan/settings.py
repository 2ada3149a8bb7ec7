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
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    home: Path = Field(default_factory=lambda: user_data_path("ticketplan"))
    """The folder for embedded mode's state. On Linux, the default is `~/.local/share/ticketplan`."""
    cache_dir: Path = Field(default_factory=default_cache_dir)
    """The folder for downloaded programs and converted models, which all homes share."""
    database_url: SecretStr | None = None
    """A `postgresql://` address. Without one, Ticketplan runs a Postgres of its own."""
    database_may_lose_data: bool = False
    """Accepts a Postgres that can lose commits, such as one with `fsync` off."""
    broker_url: SecretStr | None = None
    """A `redis://`, `rediss://`, `amqp://` or `amqps://` address. Embedded mode runs a Redis of its own."""
    connections: Path | None = None
    """The file of named connections. The default is `connections.yaml` in the home."""

    sweep_after: float = Field(3, gt=0, le=3600)
    """Seconds without a sign of life before work is sent again."""
    nlp_concurrency: int | None = Field(None, ge=1, le=256)
    """Children of each NLP worker. The default is 1, or 4 with an endpoint, or 2 in a cascade."""
    effects_concurrency: int = Field(4, ge=1, le=256)
    """How many calls each effects worker makes at once."""
    signing_key: Path | None = None
    """A file with the Ed25519 private key, in PEM, that signs checkpoints. Embedded mode makes one."""
    public_key: Path | None = None
    """A file with the public keys whose checkpoints are trusted."""
    checkpoint_dir: Path | None = None
    """The folder for the copy of each checkpoint outside Postgres."""
    checkpoint_every: float = Field(60, gt=0, le=86_400)
    """Seconds between checkpoints."""
    retention_days: float | None = Field(None, gt=0, le=36_500)
    """Erases tickets that are not open after this many days without a change. By default, nothing is erased."""
    metrics_port: int | None = Field(None, ge=0, le=65535)
    """The port for metrics and probes. Without one, workers serve neither."""
    metrics_host: str = "127.0.0.1"
    """The address on which that port listens."""
    stuck_after: float = Field(300, gt=0)
    """Seconds that a role's loop may stand still before its `/healthz` fails, and that it has to exit after SIGTERM."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe messages that are logged."""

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
