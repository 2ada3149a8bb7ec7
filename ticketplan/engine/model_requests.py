"""A step that needs a model asks the NLP service, ends its turn, and starts again once the answer is in."""

from dataclasses import replace
from typing import cast

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.drafts import Advice, Brief, Draft
from ticketplan.domain.jobs import Job, Queue
from ticketplan.domain.similarity import Embedding
from ticketplan.engine.context import TicketContext
from ticketplan.planner.policy.model import Action


def ask(ctx: TicketContext, action: Action, about: str, question: str | Brief) -> None:
    ticket, known = ctx.ticket, ctx.ticket.advice.get(action.name)
    advice = known if known and known.about == about else Advice(about=about)
    ticket.advice = {name: one for name, one in ticket.advice.items() if one.answered} | {action.name: advice}
    if isinstance(question, Brief):
        question = advice.brief = advice.brief or question
    work = Job(Queue.NLP, {"ask": question if isinstance(question, str) else question.model_dump(mode="json")})
    # An event has had the ticket planned again, with the same outcome. The request that is out still counts, and the
    # sweeper sends it again if nobody is working on it.
    if advice.work and advice.brief:
        work = replace(work, id=advice.work, held_until=ctx.now)
    advice.work = work.id
    ctx.schedule(work)


def take_advice(
    ctx: TicketContext, *, embedding: Embedding | None = None, draft: Draft | None = None, failure: str | None = None
) -> None:
    for action, advice in ctx.ticket.advice.items():
        if not advice.answered:
            advice.answered, advice.embedding, advice.draft, advice.failure = True, embedding, draft, failure
            if advice.brief:
                ctx.record(_entry(action, advice.brief, draft, failure))
            advice.brief = None


def _entry(action: str, brief: Brief, draft: Draft | None, failure: str | None) -> Entry:
    data = payloads.Draft(action=action, articles=[hit.version for hit in brief.articles], verdict="failed")
    attached = {"context": brief.model_dump(mode="json")}
    if draft is None:
        return Entry("draft", data | {"failure": failure}, attached)
    words = {"text", "objections"}
    data |= cast(payloads.Draft, draft.model_dump(mode="json", exclude=words))
    return Entry("draft", data, attached | draft.model_dump(include=words))
