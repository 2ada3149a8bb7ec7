"""Reads Zammad's tickets and articles. A webhook gives related things as objects, and the API as names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.utils import getaddresses
from typing import Any

from ticketplan.connectors import marker
from ticketplan.connectors.event_builders import Who, author, bounce, event, fingerprint, message, moment, said
from ticketplan.connectors.history import as_data
from ticketplan.connectors.names import Names, same
from ticketplan.domain.events import Event
from ticketplan.text.markup import from_html, without_quotes

Json = Mapping[str, Any]

NOBODY = 1
"""The user that stands for Zammad itself, and for no owner."""


@dataclass(frozen=True)
class ZammadEvents:
    source: str
    account: str | None
    names: Names
    custom_fields: tuple[str, ...]

    def fields(self, ticket: Json) -> dict[str, Any]:
        owner = None if ticket.get("owner_id") == NOBODY else _name(ticket.get("owner"))
        fields = {"title": ticket["title"], "assignee": self.names.ours("assignee", owner)}
        fields["team"] = self.names.ours("team", _name(ticket.get("group")))
        known = {
            "status": self.names.ours("status", _name(ticket["state"])),
            "priority": self.names.ours("priority", _name(ticket["priority"])),
        }
        tags = {"tags": sorted(ticket["tags"])} if "tags" in ticket else {}
        custom = {f"fields.{name}": ticket.get(name) for name in self.custom_fields}
        return fields | {name: value for name, value in known.items() if value} | tags | custom

    def created(self, ticket: Json, first: Json) -> Event:
        """`first` is its first article, which is empty if there is none."""
        fields = self.fields(ticket) | {"fields.number": ticket.get("number")}
        data = as_data({name: value for name, value in fields.items() if value})
        customer = _customer(ticket)
        data |= self._said(ticket, first, is_first=True) if first else {"author": customer}
        if data["author"]["role"] != "customer":
            data["requester"] = {key: value for key, value in customer.items() if key != "role"}
        if copied := [address for _, address in getaddresses([first.get("cc") or ""]) if "@" in address]:
            data["cc"] = copied
        return event(
            self.source, "created", ticket["id"], f"{ticket['id']}:created", moment(ticket["created_at"]), data
        )

    def message(self, ticket: Json, article: Json) -> Event:
        id, time = f"{ticket['id']}:message:{int(article['id'])}", moment(article["created_at"])
        data = self._said(ticket, article)
        if _is_a_bounce(article):
            data |= bounce(_customer(ticket).get("email")) | said(_plain(article))
        return event(self.source, "message", ticket["id"], id, time, data)

    def state(self, ticket: Json) -> Iterator[Event]:
        """Zammad tells how a ticket stands, and who touched it last."""
        fields, changer = self.fields(ticket), ticket.get("updated_by_id")
        who: Who = "us" if same(_name(ticket.get("updated_by")), self.account) else "staff"
        # Not the customer, even if they came last: a person may have changed a field just before.
        by = author("helpdesk" if changer == NOBODY else who, None if changer == ticket.get("customer_id") else changer)
        id = f"{ticket['id']}:state:{fingerprint([ticket['updated_at'], fields])}"
        data = as_data(fields) | {"snapshot": True, "author": by}
        yield event(self.source, "updated", ticket["id"], id, moment(ticket["updated_at"]), data)

    def merged(self, ticket: Json, into: object) -> Event:
        time = moment(ticket["updated_at"])
        return event(self.source, "merged", ticket["id"], f"{ticket['id']}:merged", time, {"into": str(into)})

    def key_of(self, article: Json) -> str | None:
        return marker.take(_plain(article))[1] if self._who(article) == "us" else None

    def _who(self, article: Json) -> Who:
        sender = _name(article["sender"])
        if sender != "Agent":
            return "customer" if sender == "Customer" else "helpdesk"
        return "us" if same(_name(article.get("created_by")), self.account) else "staff"

    def _said(self, ticket: Json, article: Json, *, is_first: bool = False) -> dict[str, Any]:
        who, key, plain = self._who(article), self.key_of(article), _plain(article)
        # An agent who notes a phone call does so in the customer's name.
        writer = article.get("origin_by_id") or article["created_by_id"]
        login = _name(article.get("origin_by") or article.get("created_by"))
        signed_in = _name(article["type"]) == "web" and writer == article["created_by_id"]
        signed_in = signed_in and not _may_be_from_the_form(ticket, article, is_first=is_first)
        by = author(who, writer, login if "@" in str(login) else None, verified=who == "customer" and signed_in)
        text = (
            said(marker.take(plain)[0])
            if key
            else said(plain if is_first else without_quotes(plain), article["body"] or "")
        )
        # A mail goes out even if it is marked internal, and a note never reaches the customer's inbox.
        public = not article["internal"] or _name(article["type"]) == "email"
        automatic = (article.get("preferences") or {}).get("is-auto-response") is True
        return message(who, by, text, public=public, key=key, automatic=automatic)


def _name(value: Any) -> Any:
    return value.get("name") or value.get("login") if isinstance(value, Mapping) else value


def _may_be_from_the_form(ticket: Json, article: Json, *, is_first: bool) -> bool:
    """The public form writes a `web` article as whoever has the address that was typed."""
    may_be_first = is_first or not ticket.get("article_ids")
    # A merge moves it to a ticket that lacks the mark. The portal, unlike the form, writes HTML.
    has_its_shape = bool(article.get("subject")) and article.get("content_type") != "text/html"
    return has_its_shape or (may_be_first and "form" in (ticket.get("preferences") or {}))


def _is_a_bounce(article: Json) -> bool:
    """Zammad's own note that it has given up sending, or a mail server's report."""
    if _name(article["sender"]) == "System":
        return (article.get("preferences") or {}).get("delivery_message") is True
    return _name(article["type"]) == "email" and "mailer-daemon@" in (article.get("from") or "").lower()


def _customer(ticket: Json) -> dict[str, Any]:
    known = ticket.get("customer")
    address = known.get("email") if isinstance(known, Mapping) else known
    return author("customer", ticket.get("customer_id"), address if "@" in str(address) else None)


def _plain(article: Json) -> str:
    body = article["body"] or ""
    return from_html(body) if article.get("content_type") == "text/html" else body
