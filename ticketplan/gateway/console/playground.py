"""Try it: the facts and the plan for a text that is no ticket. Nothing is executed or kept."""

import json
from functools import partial
from typing import Any

from fastapi import Response
from pydantic import TypeAdapter, ValidationError

from ticketplan.audit.explain.wording import Wording
from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.extraction import Extraction
from ticketplan.domain.readings import validate
from ticketplan.engine.context import Playbook
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console.pages import Pages, PageView
from ticketplan.gateway.playground import MAX_CHARACTERS, plan_for, reading_of
from ticketplan.planner.policy.values import match

_READING: TypeAdapter[tuple[str, Extraction]] = TypeAdapter(tuple[str, Extraction])

pages = Pages()


@pages.get("/try", (Scope.READ,))
def try_form(view: PageView) -> Response:
    return view.page("try.html", trial=None, trouble=None, longest=MAX_CHARACTERS)


@pages.post("/try", (Scope.READ,))
async def try_text(view: PageView) -> Response:
    run = view.services.quick.run
    playbook, text = await view.visit.query(view.visit.playbook), view["text"].replace("\r\n", "\n")
    extraction, trouble = _carried(view, playbook, text), None
    if not 0 < len(text) <= MAX_CHARACTERS:
        trouble = f"Type what a customer might write, in up to {MAX_CHARACTERS:,} characters."
    elif extraction is None and playbook.reads_text and view["reading"] != "none":
        extraction, trouble = await reading_of(view.visit, playbook, text)
    trial = await run(partial(_trial, view, playbook, text[:MAX_CHARACTERS], extraction)) if text else None
    return await run(partial(view.page, "try.html", trial=trial, trouble=trouble, longest=MAX_CHARACTERS))


def _carried(view: PageView, playbook: Playbook, text: str) -> Extraction | None:
    """Flipping a fact asks no model: the form carries what was read."""
    try:
        questions, extraction = _READING.validate_json(view["reading"])
        validate(extraction, text, playbook.questions)
    except (ValidationError, UnreadableError):
        return None
    return extraction if questions == playbook.questions.hash else None


def _trial(view: PageView, playbook: Playbook, text: str, extraction: Extraction | None) -> dict[str, Any]:
    by_hand = {
        name: value
        for name, fact in playbook.policy.facts.items()
        if (value := match(view[f"fact.{name}"], fact.values)) is not None
    }
    read, facts, details, decision, why, steps_as_read, unclear = plan_for(playbook, text, extraction, by_hand)
    wording = Wording(playbook.policy)
    shown = {name: fact for name, fact in facts.items() if read[name]["origin"] == "request"} | wording.own(facts)
    carried = extraction and json.dumps([playbook.questions.hash, extraction.model_dump(mode="json")])
    return {
        "text": text,
        "policy": playbook.policy,
        "facts": {name: fact | {"unsure": len(read[name].get("plausible", ())) > 1} for name, fact in shown.items()},
        "details": details,
        "reading": carried or "none",
        "model": extraction and extraction.model,
        "decision": decision,
        "before": steps_as_read if facts != read else None,
        "unclear": unclear,
        "why": why,
        "wording": wording,
    }
