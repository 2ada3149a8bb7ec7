"""Reads Jira's issues, comments and change logs, as Cloud and Data Center give them by webhook and by API."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ticketplan.connectors import marker
from ticketplan.connectors.base import Heard
from ticketplan.connectors.event_builders import Who, author, event, message, moment, said
from ticketplan.connectors.jira_text import from_our_wiki
from ticketplan.connectors.names import Names, same
from ticketplan.domain.events import Event
from ticketplan.text.markup import from_adf, from_jira_markup, without_quotes

Json = Mapping[str, Any]

TEAM_LABEL = "team:"
_CATEGORIES = {"new": "new", "indeterminate": "open", "done": "solved"}
_LEFT_TO_THE_POLL = Heard(poll=True, ignored="the webhook does not tell enough, so the poll brings this")


@dataclass(frozen=True)
class JiraEvents:
    source: str
    account: str | None
    names: Names
    team_field: str
    custom_fields: Mapping[str, str]
    participants_field: str | None
    staff: Sequence[str]

    def fields(self, theirs: Json) -> dict[str, Any]:
        """From an issue's fields, as far as they are there."""
        ours: dict[str, Any] = {}
        if "summary" in theirs:
            ours["title"] = theirs["summary"]
        if status := theirs.get("status") and self.status(theirs["status"]):
            ours["status"] = status
        if priority := self.names.ours("priority", (theirs.get("priority") or {}).get("name")):
            ours["priority"] = priority
        if "assignee" in theirs:
            ours["assignee"] = self.names.ours("assignee", *identities(theirs["assignee"] or {}))
        if "labels" in theirs:
            ours["tags"] = sorted(label for label in theirs["labels"] or () if not self._names_a_team(label))
        if self.team_field in theirs:
            ours["team"] = self.names.ours("team", *self._teams(theirs[self.team_field]))
        if self.participants_field and self.participants_field in theirs:
            ours["cc"] = [identities(one)[0] for one in theirs[self.participants_field] or ()]
        custom = {name: simple(theirs[id]) for name, id in self.custom_fields.items() if id in theirs}
        return ours | ({"fields": custom} if custom else {})

    def status(self, status: Json) -> str | None:
        category = (status.get("statusCategory") or {}).get("key")
        return self.names.ours("status", status.get("name")) or _CATEGORIES.get(str(category))

    def _names_a_team(self, label: str) -> bool:
        return self.team_field == "labels" and label.startswith(TEAM_LABEL)

    def _teams(self, value: Any) -> list[Any]:
        if self.team_field == "labels":
            return [label.removeprefix(TEAM_LABEL) for label in value or () if self._names_a_team(label)]
        return [simple(one) for one in (value if isinstance(value, list) else [value])]

    def from_webhook(self, body: Json, *, can_wait: bool) -> Heard:
        """Of two events with one id the first counts, so one that would be a guess waits for the poll if it can."""
        what = body["webhookEvent"]
        if what in ("comment_updated", "comment_deleted"):
            return Heard(ignored="a comment counts as it was first written")
        if what == "comment_created" and "issue" not in body:
            return Heard(ignored="the comment names no issue; Jira also sends it with the issue's update")
        if what not in ("comment_created", "jira:issue_created", "jira:issue_updated", "jira:issue_deleted"):
            return Heard(ignored="the event is not about an issue or a comment")
        issue, time = body["issue"], datetime.fromtimestamp(body["timestamp"] / 1000, UTC)
        if what == "jira:issue_created":
            return Heard([self._created(issue, issue["fields"])])
        if what == "jira:issue_deleted":
            data = {"status": "closed", "author": self._changer(body.get("user"), issue)}
            return Heard([event(self.source, "updated", issue["key"], f"{issue['key']}:set:deleted", time, data)])
        events: list[Event] = []
        if body.get("comment") and body.get("issue_event_type_name") != "issue_comment_edited":
            if can_wait and not self._tells_enough(body["comment"], issue):
                return _LEFT_TO_THE_POLL
            events.append(self._message(issue, body["comment"]))
        if log := body.get("changelog"):
            if can_wait and self._has_custom_fields and any(_is_unnamed(item) for item in log["items"]):
                return _LEFT_TO_THE_POLL
            events += self._changes(issue, {**log, "author": body.get("user")}, time, {})
        return Heard(events, ignored=None if events else "the update changes nothing that Ticketplan keeps")

    def from_history(
        self, issue: Json, comments: Sequence[Json], log: Sequence[Json], statuses: Json
    ) -> Iterator[Event]:
        """`statuses` are Jira's, by id."""
        log = sorted(log, key=lambda entry: moment(entry["created"]))
        opening = dict(issue["fields"])
        for entry in reversed(log):
            opening |= self._logged(issue, entry, "from", statuses)
        yield self._created(issue, opening)
        yield from (self._message(issue, comment) for comment in comments)
        for entry in log:
            yield from self._changes(issue, entry, moment(entry["created"]), statuses)

    @property
    def _has_custom_fields(self) -> bool:
        return bool(self.custom_fields or self.participants_field or self.team_field.startswith("customfield"))

    def _created(self, issue: Json, fields: Json) -> Event:
        reporter, creator = fields.get("reporter") or {}, fields.get("creator") or {}
        data = {name: value for name, value in self.fields(fields).items() if value} | _text(
            fields.get("description"), is_first=True
        )
        about = {"project": (fields.get("project") or {}).get("key"), "type": simple(fields.get("issuetype"))}
        data["fields"] = {name: value for name, value in about.items() if value} | data.get("fields", {})
        data["author"] = _author("customer", reporter)
        if reporter and creator and not _is_among(creator, identities(reporter)):
            data["requester"] = {key: value for key, value in data["author"].items() if key != "role"}
            data["author"] = _author(self._who(creator, issue), creator)
        return event(self.source, "created", issue["key"], f"{issue['key']}:created", moment(fields["created"]), data)

    def _message(self, issue: Json, comment: Json) -> Event:
        writer, public = comment.get("author") or {}, _is_public(comment)
        # Only staff can write what customers do not see.
        who = self._who(writer, issue, staff=public is False)
        text, key = _text(comment.get("body")), None
        if who == "us":
            body, key = our_post(comment)
            text = said(body) if key else text
        data = message(who, _author(who, writer), text, public=public is not False, key=key)
        id = f"{issue['key']}:message:{comment['id']}"
        return event(self.source, "message", issue["key"], id, moment(comment["created"]), data)

    def _changes(self, issue: Json, entry: Json, time: datetime, statuses: Json) -> Iterator[Event]:
        by = {"author": self._changer(entry.get("author"), issue)}
        if data := self.fields(self._logged(issue, entry, "to", statuses)):
            yield event(self.source, "updated", issue["key"], f"{issue['key']}:set:{entry['id']}", time, data | by)
        for item in entry["items"]:
            # Moved to another project, it has a new key.
            if item["field"] == "Key":
                old = item["fromString"]
                yield event(self.source, "merged", old, f"{old}:merged", time, {"into": item["toString"]} | by)

    def _logged(self, issue: Json, entry: Json, side: str, statuses: Json) -> dict[str, Any]:
        """One side of a change, in the form of an issue's fields."""
        now, fields = issue["fields"], {}
        for item in entry["items"]:
            id, shown = item.get(side), item.get(f"{side}String")
            custom = next((key for key, label in (issue.get("names") or {}).items() if label == item["field"]), None)
            match item.get("fieldId") or (custom if _is_unnamed(item) else item["field"].lower()):
                case "summary" | "description" as name:
                    fields[name] = shown
                case "priority":
                    fields["priority"] = {"name": shown}
                case "status":
                    present = now.get("status") or {}
                    fields["status"] = present if present.get("id") == id else statuses.get(id) or {"name": shown}
                case "labels":
                    fields["labels"] = (shown or "").split()
                case "assignee":
                    present = now.get("assignee") or {}
                    fields["assignee"] = present if _is_among(present, [id]) else {"key": id}
                case name if side == "to" and (name := "components" if name == "component" else name) in now:
                    # The log has only a field's printed form, so its present value stands in.
                    fields[name] = now[name]
        return fields

    def _changer(self, user: Json | None, issue: Json) -> dict[str, Any]:
        who = self._who(user, issue) if user else "helpdesk"
        # In Jira a reporter may be one of the team, and a field that they set is not to be set back.
        return _author(
            "staff" if who == "customer" and (user or {}).get("accountType") != "customer" else who, user or {}
        )

    def _who(self, user: Json, issue: Json, *, staff: bool = False) -> Who:
        if _is_among(user, [self.account]):
            return "us"
        if user.get("accountType") == "app":
            return "helpdesk"
        if user.get("accountType") == "customer":
            return "customer"
        if staff or _is_among(user, self.staff):
            return "staff"
        fields = issue["fields"]
        theirs = [fields.get("reporter") or {}, *(fields.get(self.participants_field) or ())]
        asking = _is_among(user, [name for one in theirs for name in identities(one)])
        return "customer" if asking or self.staff else "staff"

    def _tells_enough(self, comment: Json, issue: Json) -> bool:
        writer, fields, public = comment.get("author") or {}, issue["fields"], _is_public(comment)
        if public is None and (fields.get("project") or {}).get("projectTypeKey") not in ("software", "business"):
            return False
        return "reporter" in fields or bool(self.staff) or not public or self._who(writer, issue) != "staff"


