"""Zendesk Support: webhooks and the incremental export in, ticket updates out."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar, Self

from pydantic import Field, PrivateAttr, model_validator

from ticketplan.connectors import marker
from ticketplan.connectors.api import ApiHelpdesk, basic, not_signed_in, refused, segment
from ticketplan.connectors.base import ChangePage, FieldChanges, Finding, Heard, Post, Snapshot, Webhook
from ticketplan.connectors.event_builders import Gathered, as_html, expecting, json_body, moment
from ticketplan.connectors.feed import Change, read_feed
from ticketplan.connectors.markdown import without_placeholders
from ticketplan.connectors.names import NAMED, Named, Names
from ticketplan.connectors.signatures import check_age, check_hmac
from ticketplan.connectors.zendesk_events import FIELDS, ZendeskEvents, plain_text, with_custom_fields
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.client import CallError, HttpResponse, call

_SIGNED_AT = "x-zendesk-webhook-signature-timestamp"
_EXPORT = "/api/v2/incremental/tickets/cursor"
# Zendesk allows ten pages of the export a minute, so one should do for a poll.
_TICKETS_A_PAGE = 500
_MAX_PAGES = 200
_TOKEN_SECONDS = 1800


class Zendesk(ApiHelpdesk):
    default_names: ClassVar[Names] = Names.model_validate(
        {"status": {"pending": ["pending", "hold"], "closed": ["closed", "deleted", "archived", "scrubbed"]}}
    )

    client_id: str | None = None
    """Of an OAuth client, whose secret is then the `token`."""
    email: str | None = None
    """The address that goes with an API token."""
    fields: dict[str, str] = Field(default_factory=dict)
    """A name under `fields`, and the id of the custom field."""

    _access: tuple[str, float] = PrivateAttr(("", 0.0))

    @model_validator(mode="after")
    def _one_way_to_sign_in(self) -> Self:
        if self.client_id and self.email:
            raise ValueError("takes `client_id` for an OAuth client or `email` for an API token, not both")
        if not all(id.isdecimal() for id in self.fields.values()):
            raise ValueError("needs the number of each custom field under `fields`, as in `order_id: 360001234`")
        return self

    @cached_property
    def _events(self) -> ZendeskEvents:
        return ZendeskEvents(self.name, self.account, self.naming, self.fields)

    def verify(self, webhook: Webhook) -> None:
        signed_at = webhook.headers.get(_SIGNED_AT, "")
        check_hmac(self.secret, webhook, "X-Zendesk-Webhook-Signature", in_base64=True, before_body=signed_at)
        check_age(signed_at, moment, webhook)

    def hear(self, webhook: Webhook) -> Heard:
        body = json_body(webhook)
        if "zendesk_trigger" in body:
            with expecting("the body of Ticketplan's Zendesk trigger"):
                return self._events.from_trigger(body, webhook.headers.get(_SIGNED_AT, ""))
        with expecting("a Zendesk event, or the body of Ticketplan's trigger"):
            return self._events.from_event(body)

    def poll(self, cursor: str | None, since: datetime) -> ChangePage:
        listed: dict[str, Any] = {}

        def describe(ticket: Any) -> Change:
            id, at = str(ticket["id"]), ticket["generated_timestamp"]
            listed[id] = ticket
            # Zendesk's own housekeeping also puts a ticket on the list.
            touched = moment(ticket["updated_at"]) >= since.replace(microsecond=0)
            return Change(str(at), datetime.fromtimestamp(at, UTC), f"{id} {at}", id if touched else None)

        def read(id: str, gathered: Gathered) -> None:
            ticket = listed.get(id) or self.get(_path(id))["ticket"]
            if ticket["status"] == "deleted":
                gathered.events += self._events.deleted(ticket)
                return
            pages = list(self._pages(f"{_path(id)}/audits", include="users"))
            users = {str(user["id"]): user for page in pages for user in page.get("users", ())}
            audits = [audit for page in pages for audit in page["audits"]]
            gathered.events += list(self._events.from_history(ticket, audits, users))

        return read_feed(cursor, since, lambda start: self._export(int(start or since.timestamp())), describe, read)

    def _export(self, start: int) -> Iterator[Any]:
        # It leaves out the last minute, and refuses a start within it.
        query: dict[str, object] = {"start_time": min(start, int(time.time()) - 90)}
        for _ in range(_MAX_PAGES):
            page = self.get(_EXPORT, **query, per_page=_TICKETS_A_PAGE)
            yield from page["tickets"]
            if page["end_of_stream"]:
                return
            query = {"cursor": page["after_cursor"]}

    def _pages(self, path: str, **query: object) -> Iterator[Any]:
        query["page[size]"] = 100
        for _ in range(_MAX_PAGES):
            yield (page := self.get(path, **query))
            if not page.get("meta", {}).get("has_more"):
                return
            query["page[after]"] = page["meta"]["after_cursor"]
        raise refused("a list in Zendesk does not end")

    def fetch(self, ticket: str) -> Snapshot:
        return self._snapshot(self.get(_path(ticket))["ticket"])

    def _snapshot(self, ticket: Mapping[str, Any]) -> Snapshot:
        fields = self._events.fields(with_custom_fields(ticket))
        custom = {f"fields.{name}": value for name, value in fields.pop("fields", {}).items()}
        return Snapshot(fields | custom, ticket["updated_at"])

    def change(self, changes: FieldChanges, before: Snapshot) -> None:
        update = self._in_their_words(changes.fields)
        add, remove = ({_tag(tag) for tag in tags} for tags in (changes.add_tags, changes.remove_tags))
        if add or remove:
            # This replaces the list, which is safe only because the update is conditional.
            update["tags"] = sorted((set(before.fields.get("tags", ())) | add) - remove)
        if not update:
            return
        custom = [{"id": int(id), "value": update[id]} for id in update if id not in FIELDS]
        body = {key: update[key] for key in update if key in FIELDS} | ({"custom_fields": custom} if custom else {})
        after = self._update(changes.ticket, body | {"safe_update": True, "updated_stamp": before.version})
        taken = replace(changes, add_tags=tuple(add), remove_tags=tuple(remove))
        self.confirm(taken, self._snapshot(after).fields, "A trigger may overrule it.")

    def _in_their_words(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        keys = {ours: theirs for theirs, ours in FIELDS.items()} | {f"fields.{n}": id for n, id in self.fields.items()}
        update = {}
        for name, value in fields.items():
            if name not in keys:
                raise refused(f"{name} has no Zendesk field; give its id under `fields` in the connection {self.name}")
            if value is not None and name in NAMED:
                value = self.naming.theirs(name, value)
                if name in ("team", "assignee"):
                    if not value.isdecimal():
                        raise refused(f"Zendesk needs an id for this {name}; give it under `names.{name}`")
                    value = int(value)
            update[keys[name]] = value
        return update

    def _update(self, ticket: str, update: Mapping[str, Any]) -> Any:
        try:
            answer = self.request("PUT", _path(ticket), {"ticket": update})
        except CallError as failure:
            if failure.status == 409:
                raise CallError(Outcome.retry("the ticket was changed meanwhile")) from None
            raise
        if not isinstance(answer.data, dict) or "ticket" not in answer.data:
            raise CallError(Outcome.unknown("the answer is not Zendesk's"))
        return answer.data["ticket"]

    def post(self, post: Post) -> None:
        html = as_html(without_placeholders(f"{post.text}\n\n{marker.visible(post.key)}"))
        self._update(post.ticket, {"comment": {"html_body": html, "public": post.public}})

    def has_post(self, post: Post) -> bool:
        pages = self._pages(f"{_path(post.ticket)}/comments")
        ours = (one for page in pages for one in page["comments"] if self.is_us(one["author_id"]))
        return any(marker.take(plain_text(one.get("body"), one.get("html_body")))[1] == post.key for one in ours)

    def credentials(self, token: str) -> dict[str, str]:
        if self.email:
            return {"Authorization": basic(f"{self.email}/token", token)}
        return {"Authorization": f"Bearer {self._access_token(token) if self.client_id else token}"}

    def _access_token(self, secret: str) -> str:
        if time.monotonic() >= self._access[1]:
            grant = {"grant_type": "client_credentials", "client_id": self.client_id, "client_secret": secret}
            grant_for = grant | {"scope": "read write", "expires_in": _TOKEN_SECONDS}
            try:
                answer = call("POST", f"{self.url}/oauth/tokens", {}, grant_for, self.timeout, 100_000)
            except CallError as failure:
                # Whatever became of this call, the one that needed the token was not made.
                if failure.outcome.status == "unknown":
                    failure.outcome = Outcome.retry(f"no access token: {failure.outcome.reason}")
                raise
            if not isinstance(answer.data, dict) or "access_token" not in answer.data:
                raise CallError(Outcome.retry("the answer holds no access token, so it is not Zendesk that answers"))
            self._access = answer.data["access_token"], time.monotonic() + _TOKEN_SECONDS / 2
        return self._access[0]

    def request(self, *request: Any, **options: Any) -> HttpResponse:
        had_a_token = self._access[1] > 0
        try:
            return super().request(*request, **options)
        except CallError as failure:
            if failure.status != 401 or not had_a_token:
                raise
        self._access = "", 0.0
        return super().request(*request, **options)

    def identities(self) -> list[str]:
        me = self.get("/api/v2/users/me")["user"]
        if me["id"] is None:
            # To a wrong API token Zendesk answers as if to a visitor, and not with 401.
            raise not_signed_in()
        return [str(me["id"])]

    def check_more(self) -> Iterator[Finding]:
        me = self.get("/api/v2/users/me")["user"]
        wrong = "Only an admin may read the export that is polled. Make the account an admin."
        yield Finding("role", me["role"] == "admin", "admin" if me["role"] == "admin" else wrong)
        if (me.get("signature") or "").strip():
            yield Finding("signature", False, "It would hide the reference that ends each post. Empty it in Zendesk.")
        yield from self._check_ids("team", "/api/v2/groups", "groups")
        if self.names.assignee:
            yield from self._check_ids("assignee", "/api/v2/users", "users", role="agent")
        if self.fields:
            there = {str(one["id"]) for page in self._pages("/api/v2/ticket_fields") for one in page["ticket_fields"]}
            missing = ", ".join(name for name, id in self.fields.items() if id not in there)
            remedy = f"Zendesk has no ticket field with the id given for {missing}. Correct it under `fields`."
            yield Finding("fields", not missing, remedy if missing else ", ".join(self.fields))

    def _check_ids(self, field: Named, path: str, key: str, role: str | None = None) -> Iterator[Finding]:
        queries = [{"role": role}, {"role": "admin"}] if role else [{}]
        there = {str(one["id"]): one["name"] for q in queries for page in self._pages(path, **q) for one in page[key]}
        yield self.check_ids(field, there)


def _path(ticket: str) -> str:
    return f"/api/v2/tickets/{segment(ticket)}"


def _tag(tag: str) -> str:
    """As Zendesk would store it. It would split one with a space."""
    return "_".join(tag.lower().split())
