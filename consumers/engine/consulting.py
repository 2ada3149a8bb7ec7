"""A step that needs a model asks the NLP service, ends its turn, and starts again once the answer is in."""

from dataclasses import replace

from actions.edits import Drafting, Reply
from audit.records import Entry
from consumers.engine.case import Case
from planner.policy import Action
from tickets.drafts import Advice, Brief, Draft
from tickets.keys import canonical, digest
from tickets.similarity import Embedding
from tickets.work import Queue, Work


def advice_on(case: Case, action: Action, *question: object) -> Advice | None:
    """The answer to this very question, under this policy and for this text. Otherwise `ask` comes next."""
    ticket = case.ticket
    about = digest(canonical([case.playbook.hash, ticket.text_revision, *question]))[:32]
    known = ticket.advice.get(action.name)
    if known is None or known.about != about:
        known = Advice(about=about)
    elif known.answered:
        return known
    ticket.advice = {name: one for name, one in ticket.advice.items() if one.answered} | {action.name: known}
    return None


def ask(case: Case, action: Action, question: str | Brief) -> None:
    advice = case.ticket.advice[action.name]
    if isinstance(question, Brief):
        question = advice.brief = advice.brief or question
    work = Work(Queue.NLP, {"ask": question if isinstance(question, str) else question.model_dump(mode="json")})
    # An event has had the ticket planned again, with the same outcome. The request that is out still counts, and the
    # sweeper sends it again if nobody is working on it.
    if advice.work and advice.brief:
        work = replace(work, id=advice.work, held_until=case.now)
    advice.work = work.id
    case.schedule(work)


def take_advice(
    case: Case, *, embedding: Embedding | None = None, draft: Draft | None = None, failure: str | None = None
) -> None:
    for action, advice in case.ticket.advice.items():
        if not advice.answered:
            advice.answered, advice.embedding, advice.draft, advice.failure = True, embedding, draft, failure
            if advice.brief:
                case.record(_entry(action, advice.brief, draft, failure))
            advice.brief = None


def drafting_of(case: Case, action: Action) -> Drafting | None:
    return kind.draft if isinstance(kind := case.playbook.kind(action), Reply) else None


def drafted_text(case: Case, action: Action) -> str | None:
    """None for any other step, even one that was a draft under an earlier policy."""
    advice = case.ticket.advice.get(action.name)
    return advice.draft.text if advice and advice.draft and drafting_of(case, action) else None


def _entry(action: str, brief: Brief, draft: Draft | None, failure: str | None) -> Entry:
    data = {"action": action, "articles": [hit.version for hit in brief.articles]}
    attached = {"context": brief.model_dump(mode="json")}
    if draft is None:
        return Entry("draft", data | {"verdict": "failed", "failure": failure}, attached)
    words = {"text", "objections"}
    return Entry(
        "draft", data | draft.model_dump(mode="json", exclude=words), attached | draft.model_dump(include=words)
    )
