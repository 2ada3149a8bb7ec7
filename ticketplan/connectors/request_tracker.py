"""Request Tracker 5, through REST 2.0. Its webhook only wakes the poll: RT's transactions are the record."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any, ClassVar

from pydantic import field_validator

from ticketplan.connectors import marker
from ticketplan.connectors.api import ApiHelpdesk, refused, segment
from ticketplan.connectors.base import ChangePage, FieldChanges, Finding, Heard, Post, Snapshot, Webhook
from ticketplan.connectors.event_builders import as_html, json_body
from ticketplan.connectors.feed import read_feed
from ticketplan.connectors.history import State
from ticketplan.connectors.names import NAMED, Names, same
from ticketplan.connectors.request_tracker_history import (
    NOBODY,
    Reading,
    all_items,
    record_of,
    state_of,
    ticket_path,
    user_of,
)
from ticketplan.connectors.signatures import check_hmac
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.client import CallError

_API = "/REST/2.0"
_COLUMNS = {"title": "Subject", "status": "Status", "priority": "Priority", "team": "Queue", "assignee": "Owner"}


class RequestTracker(ApiHelpdesk):
    default_names: ClassVar[Names] = Names.model_validate(
        {
            "status": {
                "new": "new",
                "open": "open",
                "pending": "stalled",
                "solved": "resolved",
                "closed": ["resolved", "rejected", "deleted"],
            },
            "priority": {"low": 0, "normal": 50, "high": 100, "urgent": 150},
        }
    )

    tags_field: str = "Tags"
    """RT has no tags. This custom field, of a type that takes several values, stands for them."""

    @field_validator("url")
    @classmethod
    def _ends_in_the_api(cls, url: str | None) -> str | None:
        return url and url.removesuffix(_API) + _API

    @field_validator("names")
    @classmethod
    def _priorities_are_numbers(cls, names: Names) -> Names:
        if not all(name.isdecimal() for field, _, name in names.listed() if field == "priority"):
            raise ValueError("must give RT's priorities as numbers, such as `high: 80`")
        return names

    def credentials(self, token: str) -> dict[str, str]:
        return {"Authorization": f"token {token}"}

    def verify(self, webhook: Webhook) -> None:
        check_hmac(self.secret, webhook, "X-Signature", prefix="sha256=")

    def hear(self, webhook: Webhook) -> Heard:
        json_body(webhook)
        return Heard(poll=True, ignored="RT's webhook only says that something changed; the poll reads what")

    def poll(self, cursor: str | None, since: datetime) -> ChangePage:
        reading = Reading(self, self.translate, since)
        return read_feed(cursor, since, reading.listing, reading.describe, reading.ticket)

    def fetch(self, ticket: str) -> Snapshot:
        record, version = record_of(self, ticket)
        if str(record["id"]) != ticket:
            raise refused(f"ticket {ticket} has been merged into {record['id']}")
        return Snapshot(self.translate(state_of(record)), version)

    def change(self, changes: FieldChanges, before: Snapshot) -> None:
        condition = {"If-Match": before.version} if before.version else {}
        try:
            answer = self.request("PUT", ticket_path(changes.ticket), self._columns(changes, before), headers=condition)
        except CallError as failure:
            if failure.status == 412:
                raise CallError(Outcome.retry("the ticket changed after it was read")) from None
            raise
        try:
            after = self.fetch(changes.ticket)
        except CallError as failure:
            # It has gone to a queue that we may not look into.
            if failure.status == 403 and "team" in changes.fields:
                return
            raise
        self.confirm(changes, after.fields, f"RT said: {json.dumps(answer.data, ensure_ascii=False)}")

    def post(self, post: Post) -> None:
        body = {"ContentType": "text/html", "Content": f"<p>{as_html(post.text)}</p>\n{marker.hidden(post.key)}"}
        self.request("POST", f"{ticket_path(post.ticket)}/{'correspond' if post.public else 'comment'}", body)

    def has_post(self, post: Post) -> bool:
        wanted = [
            {"field": "Creator", "value": self.get(f"/user/{segment(self.account)}")["id"]},
            {"field": "Content", "operator": "LIKE", "value": marker.hidden(post.key)},
        ]
        parts = all_items(self, f"{ticket_path(post.ticket)}/attachments", query=json.dumps(wanted), fields="Content")
        return any(marker.take(part["Content"])[1] == post.key for part in parts)

    def translate(self, state: State) -> dict[str, Any]:
        """From RT's columns and custom fields, as `state_of` gives them."""
        fields: dict[str, Any] = {}
        for name, column in _COLUMNS.items():
            if column in state:
                fields[name] = self._ours(name, state[column])
        for column, values in state.items():
            if same(column, f"fields.{self.tags_field}"):
                fields["tags"] = sorted(values)
            elif column.startswith("fields."):
                fields[column] = sorted(values) if len(values) > 1 else next(iter(values), None)
        return {name: value for name, value in fields.items() if name != "status" or value}

    def as_read(self, field: str, value: Any) -> Any:
        if field == "priority":
            return self._ours(field, self.naming.theirs("priority", value))
        return super().as_read(field, value)

    def _ours(self, name: str, value: Any) -> Any:
        if name == "priority":
            steps = {int(number): ours for ours, (number, *_) in reversed(self.naming.table("priority").items())}
            reached = max((step for step in steps if step <= int(value or 0)), default=min(steps))
            return self.names.mapped("priority", value) or steps[reached]
        if name in NAMED:
            return None if name == "assignee" and value == NOBODY else self.naming.ours(name, value)
        return value

    def _columns(self, changes: FieldChanges, before: Snapshot) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for name, value in changes.fields.items():
            if name.startswith("fields."):
                text = json.dumps(value) if isinstance(value, bool | dict) else value
                columns.setdefault("CustomFields", {})[name.removeprefix("fields.")] = text
            elif value is None and name != "assignee":
                raise refused(f"in RT a ticket always has a {name}")
            elif name in NAMED:
                columns[_COLUMNS[name]] = NOBODY if value is None else self.naming.theirs(name, value)
            else:
                columns[_COLUMNS[name]] = value
        if changes.add_tags and "tags" not in before.fields:
            raise refused(f"RT has no tags. Create the custom field {self.tags_field}, and let {self.account} set it.")
        if changes.add_tags or changes.remove_tags:
            gone = (*changes.remove_tags, *changes.add_tags)
            kept = [tag for tag in before.fields.get("tags", ()) if not any(same(tag, other) for other in gone)]
            columns.setdefault("CustomFields", {})[self.tags_field] = [*kept, *changes.add_tags]
        return columns

    def identities(self) -> list[str]:
        # RT cannot be asked who is signed in, but shows a user's memberships only to them and to administrators.
        self.get("/rt")["Version"]
        if "Memberships" in user_of(self, str(self.account)):
            return [str(self.account)]
        return ["another user"]

    def check_more(self) -> Iterator[Finding]:
        queues = [queue["Name"] for queue in all_items(self, "/queues/all", fields="Name")]
        remedy = "The account sees no queue. Grant it SeeQueue and ShowTicket on those that Ticketplan is to work."
        yield Finding("queues", bool(queues), ", ".join(queues) or remedy)
        yield from self.check_names("team", queues)
        people = [name for field, _, name in self.names.listed() if field == "assignee"]
        yield from self.check_names("assignee", [name for name in people if user_of(self, name).get("Privileged")])
        newest = self.get("/tickets", query="id > 0", orderby="id", order="DESC", per_page=1)["items"]
        if newest:
            yield from self._check_rights(record_of(self, newest[0]["id"])[0])

    def _check_rights(self, record: dict[str, Any]) -> Iterator[Finding]:
        links = {link.get("ref") for link in record["_hyperlinks"]}
        rights = {"correspond": "ReplyToTicket", "comment": "CommentOnTicket", "lifecycle": "ModifyTicket"}
        lacking = [right for link, right in rights.items() if link not in links]
        detail = f"Grant the account {', '.join(lacking)}." if lacking else ", ".join(rights.values())
        yield Finding(f"rights on ticket {record['id']}", not lacking, detail)
        if "tags" not in self.translate(state_of(record)):
            yield Finding("tags", True, f"None can be set: the account sees no custom field {self.tags_field}.")
