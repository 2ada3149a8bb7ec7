"""GitHub issues. Every comment is visible, so there are no private notes."""

import re
import time
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, partial
from heapq import merge
from typing import Any, ClassVar, Self

from pydantic import model_validator

from ticketplan.connectors import marker
from ticketplan.connectors.api import ApiHelpdesk, refused, segment
from ticketplan.connectors.base import ChangePage, FieldChanges, Finding, Heard, Post, Snapshot, Webhook
from ticketplan.connectors.event_builders import Gathered, as_utc, expecting, fingerprint, json_body, moment
from ticketplan.connectors.feed import Change, all_pages, by_time, read_feed
from ticketplan.connectors.github_events import TEAM_LABEL, GitHubEvents, ticket_id
from ticketplan.connectors.markdown import as_markdown
from ticketplan.connectors.names import NAMED, Names, same
from ticketplan.connectors.signatures import check_hmac
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.client import CallError, HttpResponse
from ticketplan.http.headers import retry_after

_PAGE = 100
_REPOSITORY = r"[\w-]+/(?!\.\.?(?:#|$))[\w.-]+"
# A reply that quotes a customer must not call people in, or link other issues.
_REFERENCE = re.compile(r"(?<![\w.])@(?=\w)|#(?=\d)")


class GitHub(ApiHelpdesk):
    private_notes: ClassVar[bool] = False
    default_names: ClassVar[Names] = Names.model_validate(
        {
            "status": {"pending": "status:pending"},
            "priority": {name: f"priority:{name}" for name in ("low", "high", "urgent")},
        }
    )

    url: str | None = "https://api.github.com"
    repositories: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _names_its_repositories(self) -> Self:
        if not all(re.fullmatch(_REPOSITORY, name, re.ASCII) for name in self.repositories):
            raise ValueError("needs each of `repositories` as OWNER/NAME")
        if self.token and not self.repositories:
            raise ValueError("needs `repositories`, as in `repositories: [acme/shop]`")
        return self

    @cached_property
    def _events(self) -> GitHubEvents:
        return GitHubEvents(self.name, self.account, self.naming)

    def credentials(self, token: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {token}", "X-GitHub-Api-Version": "2022-11-28"}

    def request(self, *request: Any, **options: Any) -> HttpResponse:
        """GitHub's rate limits may come as 403."""
        try:
            return super().request(*request, **options)
        except CallError as failure:
            said, pause = failure.headers, None
            if "retry-after" in said:
                pause = retry_after(said)
            elif said.get("x-ratelimit-remaining") == "0" and said.get("x-ratelimit-reset", "").isdecimal():
                pause = max(1, int(said["x-ratelimit-reset"]) - time.time())
            elif "rate limit" in failure.outcome.reason:
                pause = 60
            if failure.status in (403, 429) and pause is not None:
                failure.outcome = Outcome.retry(f"HTTP {failure.status}, a rate limit", pause)
            raise

    def verify(self, webhook: Webhook) -> None:
        check_hmac(self.secret, webhook, "X-Hub-Signature-256", prefix="sha256=")

    def hear(self, webhook: Webhook) -> Heard:
        body = json_body(webhook)
        with expecting("a GitHub webhook"):
            if "issue" not in body or "pull_request" in body["issue"]:
                return Heard(ignored="the event is not about an issue")
            issue, action, repository = body["issue"], body["action"], body["repository"]["full_name"]
            if not self._is_ours(repository):
                return Heard(ignored="the issue is not in one of the connection's `repositories`")
            ticket, events = ticket_id(repository, issue["number"]), self._events
            if "comment" in body:
                if action != "created":
                    return Heard(ignored="a comment counts as it was first written")
                return Heard([events.message(ticket, body["comment"])])
            if action == "opened":
                return Heard([events.created(ticket, issue)])
            if action == "transferred":
                new = body["changes"]
                into = ticket_id(new["new_repository"]["full_name"], new["new_issue"]["number"])
                return Heard([events.moved(ticket, issue, into)])
            gone = {"status": "closed"} if action == "deleted" else {}
            return Heard([events.state(ticket, issue, body["sender"], **gone)])

    def poll(self, cursor: str | None, since: datetime) -> ChangePage:
        listed: dict[str, Any] = {}

        def page(repository: str, start: str, number: int) -> list[Any]:
            how = {"state": "all", "sort": "updated", "direction": "asc", "page": number, "per_page": _PAGE}
            issues = self.get(f"/repos/{repository}/issues", since=start, **how)
            return [issue | {"ticket": ticket_id(repository, issue["number"])} for issue in issues]

        def listing(start: str | None) -> Iterator[Any]:
            each = (by_time(partial(page, name), start or as_utc(since), _PAGE) for name in self.repositories)
            return iter(merge(*each, key=lambda issue: issue["updated_at"]))

        def describe(issue: Any) -> Change:
            ticket, at = issue["ticket"], issue["updated_at"]
            listed[ticket] = issue
            # Times are whole seconds, within which it may change again.
            mark = fingerprint([ticket, at, issue.get("comments"), self._events.fields(issue)])
            return Change(at, moment(at), mark, None if "pull_request" in issue else ticket)

        def read(ticket: str, gathered: Gathered) -> None:
            issue = listed.get(ticket) or self.get(self._path(ticket))
            events = [self._events.created(ticket, issue), self._events.state(ticket, issue, None)]
            for comment in self._comments(ticket):
                with gathered.reading(comment, "a comment of GitHub's"):
                    events.append(self._events.message(ticket, comment))
            gathered.events += events

        return read_feed(cursor, since, listing, describe, read)

    def _comments(self, ticket: str) -> Iterator[Any]:
        return self._all(f"{self._path(ticket)}/comments")

    def _all(self, path: str) -> Iterator[Any]:
        return all_pages(lambda number: self.get(path, page=number, per_page=_PAGE), _PAGE)

    def fetch(self, ticket: str) -> Snapshot:
        return Snapshot(self._events.fields(self.get(self._path(ticket))))

    def as_read(self, field: str, value: Any) -> Any:
        if field == "status":
            return {"new": "open", "closed": "solved"}.get(value, value)
        return value if field == "priority" else super().as_read(field, value)

    def change(self, changes: FieldChanges, before: Snapshot) -> None:
        """Labels are added and removed one by one, so that none that a person has just set is lost."""
        path, wanted = self._path(changes.ticket), changes.fields
        if custom := [name for name in wanted if name.startswith("fields.")]:
            raise refused(f"an issue has no {custom[0]}; use tags")
        add = [*changes.add_tags, *filter(None, (self._label(name, value) for name, value in wanted.items()))]
        present = [label["name"] for label in self.get(path)["labels"]]
        for label in present:
            replaced = (self._events.field_of(label) or [None])[0] in wanted and not any(same(label, a) for a in add)
            if replaced or any(same(label, tag) for tag in changes.remove_tags):
                self.request("DELETE", f"{path}/labels/{segment(label)}")
        if add:
            self.request("POST", f"{path}/labels", {"labels": add})
        update: dict[str, Any] = {"title": wanted["title"]} if "title" in wanted else {}
        if "assignee" in wanted:
            update["assignees"] = [self.naming.theirs("assignee", wanted["assignee"])] if wanted["assignee"] else []
        if "status" in wanted:
            update["state"] = "closed" if wanted["status"] in ("solved", "closed") else "open"
        if update:
            self.request("PATCH", path, update)
        self.confirm(changes, self.fetch(changes.ticket).fields, "Without push access, GitHub drops it silently.")

    def _label(self, field: str, value: str | None) -> str | None:
        if value is None or field not in NAMED or field == "assignee":
            return None
        mapped = self.naming.table(field).get(value)
        return mapped[0] if mapped else f"{TEAM_LABEL}{value}" if field == "team" else None

    def post(self, post: Post) -> None:
        if not post.public:
            raise refused("GitHub has no private notes, so the note is not posted")
        text = _REFERENCE.sub("\\g<0>\u2060", as_markdown(post.text))
        self.request("POST", f"{self._path(post.ticket)}/comments", {"body": f"{text}\n\n{marker.hidden(post.key)}"})

    def has_post(self, post: Post) -> bool:
        return any(self._events.key_of(comment) == post.key for comment in self._comments(post.ticket))

    def identities(self) -> list[str]:
        return [self.get("/user")["login"]]

    def check_more(self) -> Iterator[Finding]:
        for name in self.repositories:
            may = self.get(f"/repos/{name}").get("permissions", {}).get("push")
            yield Finding(name, bool(may), "" if may else "Give the account write access, or labels are dropped.")
            yield from self.check_names("team", (label["name"] for label in self._all(f"/repos/{name}/labels")))
        yield Finding("private notes", True, "GitHub has none, so notes stay in Ticketplan and drafts are not posted.")

    def _is_ours(self, repository: str) -> bool:
        return not self.repositories or any(same(repository, name) for name in self.repositories)

    def _path(self, ticket: str) -> str:
        named = re.fullmatch(rf"({_REPOSITORY})#([0-9]+)", ticket, re.ASCII)
        if not (named and self._is_ours(named[1])):
            raise refused("the ticket is no issue in one of the connection's `repositories`")
        return f"/repos/{named[1]}/issues/{named[2]}"
