"""Reads a helpdesk's list of changes from a cursor, and has each changed ticket read whole.

Changes do not commit in the order of their times or ids. So the cursor stays a little behind, and lists what it has
already seen from there on.
"""

import json
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import count
from typing import Any, NamedTuple

from ticketplan.connectors.api import describe_failure
from ticketplan.connectors.base import Broken, ChangePage
from ticketplan.connectors.event_builders import Gathered
from ticketplan.http.client import CallError

OVERLAP = timedelta(minutes=2)
MAX_SEEN = 300
TICKETS_A_PAGE = 20
MAX_TRIES = 10


class Change(NamedTuple):
    position: str
    """The list can be asked for from here on, this one included."""
    time: datetime
    mark: str
    """Tells it from every other change."""
    ticket: str | None
    """None for what is no ticket."""


def read_feed(
    cursor: str | None,
    since: datetime,
    listing: Callable[[str | None], Iterator[Any]],
    describe: Callable[[Any], Change],
    read: Callable[[str, Gathered], None],
    overlap: timedelta = OVERLAP,
) -> ChangePage:
    """`listing` gives the items from a position on, oldest first. `read` gathers all of one ticket's events."""
    state = json.loads(cursor or "{}")
    seen, tries = set(state.get("seen", ())), state.get("tries", {})
    gathered, passed, more = Gathered(), list[Change](), False
    tickets: dict[str, None] = {}
    for item in listing(state.get("from")):
        with gathered.reading(item, "an entry of the helpdesk's list of changes"):
            change = describe(item)
            if change.ticket and change.mark not in seen and change.time >= since.replace(microsecond=0):
                if more := change.ticket not in tickets and len(tickets) == TICKETS_A_PAGE:
                    break
                tickets[change.ticket] = None
            passed.append(change)
    # A backlog's pages follow each other at once, and would use up a failing ticket's tries in a moment.
    failing = {ticket: number for ticket, number in tries.items() if more and ticket not in tickets}
    for ticket in tickets if more else tickets | tries:
        try:
            with gathered.reading({"ticket": ticket}, "a ticket as the helpdesk describes one"):
                read(ticket, gathered)
        except CallError as failure:
            if _try_again(ticket, failure, tries.get(ticket, 0) + 1, gathered):
                failing[ticket] = tries.get(ticket, 0) + 1
    return gathered.page(json.dumps(state | _settled(passed, overlap) | {"tries": failing}), more=more)


def by_time(page: Callable[[str, int], list[Any]], start: str, size: int) -> Iterator[Any]:
    """Pages through a list that is sorted by `updated_at`. `page` takes the earliest time and a page number.

    An item that changes moves to the end and the rest move up, so numbers are used only among equal times.
    """
    number, given = 1, set()
    while True:
        items = page(start, number)
        for item in items:
            if (text := json.dumps(item)) not in given:
                given.add(text)
                yield item
        if len(items) < size:
            return
        last = next(filter(None, (item.get("updated_at") for item in reversed(items))), start)
        start, number = (start, number + 1) if last == start else (last, 1)


def all_pages(page: Callable[[int], list[Any]], size: int) -> Iterator[Any]:
    for number in count(1):
        items = page(number)
        yield from items
        if len(items) < size:
            return


def _settled(passed: list[Change], overlap: timedelta) -> dict[str, Any]:
    if not passed:
        return {}
    old = [index for index, change in enumerate(passed) if change.time < passed[-1].time - overlap]
    first = max(*old[-1:], len(passed) - MAX_SEEN, 0)
    while first and passed[first - 1].position == passed[first].position:
        first -= 1
    # With nothing old enough, the list is read from where it was: a late commit may come before its first entry.
    start = {"from": passed[first].position} if first or old else {}
    return start | {"seen": [change.mark for change in passed[first:]]}


def _try_again(ticket: str, failure: CallError, tries: int, gathered: Gathered) -> bool:
    """One ticket's failure holds up no other. Raises if it is the whole helpdesk's."""
    if failure.outcome.status == "retry" or failure.status == 401:
        raise failure
    if failure.status in (301, 404, 410):
        return False
    if tries < MAX_TRIES:
        return True
    reason = f"ticket {ticket} could not be read ({describe_failure(failure)}); it is read again when it next changes"
    gathered.broken.append(Broken(json.dumps({"ticket": ticket}).encode(), reason))
    return False
