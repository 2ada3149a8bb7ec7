"""What workers and people do to an asynchronous step. Once it has ended, its ticket is woken to settle it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ticketplan.actions.kinds import Call
from ticketplan.domain.async_steps import AsyncStep, SpecialistRun
from ticketplan.domain.errors import CheckError
from ticketplan.domain.jobs import ReadReply
from ticketplan.domain.outcomes import Outcome
from ticketplan.engine.async_steps import lifecycle, tools
from ticketplan.engine.async_steps.remote import Remote
from ticketplan.engine.async_steps.team import Team
from ticketplan.engine.async_steps.turns import take_turn
from ticketplan.engine.context import TicketContext
from ticketplan.engine.intake import wake
from ticketplan.engine.leased_calls import LeasedCall


def take_reply(ctx: TicketContext, reply: ReadReply) -> None:
    # Another reply of the same batch may have ended this run.
    if ctx.ticket.beside.get(reply.row) != reply.work:
        return
    with _at(ctx, str(reply.side)) as (async_step, run):
        assert run is not None
        team = Team(ctx, async_step)
        if reply.turn:
            take_turn(team, run, reply.turn)
        elif run.lookup is None:
            team.end(run, "failed", reason=reply.reason or "the NLP service gave no turn")
        elif reply.reason:
            tools.settle(team, run, Outcome.refused(reply.reason))
        else:
            tools.search(team, run, reply.embedding)


def begin_call(ctx: TicketContext, side: str, ensure_ready: Callable[[Call], object]) -> LeasedCall | None:
    """`ensure_ready` may raise an OutageError, and then nothing is kept."""
    with _at(ctx, side) as (async_step, run):
        leased_call = tools.begin_call(Team(ctx, async_step), run) if run else Remote(ctx, async_step).begin_call()
    if leased_call:
        ensure_ready(leased_call.kind)
    return leased_call


def settle_call(ctx: TicketContext, side: str, outcome: Outcome) -> None:
    with _at(ctx, side) as (async_step, run):
        if run:
            tools.settle(Team(ctx, async_step), run, outcome)
        else:
            Remote(ctx, async_step).settle(outcome)


def give_up(ctx: TicketContext, side: str, reason: str) -> None:
    with _at(ctx, side) as (async_step, run):
        if run:
            Team(ctx, async_step).end(run, "failed", reason=reason)
        else:
            Remote(ctx, async_step).lose(reason)


def cancel_specialist(ctx: TicketContext, run_id: str, by: str, note: str | None = None) -> None:
    """Whoever waits for it gets its progress so far."""
    running = {run.id: (async_step, run) for async_step in ctx.ticket.missions.values() for run in async_step.running}
    if (wanted := run_id.strip().lower()) not in running:
        raise CheckError(f"No specialist is at work on {ctx.ticket.subject} under the id {run_id!r}.")
    async_step, run = running[wanted]
    team = Team(ctx, async_step)
    team.record(run, "cancelling", {"by": by}, {"note": note} if note else None)
    team.end(run, "cancelled")


@contextmanager
def _at(ctx: TicketContext, side: str) -> Iterator[tuple[AsyncStep, SpecialistRun | None]]:
    [async_step] = (
        one
        for one in ctx.ticket.missions.values()
        if side in one.runs or (one.remote and Remote(ctx, one).side == side)
    )
    yield async_step, async_step.runs.get(side)
    if async_step.ending:
        if async_step.remote and async_step.remote.stopping == "withdrawn":
            lifecycle.withdraw(ctx, async_step.intent.action)
        wake(ctx, new_text=False)
