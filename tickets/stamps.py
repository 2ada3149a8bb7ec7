"""Gives each event its place in its ticket's order. A sender's clock is believed unless it is plainly wrong."""

from datetime import datetime, timedelta
from typing import NamedTuple

from tickets.events import Created, Event, Stamp
from tickets.keys import timestamp
from tickets.ticket import NEVER, Restamped, Ticket

CLOCKS_MAY_DIFFER = timedelta(seconds=10)
HISTORY = timedelta(days=1)
"""An event that is this old when it arrives comes from an export or a catch-up, where arrival says nothing."""

_JUST_NOW = timedelta(minutes=1)
_SAME_CLOCK = timedelta(minutes=15)
_TICK = timedelta(microseconds=1)


class Placed(NamedTuple):
    stamp: Stamp
    is_stated: bool = True
    """It has the time that its sender gave."""
    restamped: Restamped | None = None
    """What the ticket is to remember of it."""


def place(ticket: Ticket, event: Event, arrival: datetime) -> Placed:
    stated, last = event.time, ticket.restamped
    opens = isinstance(event.data, Created) and ticket.created is None

    def at(moment: datetime) -> Stamp:
        return timestamp(moment), event.source, event.id

    if opens and (first := _first_time(ticket)) and (stated is None or stated >= first):
        return Placed(at(_shifted(first, -_TICK)), is_stated=False)
    if stated and not _is_wrong(ticket, event, stated, arrival):
        return Placed(at(stated))
    # One wrong clock still tells the order of its own events.
    if stated and last and _is_same_clock(last, stated, arrival) and last.stated and stated < last.stated:
        return Placed(at(last.at - _TICK), is_stated=False)
    moment = arrival
    if ticket.latest != NEVER:
        following = _shifted(time_of(ticket.latest), 2 * _TICK)
        moment = (
            following if stated and stated < arrival and is_history(ticket, ticket.latest) else max(moment, following)
        )
    return Placed(at(moment), is_stated=False, restamped=Restamped(at=moment, stated=None if opens else stated))


def is_history(ticket: Ticket, stamp: Stamp) -> bool:
    return stamp[0] <= ticket.history_until


def may_be_later(stamp: Stamp, than: Stamp) -> bool:
    """For an event that arrived after `than` and is dated before it: it was long delayed, or its clock is wrong."""
    return stamp < than and time_of(than) - time_of(stamp) > CLOCKS_MAY_DIFFER


def just_after(stamp: Stamp, event: Stamp) -> Stamp:
    return timestamp(_shifted(time_of(stamp), _TICK)), event[1], event[2]


def time_of(stamp: Stamp) -> datetime:
    return datetime.fromisoformat(stamp[0])


def _is_wrong(ticket: Ticket, event: Event, stated: datetime, arrival: datetime) -> bool:
    horizon, last = arrival + CLOCKS_MAY_DIFFER, ticket.restamped
    if stated > horizon:
        return True
    if isinstance(event.data, Created):
        return False
    if ticket.created and (timestamp(stated), event.source, event.id) < ticket.created:
        return True
    # Its own time is right, and would lose to one that is only a guess, or was stored before clocks were doubted.
    if ticket.latest[0] > timestamp(horizon):
        return True
    follows = last and last.stated and _is_same_clock(last, stated, arrival) and stated >= last.stated
    return last is not None and stated <= last.at and bool(follows or arrival - stated < _JUST_NOW)


def _is_same_clock(last: Restamped, stated: datetime, arrival: datetime) -> bool:
    if last.stated is None or abs(stated - last.stated) > _SAME_CLOCK:
        return False
    return (stated > arrival + CLOCKS_MAY_DIFFER) == (last.stated > last.at + CLOCKS_MAY_DIFFER)


def _first_time(ticket: Ticket) -> datetime | None:
    times = [*(time for time, _ in ticket.timeline[:1]), *(stamp[0] for stamp, _ in ticket.reported.values())]
    return datetime.fromisoformat(min(times)) if times else None


def _shifted(moment: datetime, by: timedelta) -> datetime:
    try:
        return moment + by
    except OverflowError:
        return moment
