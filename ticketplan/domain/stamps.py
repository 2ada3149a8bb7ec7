"""Gives each event its place in its ticket's order. A sender's clock is believed unless it is plainly wrong."""

from datetime import datetime, timedelta
from typing import NamedTuple

from ticketplan.domain.events import Created, Event, Message, Stamp
from ticketplan.domain.field_groups.helpdesk import NEVER, Restamped
from ticketplan.domain.field_groups.messages import CustomerMessage
from ticketplan.domain.keys import timestamp
from ticketplan.domain.ticket import Ticket

CLOCKS_MAY_DIFFER = timedelta(seconds=10)
HISTORY = timedelta(days=1)
"""An event that is this old when it arrives comes from an export or a catch-up, where arrival says nothing."""

_JUST_NOW = timedelta(minutes=1)
_SAME_CLOCK = timedelta(minutes=15)
_TICK = timedelta(microseconds=1)
# Between events that are placed by their arrival, so that others can be put between them.
_GAP = timedelta(milliseconds=1)
_REMEMBERED = 20


class Placed(NamedTuple):
    stamp: Stamp
    is_stated: bool = True
    """It has the time that its sender gave."""
    restamped: Restamped | None = None
    """What the ticket is to remember of it."""


def place(ticket: Ticket, event: Event, arrival: datetime) -> Placed:
    stated, opens = event.time, isinstance(event.data, Created) and ticket.created is None

    def at(moment: datetime) -> Stamp:
        return timestamp(moment), event.source, event.id

    if opens and (first := _first_time(ticket)) and (stated is None or stated >= first):
        return Placed(at(_shifted(first, -_GAP)), is_stated=False)
    if stated and not _is_wrong(ticket, event, stated, arrival):
        return Placed(at(stated))
    if stated and ticket.created and _goes_with_the_opening(ticket, event, stated):
        return Placed(just_after(ticket.created, at(stated)))
    moment = (stated and _among_its_clocks(ticket, stated, arrival)) or _last(ticket, stated, arrival)
    return Placed(at(moment), is_stated=False, restamped=Restamped(at=moment, stated=None if opens else stated))


def remember(ticket: Ticket, placed: Placed, arrival: datetime) -> None:
    if placed.restamped:
        ticket.restamped = sorted([*ticket.restamped, placed.restamped], key=lambda one: one.at)[-_REMEMBERED:]
    if arrival - time_of(placed.stamp) > HISTORY:
        ticket.history_until = max(ticket.history_until, placed.stamp[0])


def may_have_crossed(ticket: Ticket, placed: Placed) -> CustomerMessage | None:
    """The newest message, if it came just before one from a fast clock, and so may have been written after that."""
    newest, moved = ticket.message, placed.restamped
    if not (newest and moved and moved.stated and moved.stated > moved.at) or newest.stamp == ticket.created:
        return None
    is_stated = all(one.at != time_of(newest.stamp) for one in ticket.restamped)
    return newest if is_stated and moved.at - time_of(newest.stamp) < _JUST_NOW else None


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
    horizon, is_fresh = arrival + CLOCKS_MAY_DIFFER, timedelta() <= arrival - stated < _JUST_NOW
    if stated > horizon:
        return True
    if isinstance(event.data, Created):
        return False
    if ticket.created and (timestamp(stated), event.source, event.id) < ticket.created:
        return True
    # From here on its own time is right, and would lose to one that is still to come, or is only a guess.
    if ticket.latest[0] > timestamp(arrival + timedelta(seconds=1) if is_fresh else horizon):
        return True
    return any(
        stated <= one.at
        and (is_fresh or (one.stated and one.stated <= stated and _is_same_clock(one, stated, arrival)))
        for one in ticket.restamped
    )


def _goes_with_the_opening(ticket: Ticket, event: Event, stated: datetime) -> bool:
    """It is dated as the opening is, give or take, and must not pass for newer than what is dated after both."""
    assert ticket.created is not None
    early = time_of(ticket.created) - stated
    is_old_message = isinstance(event.data, Message) and is_history(ticket, ticket.latest)
    has_later = ticket.latest != ticket.created and all(one.at < time_of(ticket.latest) for one in ticket.restamped)
    return has_later and early >= timedelta() and (early <= CLOCKS_MAY_DIFFER or is_old_message)


def _among_its_clocks(ticket: Ticket, stated: datetime, arrival: datetime) -> datetime | None:
    """A wrong clock still tells the order of its own events. None if this is the newest of them."""
    own = [one for one in ticket.restamped if _is_same_clock(one, stated, arrival)]
    if (following := min((one.at for one in own if one.stated and one.stated > stated), default=None)) is None:
        return None
    preceding = max([following - _GAP, *(one.at for one in ticket.restamped if one.at < following)])
    return preceding + (following - preceding) / 2


def _last(ticket: Ticket, stated: datetime | None, arrival: datetime) -> datetime:
    if ticket.latest == NEVER:
        return arrival
    following = _shifted(time_of(ticket.latest), _GAP)
    is_near = stated and (abs(following - stated) <= CLOCKS_MAY_DIFFER or is_history(ticket, ticket.latest))
    return following if stated and stated < arrival and is_near else max(arrival, following)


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
