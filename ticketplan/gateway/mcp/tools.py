"""What an MCP client may call. A tool's docstring is what the client's model reads."""

import uuid
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import Field

from ticketplan.audit.records.decisions import recorded_result
from ticketplan.domain.events import Attachment, Priority, Status
from ticketplan.domain.keys import key_of
from ticketplan.domain.knowledge import DEFAULT_MIN_SCORE, MAX_QUERY_CHARACTERS, MOST_HITS, Method, Query
from ticketplan.domain.ticket import TicketState
from ticketplan.gateway import playground
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.guard import Visit
from ticketplan.gateway.pagination import Paging
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.routes import approvals, explanations, tickets
from ticketplan.gateway.submissions import MAX_TEXT, arrival, submit
from ticketplan.gateway.ticket_names import TicketName
from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.values import Value, spell
from ticketplan.store import articles, read_model
from ticketplan.store.search import search

SOURCE = "mcp"

T = TypeVar("T")
Answer = dict[str, Any]
Run = Callable[..., Awaitable[Answer]]

Name = Annotated[str | None, Field(min_length=1, max_length=500)]
TicketId = Annotated[
    str, Field(min_length=1, max_length=500, coerce_numbers_to_str=True, description="Its id in its source.")
]
Source = Annotated[Name, Field(description="Needed if several sources have that id.")]
Limit = Annotated[int, Field(ge=1, le=100)]
Cursor = Annotated[str | None, Field(max_length=200, description="The `next` of the previous page.")]


class Tool(NamedTuple):
    run: Run
    any_of: tuple[Scope, ...]
    writes: bool


TOOLS: dict[str, Tool] = {}


def _tool(*any_of: Scope, writes: bool = False) -> Callable[[Run], Run]:
    def listed(run: Run) -> Run:
        TOOLS[run.__name__] = Tool(run, any_of, writes)
        return run

    return listed


async def _query(visit: Visit, work: Callable[[], T]) -> T:
    return await visit.services.quick.run(work, repeatable=True)


