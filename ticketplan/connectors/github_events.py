"""Reads GitHub's issues and comments. Priority, team and "pending" are labels there."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ticketplan.connectors import marker
from ticketplan.connectors.event_builders import Who, author, event, fingerprint, message, moment, said
from ticketplan.connectors.markdown import from_markdown
from ticketplan.connectors.names import Names, same
from ticketplan.domain.events import Event
from ticketplan.text.markup import without_quotes

Json = Mapping[str, Any]

TEAM_LABEL = "team:"
_STAFF = ("OWNER", "MEMBER", "COLLABORATOR")


@dataclass(frozen=True)
class GitHubEvents:
    source: str
    account: str | None
    names: Names

    def field_of(self, label: str) -> tuple[str, str] | None:
        """The field that a label stands for, with its value. None for a tag."""
        for field in ("priority", "status", "team"):
            if value := self.names.mapped(field, label):
                return field, value
        return ("team", label.removeprefix(TEAM_LABEL).strip()) if label.startswith(TEAM_LABEL) else None

    def fields(self, issue: Json) -> dict[str, Any]:
        labels = sorted(one["name"] for one in issue.get("labels") or ())
        fields: dict[str, Any] = {"title": issue["title"], "status": "open", "priority": "normal", "team": None}
        fields |= dict(filter(None, map(self.field_of, labels)))
        fields["tags"] = [label for label in labels if self.field_of(label) is None]
        fields["assignee"] = self.names.ours("assignee", (issue.get("assignee") or {}).get("login"))
        return fields | ({"status": "solved"} if issue.get("state") == "closed" else {})

    def created(self, ticket: str, issue: Json) -> Event:
        data = {name: value for name, value in self.fields(issue).items() if value}
        data |= said(from_markdown(issue.get("body") or ""), issue.get("body") or "")
        data["fields"] = {"opened_by_staff": issue.get("author_association") in _STAFF}
        is_bot = issue["user"].get("type") == "Bot"
        data |= {"author": _author("helpdesk" if is_bot else "customer", issue["user"])}
        data |= {"automatic": True} if is_bot else {}
        return event(self.source, "created", ticket, f"{ticket}:created", moment(issue["created_at"]), data)

    def message(self, ticket: str, comment: Json) -> Event:
        who = self._who(comment["user"], "staff" if comment["author_association"] in _STAFF else "customer")
        key = self.key_of(comment)
        text = said(from_markdown(marker.take(comment["body"])[0])) if key else _text(comment["body"])
        data = message(who, _author(who, comment["user"]), text, key=key)
        id = f"{ticket}:message:{int(comment['id'])}"
        return event(self.source, "message", ticket, id, moment(comment["created_at"]), data)

    def state(self, ticket: str, issue: Json, changer: Json | None, **instead: Any) -> Event:
        """Where nobody is named, what differs from Ticketplan's copy is taken for a person's work, and left alone."""
        fields = self.fields(issue) | instead
        by = _author(self._who(changer, "staff"), changer) if changer else author("staff")
        id = f"{ticket}:state:{fingerprint([issue['updated_at'], fields])}"
        data = fields | {"snapshot": True, "author": by}
        return event(self.source, "updated", ticket, id, moment(issue["updated_at"]), data)

    def moved(self, ticket: str, issue: Json, into: str) -> Event:
        return event(self.source, "merged", ticket, f"{ticket}:merged", moment(issue["updated_at"]), {"into": into})

    def key_of(self, comment: Json) -> str | None:
        return marker.take(comment["body"] or "")[1] if same(comment["user"]["login"], self.account) else None

    def _who(self, user: Json, otherwise: Who) -> Who:
        return "us" if same(user["login"], self.account) else "helpdesk" if user.get("type") == "Bot" else otherwise


def ticket_id(repository: str, number: object) -> str:
    """GitHub ignores letter case in a repository's name, and the user may spell it otherwise than a webhook does."""
    return f"{repository.lower()}#{int(str(number))}"


def _author(who: Who, user: Json) -> dict[str, Any]:
    return author(who, user["id"], name=user["login"], verified=True)


def _text(body: str | None) -> dict[str, Any]:
    return said(without_quotes(from_markdown(body or "")), body or "")
