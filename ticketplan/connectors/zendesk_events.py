"""Reads Zendesk's event webhooks, our trigger's body and a ticket's audits. All three give an event the same id."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from ticketplan.connectors import marker
from ticketplan.connectors.base import Heard
from ticketplan.connectors.event_builders import Who, author, event, fingerprint, message, moment, said
from ticketplan.connectors.markdown import from_markdown
from ticketplan.connectors.names import Names, same
from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import Event
from ticketplan.text.markup import from_html, without_quotes

Json = Mapping[str, Any]

FIELDS = {
    "subject": "title",
    "status": "status",
    "priority": "priority",
    "group_id": "team",
    "assignee_id": "assignee",
    "tags": "tags",
}
_CHANGED_BY = {
    "subject_changed": "subject",
    "status_changed": "status",
    "priority_changed": "priority",
    "group_assignment_changed": "group_id",
    "agent_assignment_changed": "assignee_id",
}
_GONE = ("soft_deleted", "permanently_deleted", "marked_as_spam")
_TICKET_EVENT = "zen:event-type:ticket."
_SYSTEM_USER = "-1"
_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class ZendeskEvents:
    source: str
    account: str | None
    names: Names
    custom_fields: Mapping[str, str]

    def fields(self, theirs: Json) -> dict[str, Any]:
        """From Zendesk's fields, with a custom one under its id. Those that Ticketplan does not keep are left out."""
        ours: dict[str, Any] = {}
        for key, value in theirs.items():
            match FIELDS.get(key):
                case "title":
                    ours["title"] = value or ""
                case "tags":
                    ours["tags"] = sorted(value.split() if isinstance(value, str) else value or ())
                case "status" | "priority" as name:
                    if known := self.names.ours(name, value or ("normal" if name == "priority" else None)):
                        ours[name] = known
                case "team" | "assignee" as name:
                    ours[name] = self.names.ours(name, None if value in (0, "0") else value)
        custom = {name: theirs[id] for name, id in self.custom_fields.items() if id in theirs}
        return ours | ({"fields": custom} if custom else {})

    def from_event(self, body: Json) -> Heard:
        if not body["type"].startswith(_TICKET_EVENT):
            return Heard(ignored="the event is not about a ticket")
        what, detail, change = body["type"].removeprefix(_TICKET_EVENT), body["detail"], body.get("event") or {}
        ticket, time = _number(detail["id"]), moment(body["time"])
        if what == "created":
            began = moment(detail.get("created_at") or body["time"])
            return Heard(
                [
                    self._created(
                        ticket, detail, began, _first(detail.get("description"), public=detail.get("is_public")), {}
                    )
                ]
            )
        if what == "comment_added":
            comment = change["comment"]
            if _opens_the_ticket(comment, detail, time):
                return Heard(ignored="the first comment is the text of the ticket's creation")
            writer = comment["author"]
            who = self._who(writer["id"], staff=writer["is_staff"])
            return Heard([self._message(ticket, comment, time, who, writer, public=comment["is_public"])])
        if what == "email_ccs_changed":
            return Heard(poll=True, ignored="the event does not list everyone who is copied")
        actor = detail.get("actor_id")
        by = author(self._who(actor, staff=not same(actor, detail.get("requester_id"))), actor) if actor else None
        if what == "merged":
            return Heard([self._merged(ticket, change["target_ticket_id"], time, by)])
        if what in _CHANGED_BY:
            changed = {_CHANGED_BY[what]: change["current"]}
        elif what == "tags_changed":
            changed = {"tags": detail["tags"]}
        elif what == "custom_field_changed":
            changed = {str(change["custom_field"]["id"]): (change["current"] or {}).get("value")}
        elif what in (*_GONE, "undeleted"):
            changed = {"status": "deleted" if what in _GONE else detail["status"]}
        else:
            changed = {}
        events = list(self._changes(ticket, changed, moment(detail.get("updated_at") or body["time"]), time, by))
        return Heard(events, ignored=None if events else "the event changes nothing that Ticketplan keeps")

    def from_trigger(self, body: Json, sent_at: str) -> Heard:
        ticket, comment, actor = _number(body["id"]), body["comment"], body["actor"]
        time = _within_the_minute(moment(body["updated_at"]), sent_at)
        state = {key: body[key] for key in FIELDS}
        if body["has_replies"]:
            if comment["public"] not in ("true", "false"):
                raise InvalidEventError("comment.public is neither true nor false; copy the trigger's body again")
            writer, public = comment["author"], comment["public"] == "true"
            who = self._who(writer["id"], staff=_is_staff(writer))
            first = self._message(ticket, comment, time, who, writer, public=public)
        else:
            began, requester = moment(body["created_at"]), body["requester"]
            opened = state | {"requester_id": requester["id"], "submitter_id": comment["author"]["id"]}
            opened["via"] = {"channel": body["channel"]}
            began = time if time - began < _MINUTE else began
            first = self._created(ticket, opened, began, _first(comment["body"], public=comment["public"]), requester)
        by = author(self._who(actor["id"] or _SYSTEM_USER, staff=_is_staff(actor)), actor["id"])
        data = self.fields(state) | {"snapshot": True, "author": by}
        return Heard([first, event(self.source, "updated", ticket, f"{ticket}:state:{fingerprint(body)}", time, data)])

    def from_history(self, ticket: Json, audits: Sequence[Json], users: Mapping[str, Json]) -> Iterator[Event]:
        id, (first, *later) = _number(ticket["id"]), audits
        opening = dict(with_custom_fields(ticket))
        for audit in reversed(later):
            opening |= {one["field_name"]: one.get("previous_value") for one in _of_type(audit, "Change")[::-1]}
        description = next(iter(_of_type(first, "Comment")), {"body": ticket.get("description")})
        text = _first(description.get("body"), description.get("html_body"), public=description.get("public"))
        yield self._created(id, opening, moment(ticket["created_at"]), text, users.get(str(ticket["requester_id"]), {}))

        before = Counter[str]()
        for audit in audits:
            # Zendesk counts whole seconds, and the order within one matters.
            before[audit["created_at"]] += 1
            time = moment(audit["created_at"]) + timedelta(microseconds=before[audit["created_at"]])
            for comment in _of_type(audit, "Comment"):
                if comment is not description:
                    writer = users.get(str(comment["author_id"])) or {"id": comment["author_id"]}
                    who = self._acting(comment["author_id"], comment, audit, ticket, users)
                    yield self._message(id, comment, time, who, writer, public=comment["public"])
            if audit is first:
                continue
            for change in _of_type(audit, "Change"):
                by = author(self._acting(audit["author_id"], change, audit, ticket, users), audit["author_id"])
                yield from self._changes(id, {change["field_name"]: change["value"]}, time, time, by)
                source = (audit.get("via") or {}).get("source") or {}
                if source.get("rel") == "merge" and (change["field_name"], change["value"]) == ("status", "closed"):
                    into = (source.get("from") or {}).get("ticket_id")
                    yield from [self._merged(id, into, time, by)] if into else []

        copied = sorted({str(one) for key in ("email_cc_ids", "collaborator_ids") for one in ticket.get(key) or ()})
        if copied or any(_of_type(audit, "EmailCcChange") for audit in audits):
            name = f"{id}:set:cc:{fingerprint([audits[-1]['id'], copied])}"
            yield event(self.source, "updated", id, name, moment(audits[-1]["created_at"]), {"cc": copied})

    def deleted(self, ticket: Json) -> Iterator[Event]:
        time = moment(ticket["updated_at"])
        return self._changes(_number(ticket["id"]), {"status": "deleted"}, time, time, None)

    def _who(self, user: object, *, staff: bool) -> Who:
        if str(user) == _SYSTEM_USER:
            return "helpdesk"
        if same(user, self.account):
            return "us"
        return "staff" if staff else "customer"

    def _acting(self, user: object, part: Json, audit: Json, ticket: Json, users: Mapping[str, Json]) -> Who:
        # What a trigger does is filed under whoever set it off.
        if (part.get("via") or audit.get("via") or {}).get("channel") == "rule":
            return "helpdesk"
        known = users.get(str(user))
        return self._who(user, staff=_is_staff(known) if known else not same(user, ticket["requester_id"]))

    def _created(self, id: str, ticket: Json, time: datetime, text: Json, requester: Json) -> Event:
        customer, submitter = ticket.get("requester_id"), ticket.get("submitter_id")
        data = {name: value for name, value in self.fields(ticket).items() if value} | dict(text)
        if channel := (ticket.get("via") or {}).get("channel"):
            data["fields"] = {"channel": channel} | data.get("fields", {})
        data["author"] = author("customer", customer, requester.get("email"), requester.get("name"))
        if submitter and not same(submitter, customer):
            data["requester"] = {key: value for key, value in data["author"].items() if key != "role"}
            data["author"] = author(self._who(submitter, staff=True), submitter)
        return event(self.source, "created", id, f"{id}:created", time, data)

    def _message(self, ticket: str, comment: Json, time: datetime, who: Who, writer: Json, *, public: bool) -> Event:
        text, key = _text(comment.get("body"), comment.get("html_body")), None
        if who == "us":
            body, key = marker.take(plain_text(comment.get("body"), comment.get("html_body")))
            text = said(body) if key else text
        by = author(who, writer["id"], writer.get("email"), writer.get("name"))
        data = message(who, by, text, public=public, key=key)
        return event(self.source, "message", ticket, f"{ticket}:message:{_number(comment['id'])}", time, data)

    def _changes(self, ticket: str, changed: Json, saved: datetime, time: datetime, by: Json | None) -> Iterator[Event]:
        # A webhook does not name its audit, so the id is made of what both have.
        if data := self.fields(changed):
            id = f"{ticket}:set:{saved:%Y%m%dT%H%M%S}:{fingerprint(data)}"
            yield event(self.source, "updated", ticket, id, time, data | ({"author": by} if by else {}))

    def _merged(self, ticket: str, into: object, time: datetime, by: Json | None) -> Event:
        data = {"into": _number(into)} | ({"author": by} if by else {})
        return event(self.source, "merged", ticket, f"{ticket}:merged", time, data)


