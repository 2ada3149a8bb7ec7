"""Some helpdesks say how a ticket stands, and not what changed. This finds the changes."""

from datetime import datetime, timedelta
from typing import Any

from ticketplan.domain.events import Stamp
from ticketplan.domain.ticket import Ticket

Fields = dict[str, Any]

_CLOCKS_MAY_DIFFER = timedelta(seconds=30)


def same_value(name: str, one: Any, other: Any) -> bool:
    return set(one or ()) == set(other or ()) if name == "tags" else bool(one == other)


def compare(ticket: Ticket, snapshot: Fields, stamp: Stamp) -> tuple[Fields, Fields]:
    """The fields that someone else changed, and those that only catch up with what was known."""
    now = ticket.fields(real=True)
    sending = ticket.sending
    changed, confirmed = {}, {}
    for name, value in snapshot.items():
        reported = ticket.reported.get(name)
        as_reported = same_value(name, value, reported[1] if reported else None)
        # It was taken before a later report, or before the agent's own write arrived.
        if (reported and stamp < reported[0]) or (as_reported and _may_precede(stamp, ticket.sent_at.get(name))):
            continue
        # Helpdesks open a new ticket by themselves, and leave a pending one that the customer's message reopens here.
        by_itself = name == "status" and (value, now[name]) == ("open", "new")
        if name == "status" and as_reported and name not in ticket.sent_at:
            continue
        if by_itself or any(name in known and same_value(name, value, known[name]) for known in (now, sending)):
            if not as_reported:
                confirmed[name] = value
        elif value is not None or name in now:
            changed[name] = value
    return changed, confirmed


def _may_precede(stamp: Stamp, sent_at: str | None) -> bool:
    return (
        sent_at is not None and datetime.fromisoformat(stamp[0]) - datetime.fromisoformat(sent_at) <= _CLOCKS_MAY_DIFFER
    )
