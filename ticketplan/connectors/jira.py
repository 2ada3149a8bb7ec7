"""Jira and Jira Service Management, Cloud and Data Center. It uses version 2 of the API, which both have."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cache, cached_property
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ticketplan.connectors import marker
from ticketplan.connectors.api import ApiHelpdesk, basic, not_signed_in, refused, segment
from ticketplan.connectors.base import ChangePage, FieldChanges, Finding, Heard, Post, Snapshot, Webhook
from ticketplan.connectors.event_builders import Gathered, expecting, json_body, moment
from ticketplan.connectors.feed import Change, read_feed
from ticketplan.connectors.jira_events import TEAM_LABEL, JiraEvents, identities, our_post
from ticketplan.connectors.jira_text import as_wiki
from ticketplan.connectors.names import Names, same
from ticketplan.connectors.signatures import check_hmac, check_secret
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.client import CallError, HttpResponse

_API = "/rest/api/2"
_FIELDS = ("summary", "description", "status", "priority", "assignee", "labels", "reporter", "creator", "created")
_RIGHTS = ("BROWSE_PROJECTS", "ADD_COMMENTS", "EDIT_ISSUES", "TRANSITION_ISSUES", "ASSIGN_ISSUES")
_MAX_PAGES = 500


class Visibility(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    type: Literal["role", "group"]
    value: str = Field(min_length=1)


class Jira(ApiHelpdesk):
    default_names: ClassVar[Names] = Names.model_validate(
        {
            "status": {
                "new": ["To Do", "Backlog"],
                "open": ["In Progress", "Waiting for support", "Work in progress", "Reopened", "Open"],
                "pending": ["Waiting for customer", "Pending"],
                "solved": ["Resolved", "Done", "Completed"],
                "closed": "Closed",
            },
            "priority": {"low": ["Low", "Lowest"], "normal": "Medium", "high": "High", "urgent": "Highest"},
        }
    )

    email: str | None = None
    """With it the token is a Cloud API token, and without it a personal access token."""
    projects: tuple[str, ...] = ()
    """The keys of those to work in."""
    private_visibility: Visibility | None = None
    """Who may see a private note in a project that has no internal comments."""
    team_field: str = "labels"
    participants_field: str | None = None
    fields: dict[str, str] = Field(default_factory=dict)
    """A name under `fields`, and the id of Jira's field."""
    staff: tuple[str, ...] = ()
    """If any are named, everyone else is a customer."""
    resolution: str = "Done"
    """For a transition that demands one."""

    @model_validator(mode="after")
    def _names_its_projects(self) -> Self:
        if not all(re.fullmatch(r"[A-Za-z]\w*", key, re.ASCII) for key in self.projects):
            raise ValueError("needs keys under `projects`, such as HELP for the issue HELP-1")
        if self.token and not self.projects:
            raise ValueError("needs `projects`, the keys of those to work in, as in `projects: [HELP]`")
        return self

    @cached_property
    def _events(self) -> JiraEvents:
        return JiraEvents(
            self.name, self.account, self.naming, self.team_field, self.fields, self.participants_field, self.staff
        )

    @cached_property
    def _is_cloud(self) -> bool:
        return bool(self.get(f"{_API}/serverInfo").get("deploymentType") == "Cloud")

    @property
    def _wanted(self) -> str:
        extra = (self.team_field, self.participants_field, *self.fields.values())
        return ",".join(dict.fromkeys(filter(None, (*_FIELDS, "updated", "project", "issuetype", *extra))))

    def credentials(self, token: str) -> dict[str, str]:
        return {"Authorization": basic(self.email, token) if self.email else f"Bearer {token}"}

    def request(self, method: str, *request: Any, **options: Any) -> HttpResponse:
        """To an expired token Jira shows what a visitor would see: no issues, and 404 for each one."""
        try:
            answer = super().request(method, *request, **options)
        except CallError as failure:
            if failure.outcome.status == "refused" and _took_us_for_a_visitor(failure.headers):
                raise not_signed_in() from None
            raise
        if _took_us_for_a_visitor(answer.headers):
            # Where visitors may write, the write was made.
            raise not_signed_in() if method == "GET" else CallError(Outcome.unknown(not_signed_in().outcome.reason))
        return answer

    def verify(self, webhook: Webhook) -> None:
        # Data Center cannot sign in every version, but it can send a password.
        if "authorization" in webhook.headers and "x-hub-signature" not in webhook.headers:
            check_secret(self.secret, webhook)
        else:
            check_hmac(self.secret, webhook, "X-Hub-Signature", prefix="sha256=")

    def hear(self, webhook: Webhook) -> Heard:
        body = json_body(webhook)
        with expecting("a Jira webhook"):
            project = body["issue"]["key"].rpartition("-")[0] if "issue" in body else None
            if project and self.projects and not any(same(project, key) for key in self.projects):
                return Heard(ignored="the issue is not in one of the connection's `projects`")
            return self._events.from_webhook(body, can_wait=self.polls)

    def poll(self, cursor: str | None, since: datetime) -> ChangePage:
        @cache
        def statuses() -> dict[str, Any]:
            return {status["id"]: status for status in self.get(f"{_API}/status")}

        def read(key: str, gathered: Gathered) -> None:
            issue = self.get(_path(key), fields=self._wanted, expand="changelog,names")
            log = issue["changelog"]["histories"]
            if issue["changelog"]["total"] > len(log):
                log = list(self._by_offset(f"{_path(key)}/changelog", "values"))
            comments = list(self._comments(key))
            gathered.events += list(self._events.from_history(issue, comments, log, statuses() if log else {}))

        return read_feed(cursor, since, lambda start: self._changed(start or _milliseconds(since)), _as_change, read)

    def _changed(self, start: str) -> Iterator[Any]:
        # A bare number is milliseconds. A date would be read in the account's time zone, and only to the minute.
        projects = ", ".join(f'"{key}"' for key in self.projects)
        jql = f"project in ({projects}) AND updated >= {start} ORDER BY updated ASC"
        if self._is_cloud:
            return self._by_token(jql=jql, fields="updated")
        return self._by_offset(f"{_API}/search", "issues", jql=jql, fields="updated")

    def _by_token(self, **query: object) -> Iterator[Any]:
        for _ in range(_MAX_PAGES):
            page = self.get(f"{_API}/search/jql", **query, maxResults=100)
            yield from page["issues"]
            if not page.get("nextPageToken"):
                return
            query["nextPageToken"] = page["nextPageToken"]
        raise refused("Jira's search does not end")

    def _by_offset(self, path: str, key: str, **query: object) -> Iterator[Any]:
        start = 0
        for _ in range(_MAX_PAGES):
            page = self.get(path, **query, startAt=start, maxResults=100)
            yield from page[key]
            start += len(page[key])
            if not page[key] or start >= page["total"]:
                return
        raise refused("a list in Jira does not end")

    def _comments(self, key: str) -> Iterator[Any]:
        return self._by_offset(f"{_path(key)}/comment", "comments", expand="properties")

    def fetch(self, ticket: str) -> Snapshot:
        theirs = self.get(_path(ticket), fields=self._wanted)["fields"]
        fields = self._events.fields(theirs)
        fields.pop("cc", None)
        custom = {f"fields.{name}": value for name, value in fields.pop("fields", {}).items()}
        return Snapshot(fields | custom, theirs["updated"])

    def change(self, changes: FieldChanges, before: Snapshot) -> None:
        path, wanted = _path(changes.ticket), dict(changes.fields)
        status = wanted.pop("status", None)
        # Before any write, so that a status which cannot be reached leaves no half of the change behind.
        transition = self._transition(changes.ticket, status) if status else None
        add, remove = (tuple(map(_label, tags)) for tags in (changes.add_tags, changes.remove_tags))
        labels = [*({"add": tag} for tag in add), *({"remove": tag} for tag in remove)]
        if "team" in wanted and self.team_field == "labels":
            labels += self._team_labels(changes.ticket, wanted.pop("team"))
        fields = self._in_their_words(changes.ticket, {name: wanted[name] for name in wanted if name != "assignee"})
        if fields or labels:
            self.request("PUT", path, {"fields": fields} | ({"update": {"labels": labels}} if labels else {}))
        if "assignee" in wanted:
            person = wanted["assignee"] and self.naming.theirs("assignee", wanted["assignee"])
            self.request("PUT", f"{path}/assignee", {"accountId" if self._is_cloud else "name": person})
        if transition:
            try:
                self.request("POST", f"{path}/transitions", transition)
            except CallError as failure:
                if failure.status == 409:
                    raise CallError(Outcome.retry("the issue was moved meanwhile")) from None
                raise
        self.confirm(replace(changes, add_tags=add, remove_tags=remove), self.fetch(changes.ticket).fields)

    def _team_labels(self, ticket: str, team: str | None) -> list[dict[str, str]]:
        theirs = team and self.naming.theirs("team", team)
        if theirs and _label(theirs) != theirs:
            raise refused("a label cannot hold a space; give this team a name without one under `names.team`")
        new = [TEAM_LABEL + theirs] if theirs else []
        present = self.get(_path(ticket), fields="labels")["fields"]["labels"]
        old = [label for label in present if label.startswith(TEAM_LABEL) and label not in new]
        return [*({"remove": label} for label in old), *({"add": label} for label in new)]

    def _in_their_words(self, ticket: str, wanted: Mapping[str, Any]) -> dict[str, Any]:
        ids = {"team": self.team_field} | {f"fields.{name}": id for name, id in self.fields.items()}
        editable = self.get(f"{_path(ticket)}/editmeta")["fields"] if ids.keys() & wanted.keys() else {}
        fields: dict[str, Any] = {}
        for name, value in wanted.items():
            if name == "title":
                fields["summary"] = " ".join(value.split())
            elif name == "priority":
                fields["priority"] = {"name": self.naming.theirs("priority", value)}
            elif name not in ids:
                raise refused(f"{name} has no Jira field; give its id under `fields` in the connection {self.name}")
            elif ids[name] not in editable:
                raise refused(f"{ids[name]} cannot be edited; add it to the issue's edit screen in Jira")
            else:
                value = self.naming.theirs("team", value) if name == "team" and value else value
                fields[ids[name]] = self._shaped(value, editable[ids[name]]["schema"])
        return fields

    def _shaped(self, value: Any, schema: Mapping[str, Any]) -> Any:
        if schema["type"] == "array":
            items = value if isinstance(value, list) else [] if value is None else [value]
            return [self._shaped(item, {"type": schema["items"]}) for item in items]
        if value is None or schema["type"] not in ("option", "component", "group", "version", "user"):
            return value
        cloud_user = schema["type"] == "user" and self._is_cloud
        return {"value" if schema["type"] == "option" else "accountId" if cloud_user else "name": str(value)}

    def _transition(self, ticket: str, status: str) -> dict[str, Any] | None:
        """Only to a status that is named for it. Any other that counts as done might be "Declined"."""
        issue = self.get(_path(ticket), fields="status")
        names = self.names.table("status").get(status) or self.naming.table("status")[status]
        present = issue["fields"]["status"]
        if self._events.status(present) == status or any(same(present["name"], name) for name in names):
            return None
        offered = self.get(f"{_path(ticket)}/transitions", expand="transitions.fields")["transitions"]
        found = next((one for name in names for one in offered if same(one["to"]["name"], name)), None)
        if found is None:
            reachable = ", ".join(one["to"]["name"] for one in offered) or "no status"
            raise refused(f"from {present['name']} Jira leads to {reachable}; name one in `names.status.{status}`")
        needs = (found.get("fields") or {}).get("resolution", {}).get("required")
        return {"transition": {"id": found["id"]}} | (
            {"fields": {"resolution": {"name": self.resolution}}} if needs else {}
        )

    def post(self, post: Post) -> None:
        body: dict[str, Any] = {"body": f"{as_wiki(post.text)}\n\n{marker.visible(post.key)}"}
        project = self.get(_path(post.ticket), fields="project")["fields"]["project"]
        if project.get("projectTypeKey") == "service_desk":
            # The other API would ignore a flag that it does not know, and publish the note.
            path = f"/rest/servicedeskapi/request/{segment(post.ticket)}/comment"
            self.request("POST", path, body | {"public": post.public})
            return
        if not post.public:
            if self.private_visibility is None:
                raise refused(
                    f"{project['key']} has no internal comments; set `private_visibility` to post notes there"
                )
            body["visibility"] = self.private_visibility.model_dump()
        self.request("POST", f"{_path(post.ticket)}/comment", body)

    def has_post(self, post: Post) -> bool:
        ours = (one for one in self._comments(post.ticket) if self.is_us(*identities(one.get("author") or {})))
        return any(our_post(one)[1] == post.key for one in ours)

    def identities(self) -> list[str]:
        # A webhook from Cloud has no address in it.
        return identities(self.get(f"{_API}/myself") | {"emailAddress": None})

    def check_more(self) -> Iterator[Finding]:
        statuses: list[str] = []
        components: list[str] = []
        for key in self.projects:
            try:
                project = self.get(f"{_API}/project/{key}")
            except CallError as failure:
                if failure.status != 404:
                    raise
                yield Finding(
                    key, False, "There is no such project, or the account may not browse it. Check `projects`."
                )
                continue
            yield from self._check_project(key, project)
            components += [one["name"] for one in project.get("components", ())]
            statuses += [one["name"] for type in self.get(f"{_API}/project/{key}/statuses") for one in type["statuses"]]
        # Of the usual statuses any one will do, so only the user's own are looked for.
        yield from self.check_names("status", dict.fromkeys(statuses), defaults=False)
        if self.team_field == "components":
            yield from self.check_names("team", components)
        elif self.team_field == "labels":
            for ours, (theirs, *_) in self.names.team.items():
                remedy = f"A team is a label here, and {theirs!r} holds a space. Change `names.team.{ours}`."
                yield Finding("names: team", *((True, theirs) if _label(theirs) == theirs else (False, remedy)))
        yield from self.check_names("priority", (one["name"] for one in self.get(f"{_API}/priority")))
        there = {one["id"] for one in self.get(f"{_API}/field")}
        if missing := [id for id in self._wanted.split(",") if id not in there and id not in _FIELDS]:
            yield Finding("fields", False, f"Jira has no field {', '.join(missing)}. Its ids are at {_API}/field.")
        for ours, (person, *_) in self.names.assignee.items():
            try:
                self.get(f"{_API}/user", **{"accountId" if self._is_cloud else "username": person})
            except CallError as failure:
                if failure.status not in (400, 404):
                    raise
                what = "account id" if self._is_cloud else "user name"
                yield Finding(
                    "names: assignee", False, f"Jira has no {person!r}. Give the {what} in `names.assignee.{ours}`."
                )

    def _check_project(self, key: str, project: Mapping[str, Any]) -> Iterator[Finding]:
        desk = project.get("projectTypeKey") == "service_desk"
        rights = self.get(f"{_API}/mypermissions", projectKey=key, permissions=",".join(_RIGHTS))["permissions"]
        lacking = ", ".join(right for right in _RIGHTS if not rights.get(right, {}).get("havePermission"))
        remedy = f"The account lacks {lacking}. Make it {'an agent' if desk else 'a member'} of the project."
        yield Finding(f"{key}: rights", not lacking, remedy if lacking else "")
        if desk or self.private_visibility:
            seen_by = "agents" if desk or not self.private_visibility else self.private_visibility.value
            yield Finding(f"{key}: private notes", True, f"seen by {seen_by}")
        else:
            remedy = "Set `private_visibility: {type: role, value: NAME}` to a role that holds staff alone."
            yield Finding(
                f"{key}: private notes", False, f"It has no internal comments, so notes are refused. {remedy}"
            )


def _took_us_for_a_visitor(headers: Mapping[str, str]) -> bool:
    reason = headers.get("x-seraph-loginreason", "")
    failed = "AUTHENTICATED_FAILED" in reason or "AUTHENTICATION_DENIED" in reason
    return failed or headers.get("x-ausername") == "anonymous"


def _as_change(issue: Mapping[str, Any]) -> Change:
    time = moment(issue["fields"]["updated"])
    return Change(_milliseconds(time), time, f"{issue['key']} {issue['fields']['updated']}", issue["key"])


def _milliseconds(time: datetime) -> str:
    # Data Center's index keeps whole seconds.
    return str(int(time.timestamp()) * 1000)


def _path(key: str) -> str:
    return f"{_API}/issue/{segment(key)}"


def _label(tag: str) -> str:
    return "_".join(tag.split())
