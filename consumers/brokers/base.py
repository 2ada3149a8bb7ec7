"""What the roles ask of a broker. Every method raises Outage while the broker is away, and reconnects by itself."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic_core import to_json

from consumers.config import ConsumerConfig
from tickets.errors import Outage
from tickets.work import Outgoing, Queue

# Celery ends a worker that is stuck this long past its call's own limit, in code that ignores signals.
_HARD_LIMIT_MARGIN = 30


class IncomingEvent(NamedTuple):
    tenant: str
    raw: bytes
    run: str | None
    """Set, beside the event, by `ticketplan run`."""


class Broker(ABC):
    def __init__(self, config: ConsumerConfig) -> None:
        self.config = config

    @abstractmethod
    def declare(self, tenant: str) -> None:
        """Create the tenant's events queue, so that producers may publish before any worker runs."""

    @abstractmethod
    def send_events(self, tenant: str, raws: Sequence[bytes], run: str | None = None) -> None: ...

    @abstractmethod
    def receive_events(self, tenants: Sequence[str], wait: float) -> list[IncomingEvent]:
        """Wait for one event, then take whatever else is already there, up to a batch for each tenant."""

    @abstractmethod
    def publish(self, messages: Sequence[Outgoing]) -> None: ...

    @abstractmethod
    def receive(self, queue: Queue, wait: float) -> list[bytes]:
        """Wait for one message, then take whatever else is already there, up to a batch.

        The broker forgets them at once. If this process dies, the sweeper sends copies that say so.
        """

    @abstractmethod
    def acknowledge(self) -> None:
        """The events received so far are committed."""

    @abstractmethod
    def depth(self, queue: Queue) -> int:
        """How many messages no consumer has taken yet."""

    @abstractmethod
    def events_waiting(self, tenant: str) -> int: ...

    @abstractmethod
    def keep_last_write(self, note: bytes) -> None:
        """Replaces the note before. It outlasts a restore of the database, and so gives one away."""

    @abstractmethod
    def last_write(self) -> bytes | None: ...

    def oldest_event(self, tenant: str) -> float | None:
        """How many seconds the first of them has waited, if the broker can tell."""
        return None

    def risks(self, tenants: Sequence[str]) -> list[str]:
        """How the broker's set-up could lose events, each with its remedy."""
        return []

    @abstractmethod
    def close(self) -> None: ...

    def outage(self, error: Exception) -> Outage:
        url = urlsplit(self.config.broker_url.get_secret_value())
        place = url.netloc.rpartition("@")[2] or url.path
        cause = " ".join(str(error).split()) or type(error).__name__
        return Outage(f"Cannot reach the broker at {place} ({cause}). Check TICKETPLAN_BROKER_URL and that it runs.")


def task_name(queue: Queue) -> str:
    return f"ticketplan.{queue}"


def as_task(message: Outgoing) -> tuple[dict[str, Any], bytes]:
    """The headers and body of a Celery protocol 2 message. Each header is paid for at every step, so there are few."""
    headers: dict[str, Any] = {"task": task_name(message.queue), "id": message.body.get("work")}
    if timeout := message.body.get("timeout"):
        headers["timelimit"] = [timeout + _HARD_LIMIT_MARGIN, None]
    if message.queue in (Queue.NLP, Queue.EFFECTS):
        # Celery tells copies apart by the id. It logs the others in place of the arguments, which can hold text.
        headers |= {"id": str(uuid.uuid4()), "argsrepr": "(...)", "kwargsrepr": "{}"}
    return headers, to_json([[message.body], {}, {}])
