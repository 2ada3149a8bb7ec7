"""Try it: the facts and the plan for a text that is no ticket. Nothing is executed or kept."""

import asyncio
import json
import time
from datetime import UTC, datetime
from functools import partial
from typing import Any

from fastapi import Response
from pydantic import TypeAdapter, ValidationError

from audit.decisions import decide_on, recorded_facts
from consumers import trials
from consumers.engine.case import Playbook
from gateway.access.scopes import Scope
from gateway.console.pages import Pages, View
from planner.explaining import explain
from planner.search import DEFAULT_BUDGET
from planner.values import match, same
from tickets.errors import Unreadable
from tickets.events import event_from
from tickets.extraction import Extraction
from tickets.facts import look
from tickets.folding import fold, stamp_of
from tickets.readings import absorb, validate
from tickets.ticket import Ticket
from tickets.work import ReadReply

MAX_CHARACTERS = 20_000
PATIENCE = 60.0
_LOOK_EVERY = 0.05
_READING: TypeAdapter[tuple[str, Extraction]] = TypeAdapter(tuple[str, Extraction])

pages = Pages()


@pages.get("/try", (Scope.READ,))
def try_form(view: View) -> Response:
    return view.page("try.html", trial=None, trouble=None, longest=MAX_CHARACTERS)


@pages.post("/try", (Scope.READ,))
async def try_text(view: View) -> Response:
    run = view.services.quick.run
    playbook, text = await run(partial(_in_force, view), repeatable=True), view["text"].replace("\r\n", "\n")
    extraction, trouble = _carried(view, playbook, text), None
    if not 0 < len(text) <= MAX_CHARACTERS:
        trouble = f"Type what a customer might write, in up to {MAX_CHARACTERS:,} characters."
    elif extraction is None and playbook.reads_text and view["reading"] != "none":
        extraction, trouble = _taken(await _read(view, playbook, text), playbook, text)
    trial = await run(partial(_trial, view, playbook, text[:MAX_CHARACTERS], extraction)) if text else None
    return await run(partial(view.page, "try.html", trial=trial, trouble=trouble, longest=MAX_CHARACTERS))


def _in_force(view: View) -> Playbook:
    with view.reading() as transaction:
        return view.playbook(transaction)


def _carried(view: View, playbook: Playbook, text: str) -> Extraction | None:
    """Flipping a fact asks no model: the form carries what was read."""
    try:
        questions, extraction = _READING.validate_json(view["reading"])
        validate(extraction, text, playbook.questions)
    except (ValidationError, Unreadable):
        return None
    return extraction if questions == playbook.questions.hash else None


async def _read(view: View, playbook: Playbook, text: str) -> ReadReply | None:
    services, tenant, until = view.services, view.caller.tenant, time.monotonic() + PATIENCE

    def ask(teach: bool) -> str:
        return trials.ask(services.desk(), tenant, playbook.questions, text, teach=teach)

    def collect(key: str) -> ReadReply | None:
        with services.database.transaction(tenant) as transaction:
            return trials.collect(transaction, key)

    key = await services.quick.run(partial(ask, False))
    while time.monotonic() < until and not services.streams.is_stopping:
        await asyncio.sleep(_LOOK_EVERY)
        if (reply := await services.quick.run(partial(collect, key))) is None:
            continue
        if reply.status != "unknown_questions":
            return reply
        key = await services.quick.run(partial(ask, True))
    return None


def _taken(reply: ReadReply | None, playbook: Playbook, text: str) -> tuple[Extraction | None, str | None]:
    why = "The NLP service did not answer in time. Are the workers running?"
    if reply and reply.extractions:
        try:
            validate(reply.extractions[0], text, playbook.questions)
            return reply.extractions[0], None
        except Unreadable as error:
            why = f"The text could not be read: {error}."
    elif reply and reply.status == "unreadable":
        why = f"The text could not be read: {reply.reason}."
    elif reply:
        why = "The token budget is spent." if reply.over_budget else "The model is away."
    return None, f"{why} You can still set the facts by hand."


def _trial(view: View, playbook: Playbook, text: str, extraction: Extraction | None) -> dict[str, Any]:
    policy, ticket, now = playbook.policy, Ticket(source="try", subject="try"), datetime.now(UTC)
    envelope = {"specversion": "1.0", "id": "1", "source": "try", "subject": "try", "type": "ticket.created"}
    event = event_from(envelope | {"data": {"body": text}})
    fold(ticket, event, stamp_of(event, now), policy)
    for said in ticket.unread if extraction else ():
        absorb(ticket, said, extraction, playbook.questions)  # type: ignore[arg-type]
    seen = look(ticket, {}, policy, now)
    read = recorded_facts(seen.beliefs)
    facts = read | {
        name: {"value": value, "origin": "person", "was": read[name]["value"]}
        for name, fact in policy.facts.items()
        if (value := match(view[f"fact.{name}"], fact.values)) is not None
        if not same(value, read[name]["value"]) or len(read[name].get("plausible", ())) > 1
    }
    before, decision = (decide_on(playbook.planner, these, (), DEFAULT_BUDGET) for these in (read, facts))
    carried = extraction and json.dumps([playbook.questions.hash, extraction.model_dump(mode="json")])
    return {
        "text": text,
        "policy": policy,
        "facts": {name: fact | {"unsure": len(read[name].get("plausible", ())) > 1} for name, fact in facts.items()},
        "details": seen.scope["details"],
        "reading": carried or "none",
        "model": extraction and extraction.model,
        "decision": decision,
        "before": before.plan.steps if facts != read else None,
        "explanation": explain(playbook.planner, {name: fact["value"] for name, fact in facts.items()}),
    }
