"""Makes a case of a real ticket. It has no ground truth, and so waits for a person."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from mimetypes import guess_extension
from typing import Any

from ticketplan.audit.explain.phrases import attached_to
from ticketplan.audit.records.payloads import Record
from ticketplan.domain.errors import UsageError
from ticketplan.domain.events import Created, Event, Message
from ticketplan.domain.extraction import Questions
from ticketplan.domain.rulebook import Rulebook
from ticketplan.domain.ticket import Ticket
from ticketplan.evaluation.anonymiser import Anonymiser
from ticketplan.evaluation.cases import MAX_MESSAGES
from ticketplan.nlp.details import find_mentions
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.requests.step_names import is_built_in, written_name

_NAMED = re.compile(r"(?:requester|fields)(?:\.get\(|\.|\[)[\\\"']*(\w+)")
_LOOKED_UP = re.compile(r"(?:[.\[(]|attribute=)[\\\"']*(?!attribute=)(\w+)")
_NAMES_OF_AN_OPTION = {"id", "label", "name", "title"}
_SPEAKERS = {"customer": "customer", "agent": "staff"}


@dataclass
class Story:
    """What was said and done on one ticket."""

    name: str
    opening: dict[str, Any] = field(default_factory=dict)
    """The data of its `ticket.created`."""
    messages: list[tuple[str, str]] = field(default_factory=list)
    authors: list[dict[str, Any]] = field(default_factory=list)
    record: dict[str, Any] = field(default_factory=dict)
    files: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """By the text of their message."""
    calls: dict[str, list[Any]] = field(default_factory=dict)
    """What each action's calls answered, in order."""
    requests: dict[str, str] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    actions: list[str] | None = None
    """Those after the customer's last message. None if the agent has not worked on it."""
    approved: list[str] = field(default_factory=list)
    articles: list[str] = field(default_factory=list)
    start: str | None = None

    def hear(self, data: dict[str, Any], *, opens: bool) -> None:
        author = data.get("author") or {}
        speaker = "customer" if opens else _SPEAKERS.get(author.get("role", "customer"))
        self.opening = data if opens else self.opening
        text = data.get("body") or (data.get("title") if opens else None)
        if text and speaker and data.get("public", True) and not data.get("automatic"):
            self.messages.insert(0 if opens else len(self.messages), (speaker, text))
            self.files |= {text: data["attachments"]} if data.get("attachments") else {}
            self.authors.append(author | {"speaker": speaker})
            if speaker == "customer" and self.actions:
                self.actions = []


def story_of_ticket(ticket: Ticket, records: Iterable[Record], requester: dict[str, Any], rulebook: Rulebook) -> Story:
    story, policy = Story(ticket.subject, record=requester, actions=[]), rulebook.policy
    for record in records:
        attached = dict(attached_to(record))
        if record["kind"] == "event" and "known" not in (event := record["data"]):
            story.start = story.start or event["at"]
            if event["type"] in ("ticket.created", "ticket.message"):
                story.hear(attached | {"automatic": event["automatic"]}, opens=event["type"] == "ticket.created")
        elif record["kind"] == "approval" and record["data"]["status"] == "granted":
            story.approved.append(written_name(record["data"]["action"], policy))
        elif record["kind"] == "action" and (data := record["data"])["outcome"] in ("done", "simulated"):
            name = written_name(data["action"], policy)
            if name == HAND_OFF or not is_built_in(name, policy):
                story.actions = [*(story.actions or ()), name]
            if data["do"] == "reply" and attached.get("text") and data.get("mode") is None:
                story.messages += [("agent", attached["text"])] * (not data.get("gathered"))
            elif data["do"] == "search":
                story.articles = [hit["article"] for hit in attached.get("result", {}).get("articles", ())][:1]
            elif attached.get("result") is not None and data["action"] != HAND_OFF:
                story.calls.setdefault(name, []).append(attached["result"])
    known = {action.name for action in rulebook.policy.actions} | {HAND_OFF}
    story.actions, story.approved = (
        [one for one in some or () if one in known] for some in (story.actions, story.approved)
    )
    story.calls = {name: answer for name, answer in story.calls.items() if name in known}
    story.facts = {name: value for name in rulebook.questions.facts if (value := ticket.facts.get(name)) is not None}
    story.requests = {
        one.label: one.status for one in ticket.agenda.conversation.requests if one.name in policy.requests
    }
    return story


