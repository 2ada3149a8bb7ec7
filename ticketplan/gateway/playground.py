"""Texts that belong to no ticket. The NLP service reads or embeds them, since the gateway loads no model."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records.decisions import recorded_facts
from ticketplan.domain.conversation import RequestState
from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.events import event_from
from ticketplan.domain.extraction import Extraction
from ticketplan.domain.facts import view_of
from ticketplan.domain.fold import fold
from ticketplan.domain.jobs import ReadReply
from ticketplan.domain.readings import absorb, validate
from ticketplan.domain.similarity import Embedding
from ticketplan.domain.stamps import place
from ticketplan.domain.ticket import Ticket
from ticketplan.engine.context import Playbook
from ticketplan.gateway.guard import Visit
from ticketplan.planner.explain.explanation import explain
from ticketplan.planner.policy.values import Value, same
from ticketplan.planner.search.decisions import Decision, decide_on
from ticketplan.planner.search.planner import DEFAULT_BUDGET
from ticketplan.service import playground
from ticketplan.store import trials

MAX_CHARACTERS = 20_000
PATIENCE = 60.0
PATIENCE_FOR_A_MEANING = 10.0
_LOOK_EVERY = 0.05


class Trial(NamedTuple):
    read: dict[str, dict[str, Any]]
    """The facts as the text and the defaults give them."""
    facts: dict[str, dict[str, Any]]
    """The same, with those that were set by hand."""
    details: dict[str, Any]
    decision: Decision
    why: list[str]
    steps_as_read: Sequence[str]
    unclear: list[tuple[str, ...]]
    """For each clause that may ask for a request, but not surely, its readings."""


async def reading_of(visit: Visit, playbook: Playbook, text: str) -> tuple[Extraction | None, str | None]:
    """What was read, or else why nothing was."""
    until = time.monotonic() + PATIENCE

    def ask(teach: bool) -> str:
        return playground.ask(visit.services.uow_factory(), visit.caller.tenant, playbook.questions, text, teach=teach)

    reply = await _answer(visit, partial(ask, False), until)
    while reply and reply.status == "unknown_questions":
        reply = await _answer(visit, partial(ask, True), until)
    why = "The NLP service did not answer in time. Are the workers running?"
    if reply and reply.extractions:
        try:
            validate(reply.extractions[0], text, playbook.questions)
            return reply.extractions[0], None
        except UnreadableError as error:
            why = f"The text could not be read: {error}."
    elif reply and reply.status == "unreadable":
        why = f"The text could not be read: {reply.reason}."
    elif reply:
        why = "The token budget is spent." if reply.over_budget else "The model is away."
    return None, f"{why} You can still set the facts by hand."


async def meaning_of(visit: Visit, query: str) -> Embedding | None:
    """None if the NLP service has no embedding model, or does not answer in time."""

    def ask() -> str:
        return playground.ask_meaning(visit.services.uow_factory(), visit.caller.tenant, query)

    reply = await _answer(visit, ask, time.monotonic() + PATIENCE_FOR_A_MEANING)
    return reply.embedding if reply else None


def plan_for(playbook: Playbook, text: str, extraction: Extraction | None, by_hand: Mapping[str, Value]) -> Trial:
    policy, ticket, now = playbook.policy, Ticket(source="try", subject="try"), datetime.now(UTC)
    envelope = {"specversion": "1.0", "id": "1", "source": "try", "subject": "try", "type": "ticket.created"}
    # Nearly every request would turn an unverified customer away at once.
    event = event_from(envelope | {"data": {"body": text, "author": {"verified": bool(policy.requests)}}})
    fold(ticket, event, place(ticket, event, now).stamp, policy)
    for said in ticket.unread if extraction else ():
        absorb(ticket, said, extraction, playbook.questions)  # type: ignore[arg-type]
    clauses = extraction.utterance.clauses if extraction and extraction.utterance else ()
    asked = {clause.plausible[0] for clause in clauses if len(clause.plausible) == 1}
    opened = [name for name in policy.requests if name in asked or by_hand.get(f"{name}.open") is True]
    ticket.agenda.conversation.requests = [RequestState(name=name) for name in opened]
    playbook = playbook.with_requests(opened)
    seen = view_of(ticket, {}, playbook.policy, now)
    planned = recorded_facts(seen.beliefs)
    read: dict[str, dict[str, Any]] = {
        f"{name}.open": {"value": name in asked, "origin": "request"} for name in policy.requests
    }
    read |= {name: fact for name, fact in planned.items() if name not in read}
    facts = read | {
        name: {"value": value, "origin": "person", "was": read[name]["value"]}
        for name, value in by_hand.items()
        if name in read
        if not same(value, read[name]["value"]) or len(read[name].get("plausible", ())) > 1
    }
    decision, unchanged = (
        decide_on(playbook.planner, {name: some[name] for name in planned}, (), DEFAULT_BUDGET)
        for some in (facts, read)
    )
    values, wording = {name: facts[name]["value"] for name in planned}, Wording(policy)
    why = list(wording.standings(opened, values, {}))
    why += [line for name in opened if values[f"{name}.open"] for line in wording.requirements(name, values)]
    # The policy's own goals, without the many small steps that a request compiles to.
    own = playbook.with_requests(())
    if own.policy.goals or not why:
        why += explain(own.planner, {name: values[name] for name in own.policy.facts}).sentences()
    details = {name: value for name, value in seen.scope["details"].items() if name in policy.details}
    unclear = [one.plausible for one in clauses if len(one.plausible) > 1 and policy.requests.keys() & one.plausible]
    return Trial(read, facts, details, decision, why, unchanged.plan.steps, unclear)


async def _answer(visit: Visit, ask: Callable[[], str], until: float) -> ReadReply | None:
    services = visit.services

    def collect() -> ReadReply | None:
        with visit.writing() as transaction:
            return trials.collect(transaction, key)

    key = await services.quick.run(ask)
    while time.monotonic() < until and not services.streams.is_stopping:
        await asyncio.sleep(_LOOK_EVERY)
        if reply := await services.quick.run(collect):
            return reply
    return None
