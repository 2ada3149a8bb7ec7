"""Zammad: a trigger's webhook and the ticket search in, articles and ticket updates out."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, ClassVar

from ticketplan.connectors import marker
from ticketplan.connectors.api import ApiHelpdesk, refused, segment
from ticketplan.connectors.base import ChangePage, FieldChanges, Finding, Heard, Post, Snapshot, Webhook
from ticketplan.connectors.event_builders import Gathered, as_utc, expecting, json_body, moment
from ticketplan.connectors.feed import Change, all_pages, by_time, read_feed
from ticketplan.connectors.markdown import without_placeholders
from ticketplan.connectors.names import NAMED, Names, same
from ticketplan.connectors.signatures import check_hmac
from ticketplan.connectors.zammad_events import NOBODY, ZammadEvents

_API = "/api/v1"
_PAGE = 100
_COLUMNS = {"title": "title", "status": "state", "priority": "priority", "team": "group"}


class Zammad(ApiHelpdesk):
    default_names: ClassVar[Names] = Names.model_validate(
        {
            "status": {
                "new": "new",
                "open": "open",
                "pending": ["pending reminder", "pending close"],
                "solved": "closed",
                "closed": ["closed", "merged", "removed"],
            },
            "priority": {"low": "1 low", "normal": "2 normal", "high": "3 high", "urgent": "3 high"},
        }
    )

    fields: tuple[str, ...] = ()
    """The ticket's own attributes to read and write under `fields`."""
    pending_days: float = 7
    """Zammad takes a pending state only with a time at which it ends."""

    @cached_property
    def _events(self) -> ZammadEvents:
        return ZammadEvents(self.name, self.account, self.naming, self.fields)

    def credentials(self, token: str) -> dict[str, str]:
        return {"Authorization": f"Token token={token}"}

    def verify(self, webhook: Webhook) -> None:
        check_hmac(self.secret, webhook, "X-Hub-Signature", algorithm="sha1", prefix="sha1=")

    def hear(self, webhook: Webhook) -> Heard:
        """Ids come from the content, since Zammad sends one delivery again with what has changed since."""
        body = json_body(webhook)
        with expecting("Zammad's default webhook payload"):
            ticket, article = body["ticket"], body.get("article") or {}
            is_first = article and article["id"] == min(ticket.get("article_ids") or [None])
            told = [(self._events.created if is_first else self._events.message)(ticket, article)] if article else []
            # It has no tags, and does not say where a ticket was merged to.
            return Heard([*told, *self._events.state(ticket)], poll=self.polls)

    def poll(self, cursor: str | None, since: datetime) -> ChangePage:
        def page(start: str, number: int) -> list[Any]:
            how = {"sort_by": "updated_at", "order_by": "asc", "page": number, "per_page": _PAGE, "limit": _PAGE}
            found = self.get(f"{_API}/tickets/search", query=f"updated_at:[{start} TO *]", expand="true", **how)
            return list(found)

        def describe(ticket: Any) -> Change:
            id, time = str(ticket["id"]), ticket["updated_at"]
            return Change(time, moment(time), f"{id} {time}", id)

        def read(id: str, gathered: Gathered) -> None:
            ticket = self._ticket(id)
            first, *later = self._articles(id) or [{}]
            events = [self._events.created(ticket, first), *self._events.state(ticket)]
            if same(ticket["state"], "merged"):
                links = self.get(f"{_API}/links", link_object="Ticket", link_object_value=id)["links"]
                events += [self._events.merged(ticket, one["link_object_value"]) for one in links if _is_parent(one)]
            for article in later:
                with gathered.reading(article, "an article of Zammad's"):
                    events.append(self._events.message(ticket, article))
            gathered.events += events

        return read_feed(cursor, since, lambda start: by_time(page, start or as_utc(since), _PAGE), describe, read)

    def _ticket(self, id: str) -> dict[str, Any]:
        ticket: dict[str, Any] = self.get(_path(id), expand="true")
        return ticket | {"tags": self.get(f"{_API}/tags", object="Ticket", o_id=id)["tags"]}

    def _articles(self, id: str) -> list[Any]:
        return sorted(self.get(f"{_API}/ticket_articles/by_ticket/{segment(id)}", expand="true"), key=lambda a: a["id"])

    def fetch(self, ticket: str) -> Snapshot:
        return Snapshot(self._events.fields(self._ticket(ticket)))

    def change(self, changes: FieldChanges, before: Snapshot) -> None:
        if update := self._in_their_words(changes.fields):
            self.request("PUT", _path(changes.ticket), update)
        for method, verb, tags in (("POST", "add", changes.add_tags), ("DELETE", "remove", changes.remove_tags)):
            for tag in tags:
                self.request(method, f"{_API}/tags/{verb}", {"object": "Ticket", "o_id": changes.ticket, "item": tag})
        self.confirm(changes, self.fetch(changes.ticket).fields, "A trigger may overrule it.")

    def _in_their_words(self, fields: dict[str, Any]) -> dict[str, Any]:
        update: dict[str, Any] = {}
        for name, value in fields.items():
            if name == "assignee":
                update |= {"owner": self.naming.theirs("assignee", value)} if value else {"owner_id": NOBODY}
            elif name.removeprefix("fields.") in self.fields:
                update[name.removeprefix("fields.")] = value
            elif name not in _COLUMNS:
                raise refused(f"{name} is not listed under `fields` in the connection {self.name}")
            elif value is None:
                raise refused(f"in Zammad a ticket always has a {name}")
            else:
                update[_COLUMNS[name]] = self.naming.theirs(name, value) if name in NAMED else value
        if fields.get("status") == "pending":
            update["pending_time"] = (datetime.now(UTC) + timedelta(days=self.pending_days)).isoformat()
        return update

    def post(self, post: Post) -> None:
        """The type follows from `public` alone, because Zammad sends a mail even if it is marked internal."""
        text = f"{without_placeholders(post.text)}\n\n{marker.visible(post.key)}"
        article = {"ticket_id": post.ticket, "body": text, "content_type": "text/plain", "sender": "Agent"}
        article |= {"type": "note"}
        if post.public:
            ticket = self.get(_path(post.ticket), expand="true")
            if address := self.get(f"{_API}/users/{segment(ticket['customer_id'])}").get("email"):
                article |= {"type": "email", "to": address, "subject": ticket["title"]}
        self.request("POST", f"{_API}/ticket_articles", article | {"internal": not post.public})

    def has_post(self, post: Post) -> bool:
        return any(self._events.key_of(article) == post.key for article in self._articles(post.ticket))

    def identities(self) -> list[str]:
        return [self.get(f"{_API}/users/me")["login"]]

    def check_more(self) -> Iterator[Finding]:
        def names(what: str) -> list[str]:
            return [
                one["name"] for one in all_pages(lambda n: self.get(f"{_API}/{what}", page=n, per_page=_PAGE), _PAGE)
            ]

        groups = self.get(f"{_API}/users/me", expand="true").get("groups") or {}
        remedy = "Make the account an agent, with full access to the groups that Ticketplan is to work."
        yield Finding("groups", bool(groups), ", ".join(groups) or remedy)
        yield from self.check_names("team", groups)
        yield from self.check_names("status", names("ticket_states"))
        yield from self.check_names("priority", names("ticket_priorities"))
        # Without Elasticsearch, Zammad takes a query on a field for words, and finds nothing.
        any_ticket = self.get(f"{_API}/tickets", page=1, per_page=1)
        found = self.get(f"{_API}/tickets/search", query="updated_at:[2000-01-01 TO *]", limit=1, expand="true")
        blind = bool(any_ticket) and not found
        yield Finding("search", not blind, "It finds no ticket, so polling cannot work. Set up Elasticsearch." * blind)


def _path(ticket: str) -> str:
    return f"{_API}/tickets/{segment(ticket)}"


def _is_parent(link: Any) -> bool:
    return bool(link["link_type"] == "parent" and link["link_object"] == "Ticket")
