"""Carries out `search`, and gets a drafted `reply` its text."""

import json
import re
from typing import Any, Literal, NamedTuple

from ticketplan.actions.edits import Drafting
from ticketplan.actions.search import Search
from ticketplan.domain.agent_state import Result
from ticketplan.domain.drafts import Brief, Draft
from ticketplan.domain.facts import View, fingerprint
from ticketplan.domain.knowledge import MAX_QUERY_CHARACTERS, MOST_HITS, Hit, Query
from ticketplan.engine.context import TicketContext
from ticketplan.engine.model_requests import advice_on, ask, drafting_of
from ticketplan.planner.expressions.evaluator import render
from ticketplan.planner.policy.model import Action

HELD = "Draft reply, not sent, as it did not pass its check:"

_SOLVED = ("solved", "closed")


class Failed(NamedTuple):
    outcome: str
    error: str | None = None


Readiness = Literal["ready", "asked", "outdated"] | Failed


def get_ready(ctx: TicketContext, action: Action, view: View) -> Readiness:
    """See to it that the step has what it needs from a model. Raises TemplateError."""
    if action.kind not in ("search", "reply"):
        return "ready"
    if isinstance(kind := ctx.playbook.kind(action), Search):
        query = _query(ctx, kind, view)
        if query and kind.by != "text" and advice_on(ctx, action, query) is None:
            ask(ctx, action, query)
            return "asked"
    elif drafting := drafting_of(ctx, action):
        return _get_draft(ctx, action, drafting, view)
    return "ready"


def search(ctx: TicketContext, action: Action, kind: Search, view: View) -> dict[str, Any]:
    """Keeps the result, and gives what the step's audit record holds of it."""
    ticket, text = ctx.ticket, _query(ctx, kind, view)
    advice = ticket.advice.get(action.name)
    for_staff = bool(kind.sources) and _stays_with_staff(ctx, action)
    query = Query(text, advice.embedding if advice else None, kind.by, kind.top, kind.sources, for_staff)
    result = kind.result(ctx.tenant_state.search(query) if text else [])
    expires = ctx.now + action.fresh_for if action.fresh_for else None
    ticket.agenda.results[action.name] = Result(
        fingerprint=fingerprint(ticket, action, view), expires=expires, data=result
    )
    return {"query": text, "result": result}


def unsolved_by_a_quotation(ctx: TicketContext, action: Action, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields that a step may set. After a quotation no step solves the ticket: it waits for the customer."""
    ticket = ctx.ticket
    advice = ticket.advice.get(action.name)
    is_quotation = advice and advice.draft and advice.draft.verdict == "quoted" and drafting_of(ctx, action)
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


def _stays_with_staff(ctx: TicketContext, search: Action) -> bool:
    """Whether notes are all that can quote what this search finds."""
    actions = ctx.playbook.policy.actions
    others = "|".join(re.escape(one.name) for one in actions if one.name != search.name)
    # Any use of `results` that does not plainly name another action may be of this one.
    reads_it = re.compile(rf"\bresults\b(?!\.(?:{others})\b)")
    for action in actions:
        drafting = drafting_of(ctx, action)
        if drafting and (not drafting.using or search.name in drafting.using):
            return False
        if action.kind != "note" and reads_it.search(json.dumps(action.arguments)):
            return False
    return True


def _query(ctx: TicketContext, kind: Search, view: View) -> str:
    message = ctx.ticket.message
    text = render(kind.query, view.scope) if kind.query else message.text if message else ""
    return text.strip()[:MAX_QUERY_CHARACTERS]


def _get_draft(ctx: TicketContext, action: Action, drafting: Drafting, view: View) -> Readiness:
    ticket, results = ctx.ticket, ctx.ticket.agenda.results
    searches = drafting.using or [one.name for one in ctx.playbook.policy.actions if one.kind == "search"]
    hits = [Hit.model_validate(hit) for name in searches if name in results for hit in results[name].data["articles"]]
    best: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        best.setdefault((hit.source, hit.article), hit)
    articles = list(best.values())[:MOST_HITS]
    # An approval can take days, and an article that was corrected meanwhile must not go out as it was.
    if articles and not ctx.tenant_state.are_current(articles):
        for name in searches:
            results.pop(name, None)
        return "outdated"
    context, intro = (render(template, view.scope).strip() for template in (drafting.context, drafting.intro))
    if not (articles or context):
        return Failed("unanswerable", "no search has found an article")
    advice = advice_on(ctx, action, context, intro, [[hit.version, hit.text] for hit in articles])
    if advice is None:
        brief = Brief(
            title=view.scope["ticket"].get("title") or "",
            conversation=ctx.tenant_state.conversation(ticket.key),
            articles=articles,
            details=list(view.scope["details"].values()),
            context=context,
            instructions=drafting.instructions,
            intro=intro,
        )
        ask(ctx, action, brief)
        return "asked"
    if (draft := advice.draft) is None:
        return Failed("failed", advice.failure)
    # One action in shadow among live ones must hand nothing off.
    if draft.verdict == "unsupported" and (ctx.in_shadow or ctx.mode_of(action) != "shadow"):
        ticket.held_draft = _note(draft)
    return "ready" if draft.verdict in ("quoted", "supported") else Failed(draft.verdict)


def _note(draft: Draft) -> str:
    return "\n".join([HELD, *(f"- {objection}" for objection in draft.objections), "", draft.text])
