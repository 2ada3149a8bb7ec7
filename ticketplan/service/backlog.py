"""What waits outside the database: events in the broker, and helpdesks that have fallen silent."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ticketplan.connectors.base import Helpdesk
from ticketplan.consumers.brokers.base import Broker
from ticketplan.store import controls, polling
from ticketplan.store.backlog import Pile, last_heard
from ticketplan.store.database import Transaction


class Source(NamedTuple):
    name: str
    heard_at: datetime | None
    silent: bool
    poll_failure: str | None


def in_broker(broker: Broker, tenant: str) -> Pile:
    """The events that are not accepted yet. Raises OutageError."""
    waiting = broker.events_waiting(tenant)
    return Pile(waiting, broker.oldest_event(tenant) if waiting else None)


def sources(transaction: Transaction, helpdesks: Iterable[Helpdesk]) -> list[Source]:
    """A webhook that was switched off at the other end causes no error here. Only its silence shows."""
    own = [one for one in helpdesks if one.tenant == transaction.tenant]
    if not own:
        return []
    heard, polls = last_heard(transaction), polling.progress(transaction)
    known, now = controls.current(transaction).helpdesks, transaction.now()
    found = []
    for one in own:
        since = heard.get(one.name) or (known[one.name].cut_over if one.name in known else now)
        silent = one.silent_after is not None and now - since > one.silent_after
        poll = polls.get(one.name)
        found.append(Source(one.name, heard.get(one.name), silent, poll.failure if poll and poll.failures else None))
    return found
