"""What the roles need to know about their deployment."""

from datetime import timedelta

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from ticketplan.domain.jobs import KEY, Queue

BATCH_BYTES = 2 * 1024 * 1024
"""A batch ends with the message or the ticket that takes it past this. A stage needs up to seventy times as much."""


class QueueSettings(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    queue_prefix: str = Field("ticketplan", pattern=r"^[A-Za-z0-9_.-]{1,100}$")
    """The start of every queue's name, which lets several installations share a broker."""
    batch_size: int = Field(64, ge=1, le=1000)
    """How many messages a batch consumer takes at once. A batch also ends at 2 MiB."""
    tenant_cap: int = Field(128, ge=1)
    """How many of one tenant's messages a queue may hold. The rest of its work waits in Postgres."""
    installation_id: str | None = Field(None, pattern=KEY)
    """Whose queues these must be. The database tells it, so only the nlp role needs the setting."""
    broker_may_lose_events: bool = False
    """Accepts a Redis that can lose events."""
    run: str | None = Field(None, pattern=KEY)
    """Set by `ticketplan run` for its own workers, which have work queues of their own."""


class ConsumerConfig(QueueSettings):
    broker_url: SecretStr
    sweep_after: timedelta
    """How long work may show no sign of life, after its message has left the queue, before it is sent again."""

    def queue_name(self, queue: Queue) -> str:
        return f"{self.queue_prefix}.run-{self.run}.{queue}" if self.run else f"{self.queue_prefix}.{queue}"

    def events_queue(self, tenant: str) -> str:
        """An event's tenant is that of its queue. Nothing in a message can change it."""
        return f"{self.queue_prefix}.events" + ("" if tenant == "default" else f".{tenant}")
