"""What the roles ask of a broker. Each method raises OutageError while the broker is away, and reconnects by itself."""

import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic_core import to_json

from ticketplan.consumers.config import ConsumerConfig
from ticketplan.domain.errors import OutageError
from ticketplan.domain.jobs import Outgoing, Queue

# Celery ends a worker that is stuck this long past its call's own limit, in code that ignores signals.
_HARD_LIMIT_MARGIN = 30
_CHECK_EVERY = 2.0

RUN_QUEUES_LAST = 3600
MOST_READ = 8 * 1024 * 1024
"""Of an event that is far over the limit, only this much is kept for the quarantine."""


class Refused(OutageError):
    """The broker answers, and must not be used. A role that has started waits, as for any outage."""


class IncomingEvent(NamedTuple):
    tenant: str
    raw: bytes
    run: str | None
    """Set, beside the event, by `ticketplan run`."""
    again: bool = False
    """A worker has had it before, and may have died of it."""


class Broker(ABC):
    def __init__(self, config: ConsumerConfig) -> None:
        self.config = config
        self._next_check = 0.0

    def check(self) -> None:
        """Raises Refused if the queues are another installation's, or if the broker can lose events."""
        self._check_owner()
        if not self.config.broker_may_lose_events and (losses := self.losses()):
            raise Refused(
                f"{' '.join(losses)} If producers can send their events again, or send them only by HTTP, "
                "you may set TICKETPLAN_BROKER_MAY_LOSE_EVENTS=true instead."
            )

    @abstractmethod
    def claim(self) -> None:
        """Make the prefix this installation's, whoever had it."""

    @abstractmethod
    def _may_use(self) -> bool:
        """Whether the prefix is this installation's. One that is nobody's becomes so."""

    def _check_owner(self) -> None:
        """Again and again, since a broker can be wiped, demoted or handed over under a connection that stays up."""
        if time.monotonic() < self._next_check:
            return
        if not self._may_use():
            raise Refused(
                f"The queues {self.config.queue_prefix}.* at {self._place} belong to another installation, with "
                "another database. Give this one a TICKETPLAN_QUEUE_PREFIX of its own. If the other is gone for good, "
                "`ticketplan broker claim` takes them over."
            )
        self._next_check = time.monotonic() + _CHECK_EVERY

    @abstractmethod
    def declare(self, tenant: str) -> None:
        """Create the tenant's events queue, so that producers may publish before any worker runs."""

    @abstractmethod
    def send_events(self, tenant: str, raws: Sequence[bytes], run: str | None = None) -> None: ...

    @abstractmethod
    def receive_events(self, tenants: Sequence[str], wait: float) -> list[IncomingEvent]:
        """Wait for one event, then take whatever else is already there, up to a batch for each tenant.

        All tenants' together end at BATCH_BYTES.
        """

    @abstractmethod
    def publish(self, messages: Sequence[Outgoing]) -> None: ...

    @abstractmethod
    def receive(self, queue: Queue, wait: float) -> list[bytes]:
        """Wait for one message, then take whatever else is already there, up to a batch and BATCH_BYTES.

        The broker forgets them at once. If this process dies, the sweeper sends copies that say so.
        """

    @abstractmethod
    def acknowledge(self) -> None:
        """The events received so far are committed."""

    @abstractmethod
    def depth(self, queue: Queue) -> int:
        """How many messages no consumer has taken yet."""

    @abstractmethod
    def drop_work_queues(self) -> None:
        """At the end of a run. Those of a run that was killed go after RUN_QUEUES_LAST seconds."""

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

    def losses(self) -> list[str]:
        """How the broker's set-up loses events, each with its remedy."""
        return []

    def risks(self, tenants: Sequence[str]) -> list[str]:
        """What is amiss with these tenants' queues, each with its remedy."""
        return []

    @abstractmethod
    def close(self) -> None: ...

    @property
    def _place(self) -> str:
        url = urlsplit(self.config.broker_url.get_secret_value())
        return url.netloc.rpartition("@")[2] or url.path

    def outage(self, error: Exception) -> OutageError:
        # The next connection may lead to another server.
        self._next_check = 0.0
        cause = " ".join(str(error).split()) or type(error).__name__
        advice = "Check TICKETPLAN_BROKER_URL and that it runs."
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            advice = "Check the host in TICKETPLAN_BROKER_URL. There, `?ssl_ca_certs=FILE` names a private authority."
        return OutageError(f"Cannot reach the broker at {self._place} ({cause}). {advice}")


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
