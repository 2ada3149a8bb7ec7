"""When tickets are to be looked at again: at their own alarms, or for a new policy, a few at a time."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import islice

from pydantic import ValidationError

from ticketplan.domain.ticket import Ticket
from ticketplan.domain.wakeups import PolicyChange, Wakeup
from ticketplan.planner.policy.model import Policy
from ticketplan.store.database import Transaction

_AT_ONCE = 1000
# What people are being asked is void from this moment, so it goes before the rest.
_HEAD_START = timedelta(days=365)


def foreseen(transaction: Transaction, old: Policy, new: Policy) -> Iterator[Wakeup]:
    change, now = PolicyChange(old, new), transaction.now()
    for row in transaction.stream("wakeups.candidates", all=change.concerns_time) if old != new else ():
        with suppress(ValidationError):
            if waking := change.waking(Ticket.model_validate_json(row.state), now):
                yield waking


def add(transaction: Transaction, old: Policy, new: Policy) -> None:
    wakings = foreseen(transaction, old, new)
    while some := list(islice(wakings, _AT_ONCE)):
        times = [one.at - _HEAD_START * one.ticket.asking for one in some]
        transaction.rows("wakeups.add", ids=[one.ticket.key for one in some], times=times)


def due(transaction: Transaction, limit: int, run: str | None) -> list[str]:
    return transaction.column("wakeups.due", limit=limit, run=run)


def take(transaction: Transaction, keys: list[str]) -> list[str]:
    return transaction.column("wakeups.take", ids=keys)


def due_alarms(transaction: Transaction, limit: int, run: str | None) -> list[str]:
    return transaction.column("alarms.due", limit=limit, run=run)


def take_alarms(transaction: Transaction, keys: list[str]) -> list[str]:
    """Call it under the tickets' locks. Gives those whose alarm is still due."""
    return transaction.column("alarms.take", ids=keys)
