"""What is waiting in a tenant, and for how long. `status` shows it, and the clock exports its sums."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ticketplan.connectors.base import Helpdesk
from ticketplan.consumers.brokers.base import Broker
from ticketplan.domain.jobs import Queue
from ticketplan.store import controls, polling
from ticketplan.store.database import Transaction

EVENTS = "events"
PILES = ("approvals", "parked", "quarantined", "unanswered")


class Pile(NamedTuple):
    waiting: int = 0
    seconds: float | None = None
    """How long the oldest has waited. None if there is none, or nobody can tell."""
    reason: str | None = None

    def plus(self, other: "Pile") -> "Pile":
        ages = [pile.seconds for pile in (self, other) if pile.seconds is not None]
        return Pile(self.waiting + other.waiting, max(ages, default=None), self.reason or other.reason)


class Source(NamedTuple):
    name: str
    heard_at: datetime | None
    silent: bool
    poll_failure: str | None


@dataclass
class Backlog:
    queues: dict[str, Pile]
    """Work in Postgres, whether or not its message is out. Add `in_broker` to the events."""
    approvals: Pile
    parked: Pile
    quarantined: Pile
    unanswered: Pile
    """Tickets whose customer waits for a person."""


def backlog(transaction: Transaction) -> Backlog:
    queues = {EVENTS: Pile(*transaction.row("backlog.inbox"))} | {queue.value: Pile() for queue in Queue}
    queues |= {row.queue: Pile(*row[1:]) for row in transaction.rows("backlog.work")}
    others = (Pile(*transaction.row(f"backlog.{name}")) for name in PILES)
    return Backlog(queues, *others)


def in_broker(broker: Broker, tenant: str) -> Pile:
    """The events that are not accepted yet. Raises OutageError."""
    waiting = broker.events_waiting(tenant)
    return Pile(waiting, broker.oldest_event(tenant) if waiting else None)


def sources(transaction: Transaction, helpdesks: Iterable[Helpdesk]) -> list[Source]:
    """A webhook that was switched off at the other end causes no error here. Only its silence shows."""
    own = [one for one in helpdesks if one.tenant == transaction.tenant]
    if not own:
        return []
    heard, polls = dict(transaction.rows("backlog.sources")), polling.progress(transaction)
    known, now = controls.current(transaction).helpdesks, transaction.row("session.now").now
    found = []
    for one in own:
        since = heard.get(one.name) or (known[one.name].cut_over if one.name in known else now)
        silent = one.silent_after is not None and now - since > one.silent_after
        poll = polls.get(one.name)
        found.append(Source(one.name, heard.get(one.name), silent, poll.failure if poll and poll.failures else None))
    return found