def with_custom_fields(ticket: Json) -> Json:
    return {**ticket, **{str(one["id"]): one["value"] for one in ticket.get("custom_fields") or ()}}


def plain_text(body: str | None, html: str | None = None) -> str:
    return from_html(html) if html else from_markdown(body or "")


def _text(body: str | None, html: str | None = None) -> dict[str, Any]:
    return said(without_quotes(plain_text(body, html)), body or html or "")


def _first(body: str | None, html: str | None = None, *, public: object) -> dict[str, Any]:
    """A first text has no history to cut."""
    return said(plain_text(body, html), body or html or "") | ({"public": False} if public in (False, "false") else {})


def _number(id: object) -> str:
    if not str(id).isdecimal():
        raise InvalidEventError("a Zendesk id is not a number; if a trigger sent it, copy its body again")
    return str(id)


def _is_staff(user: Json) -> bool:
    return str(user.get("role")).lower() in ("agent", "admin")


def _of_type(audit: Json, type: str) -> list[Json]:
    # A call's transcript is a VoiceComment, and there are more of the sort.
    kinds = ("Comment", "VoiceComment", "FacebookComment") if type == "Comment" else (type,)
    return [one for one in audit["events"] if one["type"] in kinds]


def _opens_the_ticket(comment: Json, detail: Json, time: datetime) -> bool:
    """Zendesk announces the description a second time, as a comment."""
    opened_by = (detail.get("requester_id"), detail.get("submitter_id"))
    if not detail.get("created_at") or not any(same(comment["author"]["id"], one) for one in opened_by):
        return False
    untouched = detail["created_at"] == detail.get("updated_at")
    repeats = same(comment.get("body"), detail.get("description")) and time - moment(detail["created_at"]) < _MINUTE
    return untouched or repeats


def _within_the_minute(minute: datetime, sent_at: str) -> datetime:
    """A placeholder's time has no seconds. The signature's has, though on a retry it is late."""
    with suppress(ValueError):
        return min(max(moment(sent_at), minute), minute + timedelta(seconds=59))
    return minute
