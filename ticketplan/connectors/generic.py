"""A connector made of configuration alone: expressions in, request templates out. Some mappings ship with it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import takewhile
from typing import Any, Self

from pydantic import Field, model_validator

from ticketplan.connectors import marker
from ticketplan.connectors.api import ApiHelpdesk, basic, not_signed_in, refused
from ticketplan.connectors.base import ChangePage, FieldChanges, Finding, Heard, Post, Snapshot, Webhook
from ticketplan.connectors.event_builders import Gathered, as_html, as_utc, expecting, fingerprint, json_body
from ticketplan.connectors.feed import OVERLAP, Change, read_feed
from ticketplan.connectors.generic_events import GenericEvents, time_of, value_of
from ticketplan.connectors.generic_mapping import (
    Api,
    Changed,
    Credential,
    Format,
    Listing,
    Lookup,
    MessageReading,
    Rule,
    Signature,
    TicketReading,
    overlaid,
    shipped,
)
from ticketplan.connectors.markdown import as_markdown, without_placeholders
from ticketplan.connectors.names import NAMED, Names, same
from ticketplan.connectors.signatures import check_age, check_hmac, check_secret
from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import Event, Message
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.client import CallError
from ticketplan.http.templates import RequestTemplate
from ticketplan.planner.expressions.evaluator import Scope, TemplateError, render
from ticketplan.text.dates import parse_time

MAX_PAGES = 300
_ESCAPE: dict[Format, Callable[[str], str]] = {"text": str, "html": as_html, "markdown": as_markdown}
_MARK_WATCHED = timedelta(hours=1)
_FRESH = timedelta(seconds=5)


class Generic(ApiHelpdesk):
    variables: dict[str, str | None] = Field(default_factory=dict)
    """For the templates. A shipped mapping leaves empty those that the user must give."""
    signature: Signature = Signature()
    credential: Credential = Credential()
    format: Format = "text"
    usual_names: Names = Names()
    ticket: TicketReading
    message: MessageReading | None = None
    webhooks: dict[str, Rule] = Field(default_factory=dict)
    api: Api | None = None

    @model_validator(mode="before")
    @classmethod
    def _over_the_shipped_mapping(cls, entry: Any) -> Any:
        return overlaid(shipped(str(entry.get("kind"))), entry) if isinstance(entry, dict) else entry

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        hears_messages = any("message" in rule.events for rule in self.webhooks.values())
        if self.message is None and (hears_messages or (self.api and self.api.messages)):
            raise ValueError("needs `message`, which says how to read one")
        if self.token and self.api is None:
            raise ValueError("needs `api` to use the token")
        if self.token and (empty := [name for name, value in self.variables.items() if not value]):
            raise ValueError(f"needs `variables: {{{empty[0]}: ...}}`")
        if self.api and self.api.changed and not self.ticket.updated_at:
            raise ValueError("needs `ticket.updated_at` to poll")
        return self

    @cached_property
    def naming(self) -> Names:
        return self.names.over(self.usual_names)

    @cached_property
    def _events(self) -> GenericEvents:
        return GenericEvents(self.name, self.account, self.naming, self.format, self.ticket, self.message)

    @property
    def _api(self) -> Api:
        if self.api is None:
            raise refused(f"the connection {self.name} has no `api`")
        return self.api

    @property
    def polls(self) -> bool:
        return self.token is not None and self._api.changed is not None

    @property
    def writes(self) -> bool:
        return self.token is not None and bool(self._api.note or self._api.reply or self._api.set)

    def verify(self, webhook: Webhook) -> None:
        how = self.signature
        if how.scheme == "secret":
            check_secret(self.secret, webhook, how.header)
            return
        signed_at = webhook.headers.get(how.time_header.lower(), "") if how.time_header else None
        check_hmac(
            self.secret,
            webhook,
            how.header,
            algorithm=how.algorithm,
            prefix=how.prefix,
            in_base64=how.encoding == "base64",
            before_body="" if signed_at is None else signed_at + how.separator,
        )
        if signed_at is not None:
            check_age(signed_at, lambda text: parse_time(text, "dmy", UTC), webhook)

    def hear(self, webhook: Webhook) -> Heard:
        scope = {**self.variables, "body": json_body(webhook), "headers": dict(webhook.headers), "polls": self.polls}
        fitting = ((name, rule) for name, rule in self.webhooks.items() if value_of(rule.when, scope))
        name, rule = next(fitting, (None, None))
        if rule is None:
            return Heard(ignored="no rule under `webhooks` fits")
        reader = replace(self._events, ticket=rule.read) if rule.read else self._events
        scope |= {"ticket": value_of(rule.ticket, scope), "message": value_of(rule.message, scope)}
        with expecting(f"what the rule `{name}` expects"):
            events = [reader.created(scope)] if "created" in rule.events else []
            events += reader.said(scope) if "message" in rule.events else ()
            events += reader.updated(scope) if "updated" in rule.events else ()
        return Heard(events, rule.poll and self.polls, None if events else f"the rule `{name}` gives no event")

    def poll(self, cursor: str | None, since: datetime) -> ChangePage:
        changed = self._api.changed
        if changed is None:
            raise refused(f"the connection {self.name} has no `api.changed`")
        listed: dict[str, Scope] = {}

        def describe(ticket: Any) -> Change:
            scope = {**self.variables, "ticket": ticket}
            id, time = self._events.id(scope), self._changed_at(changed, ticket)
            if time is None:
                raise InvalidEventError("a ticket in the list of changes has no time")
            listed[id] = scope
            # In the same second it may change again and look no different, so a fresh one is read once more.
            state = [id, time.isoformat(), self._events.fields(scope), datetime.now(UTC) - time < _FRESH]
            state += [value_of(changed.mark, scope)] if changed.mark else []
            return Change(as_utc(time), time, fingerprint(state), id)

        def read(id: str, gathered: Gathered) -> None:
            scope = listed.get(id) or self._read(id)
            events = [self._events.created(scope), *self._events.updated(scope)]
            for item in self._listed(self._api.messages, id=id):
                with gathered.reading(item, "a message as the mapping describes one"):
                    events += self._events.said({**scope, "message": item})
            gathered.events += events

        overlap = _MARK_WATCHED if changed.mark else OVERLAP
        page = read_feed(cursor, since, lambda at: self._changed(changed, at or as_utc(since)), describe, read, overlap)
        # The shipped ones are known to answer a bad token with 401.
        if not listed and not shipped(self.kind):
            self._ensure_signed_in()
        return page

    def _ensure_signed_in(self) -> None:
        """A list that is empty may be the one that a visitor is shown."""
        me = self._api.me
        try:
            result = self._send(self._filled(me, {}))
        except CallError as failure:
            if failure.status in (401, 403):
                raise
            return
        if not self.is_us(value_of(me.value, {**self.variables, "result": result})):
            raise not_signed_in()

    def _changed(self, changed: Changed, since: str) -> Iterator[Any]:
        start = datetime.fromisoformat(since)
        tickets: Iterator[Any] = self._listed(changed, since=since, since_seconds=int(start.timestamp()))
        if not changed.newest_first:
            return tickets
        recent = list(takewhile(lambda one: (self._changed_at(changed, one) or start) >= start, tickets))
        return iter(recent[::-1])

    def _changed_at(self, changed: Changed, ticket: Any) -> datetime | None:
        with suppress(ValueError):
            return time_of(changed.time or self.ticket.updated_at, {**self.variables, "ticket": ticket})
        return None

    def fetch(self, ticket: str) -> Snapshot:
        return Snapshot(self._events.fields(self._read(ticket)) if self._api.ticket else {})

    def _read(self, id: str) -> Scope:
        assert self._api.ticket is not None
        return {**self.variables, "ticket": self._look_up(self._api.ticket, id=id)[0]}

    def change(self, changes: FieldChanges, before: Snapshot) -> None:
        wanted = dict(changes.fields)
        if changes.add_tags or changes.remove_tags:
            tags = (*before.fields.get("tags", ()), *changes.add_tags)
            kept = [tag for tag in tags if not any(same(tag, other) for other in changes.remove_tags)]
            wanted["tags"] = list({tag.casefold(): tag for tag in reversed(kept)}.values())[::-1]
        # All are made before any is sent. The status goes last, since a closed ticket may take no more.
        requests = [self._setting(changes.ticket, name, wanted[name]) for name in sorted(wanted, key="status".__eq__)]
        for request in requests:
            self._send(request)
        after = self.fetch(changes.ticket).fields
        readable = {name: value for name, value in changes.fields.items() if name in after}
        self.confirm(
            replace(changes, fields=readable) if "tags" in after else FieldChanges(changes.ticket, readable), after
        )

    def _setting(self, ticket: str, name: str, value: Any) -> dict[str, Any]:
        section = "clear" if value is None else "set"
        if (template := getattr(self._api, section).get(name)) is None:
            raise refused(f"the connection {self.name} has no `api.{section}.{name}`")
        if name in NAMED and value is not None:
            remedy = f"give the helpdesk's id under `names.{name}`"
            return self._filled(template, {"id": ticket, "value": self.naming.theirs(name, value)}, remedy)
        return self._filled(template, {"id": ticket, "value": value})

    def post(self, post: Post) -> None:
        name = "reply" if post.public else "note"
        if (template := getattr(self._api, name)) is None:
            raise refused(f"the connection {self.name} has no `api.{name}`, so the {name} is not posted")
        text = post.text if self.message and self.message.key else f"{post.text}\n\n{marker.visible(post.key)}"
        scope = {"id": post.ticket, "key": post.key, "text": _ESCAPE[self.format](without_placeholders(text))}
        self._send(self._filled(template, scope))

    def has_post(self, post: Post) -> bool:
        ticket = self._read(post.ticket) if self._api.ticket else self.variables
        # Only the key is wanted, and it must not depend on a ticket that the API may not give.
        reader = replace(self._events, ticket=TicketReading(id="'any'"))
        events: list[Event] = []
        for item in self._listed(self._api.messages, id=post.ticket):
            with suppress(InvalidEventError), expecting("a message"):
                events += reader.said({**ticket, "message": item})
        return any(isinstance(one.data, Message) and one.data.key == post.key for one in events)

    def credentials(self, token: str) -> dict[str, str]:
        how = self.credential
        try:
            value = render(how.basic or how.value, {**self.variables, "token": token})
        except TemplateError as error:
            raise refused(f"`credential` cannot be filled in: {error}") from None
        return {how.header: basic(*value.partition(":")[::2]) if how.basic else value}

    def _filled(self, template: RequestTemplate, scope: Scope, remedy: str = "check the mapping") -> dict[str, Any]:
        try:
            return template.request({**self.variables, **scope})
        except TemplateError as error:
            raise refused(f"a request of {self.name} cannot be filled in ({error}); {remedy}") from None

    def _send(self, request: dict[str, Any]) -> Any:
        return self.request(request["method"], request["path"], request["json"], headers=request["headers"]).data

    def _look_up(self, lookup: Lookup, **scope: Any) -> tuple[Any, Any]:
        """The value that is wanted, and the whole answer."""
        result = self._send(self._filled(lookup, scope))
        if (found := value_of(lookup.value, {**self.variables, "result": result})) is None:
            raise CallError(Outcome.retry(f"the answer holds no `{lookup.value}`, or is too large for the mapping"))
        return found, result

    def _listed(self, listing: Listing | None, **scope: Any) -> Iterator[Any]:
        if listing is None:
            return
        items: Any = None
        for page in range(1, MAX_PAGES + 1):
            before, (items, result) = items, self._look_up(listing, **scope, page=page)
            if not isinstance(items, list):
                raise refused(f"`{listing.value}` gives no list; check the mapping")
            if items == before:
                raise refused("the helpdesk gives the same page again; use `page`, `last` or `previous` in the request")
            yield from items
            if listing.page_size is None or len(items) < listing.page_size:
                return
            scope |= {"last": items[-1], "previous": result}
        raise refused(f"a list has more than {MAX_PAGES} pages")

    def identities(self) -> list[str]:
        return [str(self._look_up(self._api.me)[0])]

    def check_more(self) -> Iterator[Finding]:
        for field, listing in zip(NAMED[2:], (self._api.teams, self._api.assignees), strict=True):
            if listing and (field == "team" or self.names.assignee):
                yield self.check_ids(field, {str(one["id"]): one.get("name") for one in self._listed(listing)})
        if changed := self._api.changed:
            yield self._check_reading(changed)
        if (self._api.note or self._api.reply) and self._api.messages is None:
            remedy = "Without `api.messages`, a post whose answer is lost cannot be read back, and waits for a person."
            yield Finding("read-back", False, remedy)

    def _check_reading(self, changed: Changed) -> Finding:
        since = datetime.now(UTC) - timedelta(days=30)
        for ticket in self._listed(changed, since=as_utc(since), since_seconds=int(since.timestamp())):
            scope = {**self.variables, "ticket": ticket}
            try:
                with expecting("a ticket as the mapping describes one"):
                    id = self._events.created(scope).subject
                    messages = self._listed(self._api.messages, id=id)
                    count = sum(len(list(self._events.said({**scope, "message": item}))) for item in messages)
            except InvalidEventError as error:
                return Finding("reading", False, f"A recent ticket cannot be read: {error}.")
            return Finding("reading", True, f"ticket {id}, with {count} messages")
        return Finding("reading", True, "The list of changes answers, and holds no ticket to try the mapping on.")
