"""Carries out `search`, and gets a drafted `reply` its text."""

import json
import re
from typing import Any, Literal, NamedTuple

from actions.edits import Drafting
from actions.search import Search
from consumers.engine.case import Case
from consumers.engine.consulting import advice_on, ask, drafting_of
from planner.expressions import render
from planner.policy import Action
from tickets.agenda import Result
from tickets.drafts import Brief, Draft
from tickets.facts import View, fingerprint
from tickets.knowledge import MAX_QUERY_CHARACTERS, MOST_HITS, Hit, Query

HELD = "Draft reply, not sent, as it did not pass its check:"

_SOLVED = ("solved", "closed")


class Failed(NamedTuple):
    outcome: str
    error: str | None = None


Readiness = Literal["ready", "asked", "outdated"] | Failed


def get_ready(case: Case, action: Action, view: View) -> Readiness:
    """See to it that the step has what it needs from a model. Raises TemplateError."""
    if action.kind not in ("search", "reply"):
        return "ready"
    if isinstance(kind := case.playbook.kind(action), Search):
        query = _query(case, kind, view)
        if query and kind.by != "text" and advice_on(case, action, query) is None:
            ask(case, action, query)
            return "asked"
    elif drafting := drafting_of(case, action):
        return _get_draft(case, action, drafting, view)
    return "ready"


def search(case: Case, action: Action, kind: Search, view: View) -> dict[str, Any]:
    """Keeps the result, and gives what the step's audit record holds of it."""
    ticket, text = case.ticket, _query(case, kind, view)
    advice = ticket.advice.get(action.name)
    for_staff = bool(kind.sources) and _stays_with_staff(case, action)
    query = Query(text, advice.embedding if advice else None, kind.by, kind.top, kind.sources, for_staff)
    result = kind.result(case.commons.search(query) if text else [])
    expires = case.now + action.fresh_for if action.fresh_for else None
    ticket.agenda.results[action.name] = Result(
        fingerprint=fingerprint(ticket, action, view), expires=expires, data=result
    )
    return {"query": text, "result": result}


def unsolved_by_a_quotation(case: Case, action: Action, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields that a step may set. After a quotation no step solves the ticket: it waits for the customer."""
    ticket = case.ticket
    advice = ticket.advice.get(action.name)
    is_quotation = advice and advice.draft and advice.draft.verdict == "quoted" and drafting_of(case, action)
    if ticket.release:  # A person has read it.
        ticket.agenda.quoted = None
    if ticket.release or action.approval:
        return fields
    if is_quotation:
        ticket.agenda.quoted = ticket.heard
        return fields | {"status": "pending"} if fields.get("status") in (None, *_SOLVED) else fields
    if ticket.agenda.quoted == ticket.heard and fields.get("status") in _SOLVED:
        return fields | {"status": "pending"}
    return fields


def _stays_with_staff(case: Case, search: Action) -> bool:
    """Whether notes are all that can quote what this search finds."""
    actions = case.playbook.policy.actions
    others = "|".join(re.escape(one.name) for one in actions if one.name != search.name)
    # Any use of `results` that does not plainly name another action may be of this one.
    reads_it = re.compile(rf"\bresults\b(?!\.(?:{others})\b)")
    for action in actions:
        drafting = drafting_of(case, action)
        if drafting and (not drafting.using or search.name in drafting.using):
            return False
        if action.kind != "note" and reads_it.search(json.dumps(action.arguments)):
            return False
    return True


def _query(case: Case, kind: Search, view: View) -> str:
    message = case.ticket.message
    text = render(kind.query, view.scope) if kind.query else message.text if message else ""
    return text.strip()[:MAX_QUERY_CHARACTERS]


def _get_draft(case: Case, action: Action, drafting: Drafting, view: View) -> Readiness:
    ticket, results = case.ticket, case.ticket.agenda.results
    searches = drafting.using or [one.name for one in case.playbook.policy.actions if one.kind == "search"]
    hits = [Hit.model_validate(hit) for name in searches if name in results for hit in results[name].data["articles"]]
    best: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        best.setdefault((hit.source, hit.article), hit)
    articles = list(best.values())[:MOST_HITS]
    # An approval can take days, and an article that was corrected meanwhile must not go out as it was.
    if articles and not case.commons.are_current(articles):
        for name in searches:
            results.pop(name, None)
        return "outdated"
    context, intro = (render(template, view.scope).strip() for template in (drafting.context, drafting.intro))
    if not (articles or context):
        return Failed("unanswerable", "no search has found an article")
    advice = advice_on(case, action, context, intro, [[hit.version, hit.text] for hit in articles])
    if advice is None:
        brief = Brief(
            title=view.scope["ticket"].get("title") or "",
            conversation=case.commons.conversation(ticket.key),
            articles=articles,
            details=list(view.scope["details"].values()),
            context=context,
            instructions=drafting.instructions,
            intro=intro,
        )
        ask(case, action, brief)
        return "asked"
    if (draft := advice.draft) is None:
        return Failed("failed", advice.failure)
    # One action in shadow among live ones must hand nothing off.
    if draft.verdict == "unsupported" and (case.in_shadow or case.mode_of(action) != "shadow"):
        ticket.held_draft = _note(draft)
    return "ready" if draft.verdict in ("quoted", "supported") else Failed(draft.verdict)


def _note(draft: Draft) -> str:
    return "\n".join([HELD, *(f"- {objection}" for objection in draft.objections), "", draft.text])