def stories_of_events(events: Iterable[Event]) -> list[Story]:
    stories: dict[tuple[str, str], Story] = {}
    for event in events:
        if isinstance(data := event.data, Created | Message):
            story = stories.setdefault((event.source, event.subject), Story(event.subject))
            story.hear(data.model_dump(mode="json", exclude_unset=True), opens=isinstance(data, Created))
            story.record |= (data.requester or {}) if isinstance(data, Created) else {}
    return [story for story in stories.values() if any(speaker == "customer" for speaker, _ in story.messages)]


def case_of(story: Story, rulebook: Rulebook) -> dict[str, Any]:
    """As it stands in a file, but for its id. Of the records it keeps only what the policy names."""
    messages = _up_to_the_last_question(story)
    title = story.opening.get("title") if story.opening.get("body") else None
    texts = [title or "", *(text for _, text in messages)]
    # Amounts and dates stay, since the case turns on them.
    patterns = Questions(details={name: one for name, one in rulebook.questions.details.items() if one.pattern})
    mentions = (found for text in texts for found in find_mentions(patterns, text, datetime.now(UTC)).values())
    details = [str(one.values[0]) for found in mentions for one in found]
    hidden = Anonymiser(details, [texts, story.authors, story.record, story.calls, story.opening.get("fields")])
    written = rulebook.policy.model_dump_json(exclude={"facts": {"__all__": {"examples"}}})
    named, looked_up = set(_NAMED.findall(written)), set(_LOOKED_UP.findall(written))
    looked_up |= _NAMES_OF_AN_OPTION if rulebook.policy.requests else set()
    calls = {name: _canned(_only(results, looked_up)) for name, results in story.calls.items()}
    author: dict[str, Any] = next((one for one in reversed(story.authors) if one["speaker"] == "customer"), {})
    record = {key: value for key, value in story.record.items() if key in named and key != "id"}
    if address := story.record.get("email") or author.get("email"):
        record["email"] = address
    sender = {"verified": True} if author.get("verified") else {}
    if (author.get("email") or address or "").lower() != (address or "").lower():
        sender["email"] = author["email"]
    ticket = {key: story.opening.get(key) for key in ("priority", "team", "tags")}
    ticket["fields"] = {key: value for key, value in (story.opening.get("fields") or {}).items() if key in named}
    said = [{speaker: hidden.text(text)} | _unnamed(story.files.get(text)) for speaker, text in messages]
    expect = {"facts": story.facts, "actions": story.actions} | ({"requests": story.requests} if story.requests else {})
    case = {
        "title": title and hidden.text(title),
        **(
            {"text": said[0]["customer"], "attachments": said[0].get("attachments")}
            if len(said) == 1
            else {"transcript": said}
        ),
        # "Friday" and "within 30 days" count from it.
        "start": story.start if rulebook.policy.requests or patterns.details != rulebook.questions.details else None,
        "record": hidden.data(record),
        "author": hidden.data(sender),
        "ticket": hidden.data({key: value for key, value in ticket.items() if value}),
        "calls": hidden.data(calls),
        "approve": list(dict.fromkeys(story.approved)),
        "articles": story.articles,
        "expect": story.actions is not None and {key: one for key, one in expect.items() if one != {}},
    }
    return {key: value for key, value in case.items() if value} | {"ground_truth": ""}


def _canned(results: list[Any]) -> Any:
    """A read gives something else once the conversation has written to its system."""
    answers = [{"result": result} for result in results]
    return answers[0] if all(one == answers[0] for one in answers) else answers


def _unnamed(files: list[dict[str, Any]] | None) -> dict[str, Any]:
    """A file's name may hold its sender's."""
    kept = [
        {
            "name": f"file{at}{guess_extension(one.get('type', '')) or ''}",
            "type": one.get("type", ""),
            "size": one.get("size"),
        }
        for at, one in enumerate(files or (), 1)
    ]
    return {"attachments": kept} if kept else {}


def _only(data: Any, keys: set[str]) -> Any:
    if isinstance(data, dict):
        return {key: _only(value, keys) for key, value in data.items() if key in keys}
    return [_only(value, keys) for value in data] if isinstance(data, list) else data


def _up_to_the_last_question(story: Story) -> Sequence[tuple[str, str]]:
    theirs = [at for at, (speaker, _) in enumerate(story.messages) if speaker == "customer"]
    if not theirs:
        raise UsageError(f"{story.name} holds no text of a customer's, or it was erased, so there is no case to make.")
    first = next(at for at in theirs if theirs[-1] - at < MAX_MESSAGES)
    return story.messages[first : theirs[-1] + 1]
