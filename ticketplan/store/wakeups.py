"""The tickets that a new policy is to wake. The clock takes a few at a time."""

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
    change, now = PolicyChange(old, new), transaction.row("session.now").now
    for row in transaction.stream("wakeups.candidates", all=change.concerns_time) if old != new else ():
        with suppress(ValidationError):
            if waking := change.waking(Ticket.model_validate_json(row.state), now):
                yield waking


def add(transaction: Transaction, old: Policy, new: Policy) -> None:
    wakings = foreseen(transaction, old, new)
    while some := list(islice(wakings, _AT_ONCE)):
        times = [one.at - _HEAD_START * one.ticket.asking for one in some]
        transaction.rows("wakeups.add", ids=[one.ticket.key for one in some], times=times)
