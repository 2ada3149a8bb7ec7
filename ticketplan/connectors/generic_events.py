"""Reads tickets and messages by a mapping's expressions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ticketplan.connectors import marker
from ticketplan.connectors.event_builders import Who, author, bounce, event, fingerprint, message, said
from ticketplan.connectors.generic_mapping import Format, MessageReading, Person, TicketReading
from ticketplan.connectors.history import as_data
from ticketplan.connectors.markdown import from_markdown
from ticketplan.connectors.names import NAMED, Names, same
from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import Event
from ticketplan.planner.expressions.evaluator import MISSING, Scope, evaluate
from ticketplan.text.dates import parse_time
from ticketplan.text.markup import from_html, without_quotes

_PLAIN: dict[Format, Callable[[str], str]] = {"text": str, "html": from_html, "markdown": from_markdown}


def value_of(expression: str | None, scope: Scope) -> Any:
    found = MISSING if expression is None else evaluate(expression, scope)
    return None if found is MISSING else found


def time_of(expression: str | None, scope: Scope) -> datetime | None:
    found = value_of(expression, scope)
    return None if found in (None, "") else parse_time(str(found), "dmy", UTC)


@dataclass(frozen=True)
class GenericEvents:
    """A scope holds `ticket`, and for a message also `message`."""

    source: str
    account: str | None
    names: Names
    format: Format
    ticket: TicketReading
    message: MessageReading | None

    def id(self, scope: Scope) -> str:
        return _required("ticket.id", self.ticket.id, scope)

    def fields(self, scope: Scope) -> dict[str, Any]:
        fields = {f"fields.{name}": value_of(source, scope) for name, source in self.ticket.fields.items()}
        if (title := value_of(self.ticket.title, scope)) is not None:
            fields["title"] = title
        for name in NAMED:
            source = getattr(self.ticket, name)
            ours = self.names.ours(name, value_of(source, scope))
            if ours or (source and name in ("team", "assignee")):
                fields[name] = ours
        if self.ticket.tags:
            fields["tags"] = _words(value_of(self.ticket.tags, scope))
        return fields

    def created(self, scope: Scope) -> Event:
        data = as_data({name: value for name, value in self.fields(scope).items() if value not in (None, [])})
        data |= self._text(value_of(self.ticket.body, scope), is_first=True) | self._copied(scope)
        data["author"] = _author("customer", self.ticket.requester, scope)
        id = self.id(scope)
        return event(self.source, "created", id, f"{id}:created", time_of(self.ticket.created_at, scope), data)

    def updated(self, scope: Scope) -> Iterator[Event]:
        id, time, changer = (
            self.id(scope),
            time_of(self.ticket.updated_at, scope),
            value_of(self.ticket.changed_by, scope),
        )
        # Where nobody is named, what differs from Ticketplan's copy is taken for a person's work, and left alone.
        by = author("us" if same(changer, self.account) else "staff", changer)
        data = as_data(self.fields(scope)) | self._copied(scope)
        name = f"{id}:state:{fingerprint([time and time.isoformat(), data])}"
        yield event(self.source, "updated", id, name, time, data | {"snapshot": True, "author": by})
        if into := value_of(self.ticket.merged_into, scope):
            yield event(self.source, "merged", id, f"{id}:merged", time, {"into": into, "author": by})

    def said(self, scope: Scope) -> Iterator[Event]:
        reading = self.message
        assert reading is not None
        if value_of(reading.skip, scope):
            return
        sender, private = value_of(reading.sender, scope), value_of(reading.private, scope)
        if sender not in ("customer", "staff", "helpdesk"):
            raise InvalidEventError("`message.sender` gives none of customer, staff and helpdesk")
        if not isinstance(private, bool):
            raise InvalidEventError("`message.private` gives neither true nor false")
        # Customers and staff may be numbered apart, so only one of the staff can be us.
        known = (value_of(reading.author.id, scope), value_of(reading.author.email, scope))
        who: Who = "us" if sender == "staff" and any(same(one, self.account) for one in known) else sender
        body = value_of(reading.body, scope)
        text, key = self._text(body), None
        if who == "us":
            plain, marked = marker.take(_PLAIN[self.format](str(body or "")))
            key = value_of(reading.key, scope) or marked
            text = said(plain) if key else text
        by, automatic = _author(who, reading.author, scope), bool(value_of(reading.automatic, scope))
        data = message(who, by, text, public=not private, key=key, automatic=automatic)
        id = f"{self.id(scope)}:message:{_required('message.id', reading.id, scope)}"
        yield event(self.source, "message", self.id(scope), id, time_of(reading.time, scope), data)
        if sender == "staff" and not private and value_of(reading.undelivered, scope):
            # It has no time, since the helpdesk gives only the reply's own.
            address = value_of(self.ticket.requester.email, scope)
            yield event(self.source, "message", self.id(scope), f"{id}:bounce", None, bounce(address))

    def _text(self, body: object, *, is_first: bool = False) -> dict[str, Any]:
        original = "" if body is None else str(body)
        plain = _PLAIN[self.format](original)
        return said(plain if is_first else without_quotes(plain), original)

    def _copied(self, scope: Scope) -> dict[str, Any]:
        return {"cc": _words(value_of(self.ticket.cc, scope))} if self.ticket.cc else {}


def _required(name: str, expression: str, scope: Scope) -> str:
    found = value_of(expression, scope)
    if isinstance(found, bool) or not isinstance(found, str | int) or found == "":
        raise InvalidEventError(f"`{name}` ({expression}) gives no id; check the mapping and what the helpdesk sends")
    return str(found)


def _words(value: Any) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value or ()
    return sorted(filter(None, (str(item).strip() for item in items)))


def _author(who: Who, person: Person, scope: Scope) -> dict[str, Any]:
    known = (value_of(source, scope) for source in (person.id, person.email, person.name))
    return author(who, *known, verified=value_of(person.verified, scope) is True)
