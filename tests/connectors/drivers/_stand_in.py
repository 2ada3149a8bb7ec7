"""What the stand-ins for hosted helpdesks share: tickets in memory, a clock, and routes on a loopback server.

Each is built from its vendor's documentation, and shows no more than that the connector follows it.
"""

import hmac
import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.connectors.driving import BaseDriver, Posted
from tests.connectors.loopback import SECRET, Answer, Loopback
from ticketplan.connectors.base import Webhook

US, STAFF, CUSTOMER = 10, 11, 20
LOGINS = {US: "ticketplan", STAFF: "alice", CUSTOMER: "pat"}
TOKEN = "a-token-for-tests"


class Refusal(Exception):
    """With the status to answer."""


@dataclass
class Entry:
    """A comment if it has a `text`, and otherwise a change: each field with its old and its new value."""

    id: int
    time: datetime
    user: int
    text: str | None = None
    public: bool = True
    changes: dict = field(default_factory=dict)
    extra: dict = field(default_factory=dict)


@dataclass
class Ticket:
    id: int
    fields: dict
    entries: list

    @property
    def first(self):
        return self.entries[0]

    @property
    def last(self):
        return self.entries[-1]

    @property
    def comments(self):
        return [entry for entry in self.entries if entry.text is not None]


def route(method, pattern):
    def mark(function):
        function.route = method, pattern
        return function

    return mark


def iso(time):
    return f"{time:%Y-%m-%dT%H:%M:%S}Z"


def address(user):
    return f"{LOGINS[user]}@example.test"


def signed(algorithm, content):
    return hmac.new(SECRET.encode(), content, algorithm)


def paged(items, query, size=30):
    size = int(query.get("per_page", size))
    return items[(int(query.get("page", 1)) - 1) * size :][:size]


class StandIn(BaseDriver):
    fields_at_first = None
    title = "title"
    priorities = None
    """The helpdesk's change for low and for high."""
    authorization = None

    def start(self):
        self.tickets, self._sent, self._ids = {}, [], count(100)
        self._time = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=5)
        self.server = self.stack.enter_context(Loopback(self._serve))

    def now(self):
        return self._time

    def skip(self, time):
        self._time += time

    def _serve(self, request):
        if request.headers.get(self.authorization[0]) != self.authorization[1]:
            return Answer(401, {})
        for name in dir(type(self)):
            method, pattern = getattr(getattr(type(self), name), "route", (None, ""))
            if method == request.method and (match := re.fullmatch(pattern, request.path)):
                try:
                    return Answer(200, getattr(self, name)(request, *match.groups()))
                except Refusal as refusal:
                    return Answer(refusal.args[0], {})
        return Answer(404, {})

    def ticket(self, name):
        number = re.search(r"\d*$", str(name))[0]
        if not number or int(number) not in self.tickets:
            raise Refusal(404)
        return self.tickets[int(number)]

    def name_of(self, ticket):
        return str(ticket.id)

    def changed_since(self, time):
        return sorted((one for one in self.tickets.values() if one.last.time >= time), key=lambda one: one.last.time)

    def _add(self, ticket, user, **what):
        self._time += timedelta(seconds=2)
        ticket.entries.append(Entry(next(self._ids), self._time, user, **what))
        for body in self.announce(ticket, ticket.last):
            raw = json.dumps(body).encode()
            self._sent.append(Webhook(raw, self.sign(raw), self._time))

    def comment(self, ticket, user, text, public=True, **extra):
        self._add(ticket, user, text=text, public=public, extra=extra)

    def update(self, ticket, user, **fields):
        if changes := {name: (ticket.fields[name], new) for name, new in fields.items() if ticket.fields[name] != new}:
            ticket.fields |= fields
            self._add(ticket, user, changes=changes)

    def typed(self, text):
        """What the helpdesk stores when someone types this."""
        return text

    def file_ticket(self, title, body, user=CUSTOMER, public=True):
        ticket = Ticket(next(self._ids), self.fields_at_first | {self.title: title}, [])
        self.tickets[ticket.id] = ticket
        self.comment(ticket, user, self.typed(body), public)
        return self.name_of(ticket)

    def customer_writes(self, ticket, text):
        self.comment(self.ticket(ticket), CUSTOMER, self.typed(text))

    def staff_replies(self, ticket, text):
        self.comment(self.ticket(ticket), STAFF, self.typed(text))

    def staff_notes(self, ticket, text):
        self.comment(self.ticket(ticket), STAFF, self.typed(text), public=False)

    def staff_sets_priority(self, ticket, priority):
        self.update(self.ticket(ticket), STAFF, **self.priorities[priority])

    def person_replies_as_us(self, ticket, text):
        self.comment(self.ticket(ticket), US, self.typed(text))

    def webhooks(self):
        sent, self._sent = self._sent, []
        return sent

    def posted(self, ticket):
        return [Posted(self.shown(one.text), one.public) for one in self.ticket(ticket).comments if one.user == US]

    def last_comment_as_stored(self, ticket):
        return self.ticket(ticket).comments[-1].text
