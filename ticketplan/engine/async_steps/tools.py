"""A specialist's look-ups. Like an action's call, each is recorded before it is made and settled after."""

import uuid
from datetime import datetime
from typing import Any

from ticketplan.actions.kinds import Call, Kind
from ticketplan.actions.search import Search
from ticketplan.audit.records import payloads
from ticketplan.domain.async_steps import Lookup, Recollection, SpecialistRun
from ticketplan.domain.jobs import Job, Queue
from ticketplan.domain.knowledge import MAX_QUERY_CHARACTERS, Query
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.similarity import Embedding
from ticketplan.engine.async_steps.team import LONGEST_RESULT, Team, shortened
from ticketplan.engine.leased_calls import LEASE_MARGIN, WORKER_STOPPED, LeasedCall, call_job
from ticketplan.planner.expressions.evaluator import TemplateError, render
from ticketplan.planner.policy.model import Action
from ticketplan.planner.policy.specialists import Tool


def start(team: Team, run: SpecialistRun, name: str, arguments: dict[str, Any]) -> None:
    lookup = run.lookup = Lookup(tool=name, arguments=arguments, key=str(uuid.uuid4()))
    # The policy's own task, which no model has written, so that a tool can be tied to this ticket's customer.
    kind, scope = kind_of(team, run), {"args": arguments, "task": team.lineage(run)[-1].task}
    try:
        if isinstance(kind, Search):
            lookup.request = render(kind.query or "{{ args.query }}", scope).strip()[:MAX_QUERY_CHARACTERS]
        elif isinstance(kind, Call) and not kind.writes:
            lookup.request = kind.arguments(scope)
        else:
            raise TemplateError("the tool would write")
    except TemplateError as error:
        settle(team, run, Outcome.refused(str(error)))
    else:
        _try(team, run, team.ctx.now)


def kind_of(team: Team, run: SpecialistRun) -> Kind:
    assert run.lookup is not None
    return team.playbook.tool(run.specialist, run.lookup.tool)


def begin_call(team: Team, run: SpecialistRun) -> LeasedCall | None:
    lookup, kind = run.lookup, kind_of(team, run)
    assert lookup is not None and isinstance(kind, Call)
    if lookup.is_out:
        settle(team, run, Outcome.unknown(WORKER_STOPPED))
        return None
    _note_try(team, run)
    timeout = _tool(team, run).timeout
    lease = call_job(timeout, held_until=team.ctx.now + timeout + LEASE_MARGIN)
    team.ctx.schedule_beside(run.id, lease)
    action = Action(name=f"{run.specialist}.{lookup.tool}"[:100])
    return LeasedCall(action, kind, lookup.request, lookup.key, False, timeout, lease.id)


def search(team: Team, run: SpecialistRun, meaning: Embedding | None) -> None:
    lookup, kind = run.lookup, kind_of(team, run)
    assert lookup is not None and isinstance(kind, Search)
    query = Query(lookup.request, meaning, kind.by, kind.top, kind.sources)
    found = kind.result(team.ctx.tenant_state.search(query) if query.text else [])["articles"]
    settle(team, run, Outcome.done([{key: hit[key] for key in ("title", "url", "text")} for hit in found]))


def settle(team: Team, run: SpecialistRun, outcome: Outcome) -> None:
    lookup, retry = run.lookup, _tool(team, run).retry
    assert lookup is not None
    lookup.is_out, lookup.until = False, None
    is_done = outcome.status == "done"
    again = not is_done and outcome.status != "refused" and lookup.tries < retry.attempts
    verdict = "retry" if again else outcome.status if outcome.status in ("done", "refused") else "failed"
    learnt = Recollection(tool=lookup.tool, arguments=lookup.arguments)
    if is_done:
        learnt.result = shortened(outcome.result, LONGEST_RESULT)
    else:
        learnt.error = outcome.reason or "it failed"
    data: payloads.SpecialistDetails = {"tool": lookup.tool, "try": lookup.tries, "outcome": verdict}
    team.record(run, "result", data, {"result": learnt.result} if is_done else {"error": learnt.error})
    if again:
        _try(team, run, team.ctx.now + retry.pause(lookup.tries, outcome.retry_after))
    else:
        team.go_on(run, learnt)


def _try(team: Team, run: SpecialistRun, at: datetime) -> None:
    lookup, kind, timeout = run.lookup, kind_of(team, run), _tool(team, run).timeout
    assert lookup is not None
    due = at if at > team.ctx.now else None
    if not isinstance(kind, Search):
        team.ctx.schedule_beside(run.id, call_job(timeout, due=due))
        return
    _note_try(team, run)
    if kind.by == "text" or not lookup.request:
        search(team, run, None)
    else:
        lookup.until = at + timeout
        team.ctx.schedule_beside(run.id, Job(Queue.NLP, {"ask": lookup.request}, due))


def _note_try(team: Team, run: SpecialistRun) -> None:
    lookup = run.lookup
    assert lookup is not None
    lookup.tries, lookup.is_out = lookup.tries + 1, True
    data: payloads.SpecialistDetails = {"tool": lookup.tool, "do": _tool(team, run).kind, "try": lookup.tries}
    team.record(run, "call", data, {"arguments": lookup.request})


def _tool(team: Team, run: SpecialistRun) -> Tool:
    assert run.lookup is not None
    return team.specialists[run.specialist].tools[run.lookup.tool]