def identities(user: Json) -> list[str]:
    """The first is what the API takes: an account id in Cloud, and a user name in Data Center."""
    return [user[key] for key in ("accountId", "name", "key", "emailAddress") if user.get(key)]


def simple(value: Any) -> Any:
    """An option, a component or a user as its name."""
    if isinstance(value, list):
        return [simple(item) for item in value]
    if isinstance(value, dict):
        return (
            from_adf(value) if value.get("type") == "doc" else value.get("value") or next(iter(identities(value)), None)
        )
    return value


def our_post(comment: Json) -> tuple[str, str | None]:
    """The text and the key of a comment by our own account."""
    body = comment.get("body") or ""
    return marker.take(from_adf(body) if isinstance(body, dict) else from_our_wiki(body))


def _is_among(user: Json, names: Sequence[object]) -> bool:
    return any(same(one, name) for one in identities(user) for name in names)


def _is_unnamed(item: Json) -> bool:
    """Data Center logs a custom field by its label alone."""
    return item.get("fieldtype") == "custom" and not item.get("fieldId")


def _is_public(comment: Json) -> bool | None:
    """None if the comment does not say."""
    flags = [one["value"] for one in comment.get("properties") or () if one["key"] == "sd.public.comment"]
    internal = any(str(flag.get("internal")).lower() == "true" for flag in flags)
    if internal or comment.get("visibility") or comment.get("jsdPublic") is False:
        return False
    return True if flags or "jsdPublic" in comment else None


def _author(who: Who, user: Json) -> dict[str, Any]:
    return author(who, next(iter(identities(user)), None), user.get("emailAddress"), user.get("displayName"))


def _text(body: Any, *, is_first: bool = False) -> dict[str, Any]:
    plain = from_adf(body) if isinstance(body, dict) else from_jira_markup(body or "")
    return said(plain if is_first else without_quotes(plain), body if isinstance(body, str) else plain)