@_tool(Scope.READ)
async def search_tickets(
    visit: Visit,
    query: Annotated[str, Field(max_length=500, description="Words that must all occur. Empty finds all.")] = "",
    outcome: TicketState | None = None,
    status: Status | None = None,
    priority: Priority | None = None,
    team: Name = None,
    assignee: Name = None,
    tag: Name = None,
    source: Name = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> Answer:
    """Find tickets, newest first, by words of their id, customer, title and the start of their first and newest
    message. While `indexed` is false some tickets are still missing; ask again."""
    paging, is_current = Paging(limit, cursor), await visit.services.cards.refresh(visit.caller.tenant)
    filters = {"standing": outcome, "status": status, "priority": priority, "team": team, "assignee": assignee}
    filters |= {"tag": tag, "source": source}

    rows = await visit.query(
        lambda transaction: read_model.search(transaction, query, filters, paging.after_time(), limit + 1)
    )

    def shown(row: read_model.Card) -> list[Answer]:
        rest = {name: value for name, value in row._asdict().items() if name not in ("key", "subject", "standing")}
        return [{"ticket": row.subject, "outcome": row.standing} | rest]

    return paging.page(rows, lambda row: row[:2], shown) | {"indexed": is_current}


@_tool(Scope.READ)
async def get_ticket(
    visit: Visit, ticket: TicketId, source: Source = None, limit: Limit = 20, cursor: Cursor = None
) -> Answer:
    """A ticket's fields, facts, plan, requests and open question (`asks`), and a page of its conversation with the
    internal notes, oldest first. `resolved` says that it was settled with no person."""
    name, paging = TicketName(ticket, source), Paging(limit, cursor)
    detail = await _query(visit, partial(tickets.get_ticket, visit, name))
    said = await _query(visit, partial(tickets.get_conversation, visit, name, paging))
    return detail | {"conversation": said["items"], "next": said["next"]}


@_tool(Scope.READ)
async def search_knowledge(
    visit: Visit,
    query: Annotated[str, Field(pattern=r"\S", max_length=MAX_QUERY_CHARACTERS, description="A question.")],
    by: Annotated[Method, Field(description="By meaning (vector), by words (text), or both (fused).")] = "fused",
    top: Annotated[int, Field(ge=1, le=MOST_HITS)] = 5,
    sources: Annotated[list[str] | None, Field(max_length=100, description="By default, all.")] = None,
) -> Answer:
    """Find the help articles that best answer a question. The answer's `by` says how they were searched: by text
    alone if no embedding was to be had. From `min_score` on, the agent would count an article as found."""

    def hits(asked: Query) -> list[Answer]:
        with visit.services.database.transaction(visit.caller.tenant, by_key=True) as transaction:
            return [hit.model_dump() for hit in search(transaction, asked)]

    known = {row.source: row.models for row in await visit.query(articles.sources)}
    for name in set(sources or ()) - known.keys():
        raise Problem(422, unknown("source", name, known))
    models = {model for name in sources or known for model in known[name] if model}
    meaning = await playground.meaning_of(visit, query) if models and by != "text" else None
    asked = Query(query, meaning, by if meaning and meaning.model in models else "text", top, sources or ())
    return {"articles": await _query(visit, partial(hits, asked)), "by": asked.by, "min_score": DEFAULT_MIN_SCORE}


@_tool(Scope.READ)
async def explain_decision(
    visit: Visit,
    ticket: TicketId,
    source: Source = None,
    decision: Annotated[int | None, Field(ge=1, description="The ticket's Nth. By default, the main one.")] = None,
    why_not: Annotated[Name, Field(description="An action. Says instead what kept it out of the plan.")] = None,
) -> Answer:
    """Why a ticket was handled as it was: the goals, the facts with their origins, and why this plan won."""
    name = TicketName(ticket, source)
    if why_not:
        return await _query(visit, partial(explanations.why_not, visit, name, why_not, decision))
    return await _query(visit, partial(explanations.explain, visit, name, decision))


@_tool(Scope.READ)
async def try_plan(
    visit: Visit,
    text: Annotated[str, Field(max_length=playground.MAX_CHARACTERS, description="What a customer might write.")] = "",
    facts: Annotated[dict[str, Value] | None, Field(description="These take the place of what is read.")] = None,
) -> Answer:
    """What the policy in force would plan for a text, for given facts, or for both. Nothing is executed or kept.
    The answer lists every fact with the values that it can take. The fact NAME.open opens a request."""

    playbook, extraction = await visit.query(visit.playbook), None
    policy = playbook.policy
    by_hand = {name: _value(policy, name, value) for name, value in (facts or {}).items()}
    if text.strip() and playbook.reads_text:
        extraction, trouble = await playground.reading_of(visit, playbook, text)
        if trouble:
            raise Problem(503, trouble)
    trial = await visit.services.slow.run(partial(playground.plan_for, playbook, text, extraction, by_hand))
    return recorded_result(trial.decision) | {
        "cost": trial.decision.plan.cost,
        "why": trial.why,
        "facts": {name: fact | {"values": policy.facts[name].values} for name, fact in trial.facts.items()},
        "details": trial.details,
    }


def _value(policy: Policy, name: str, value: Value) -> Value:
    if name not in policy.facts:
        raise Problem(422, unknown("fact", name, policy.facts))
    try:
        return policy.facts[name].parse(spell(value))
    except ValueError as error:
        raise Problem(422, f"{name}: {error}") from None


@_tool(Scope.EVENTS, writes=True)
async def submit_ticket(
    visit: Visit,
    body: Annotated[str, Field(pattern=r"\S", max_length=MAX_TEXT, description="The customer's words, as plain text.")],
    title: Name = None,
    ticket: Annotated[Name, Field(description="An id of your choice. With one, a repeat makes no second.")] = None,
    priority: Priority | None = None,
    customer_id: Name = None,
    customer_email: Name = None,
    fields: Annotated[dict[str, Any] | None, Field(description="Custom fields, for the policy to read.")] = None,
    attachments: Annotated[
        list[Attachment] | None, Field(max_length=1000, description="The customer's files, without their contents.")
    ] = None,
    language: Annotated[Name, Field(description="The customer's, such as de. It outranks detection.")] = None,
) -> Answer:
    """Open a real ticket, which the agent then works under its policy. The customer counts as not verified.
    `get_ticket` shows what became of it."""
    ticket = ticket or str(uuid.uuid4())
    author = {"role": "customer", "id": customer_id, "email": customer_email}
    data: dict[str, Any] = {"title": title, "body": body, "priority": priority, "author": author, "fields": fields}
    data |= {"attachments": [one.model_dump() for one in attachments]} if attachments else {}
    data |= {"language": language} if language else {}
    is_new = await submit(visit, [arrival(SOURCE, ticket, key_of(SOURCE, ticket), "created", data)])
    return {"ticket": ticket, "source": SOURCE, "outcome": "accepted" if is_new else "duplicate"}


@_tool(Scope.READ, Scope.APPROVE)
async def list_approvals(
    visit: Visit,
    mine: Annotated[bool, Field(description="Only those that the credential's user may answer.")] = False,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> Answer:
    """The calls that wait for a person's approval, each exactly as it would be made. They cannot be answered here."""
    return await _query(visit, partial(approvals.list_approvals, visit, Paging(limit, cursor), mine))
