"""An asynchronous step as the ticket's own work sees it: begun, reviewed at each decision, and withdrawn or settled."""

from typing import Any, cast

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry, action_data
from ticketplan.domain.agent_state import PendingCall
from ticketplan.domain.async_steps import AsyncStep, TaskReport
from ticketplan.domain.facts import View, fingerprint
from ticketplan.domain.outcomes import Outcome
from ticketplan.engine import once
from ticketplan.engine.async_steps import tools
from ticketplan.engine.async_steps.remote import Remote
from ticketplan.engine.async_steps.team import Team
from ticketplan.engine.context import TicketContext


def begin(ctx: TicketContext, intent: PendingCall, report: Any, *, writes: bool, approval: Any) -> None:
    intent.unknown = False
    async_step = ctx.ticket.missions[intent.action] = AsyncStep(intent=intent, writes=writes, approval=approval)
    if isinstance(report, TaskReport):
        Remote(ctx, async_step).begin(report)
    else:
        Team(ctx, async_step).begin(intent.arguments["tasks"].items())


def review(ctx: TicketContext, view: View) -> None:
    """Withdraw what was asked with other arguments than the ticket now has, and end what is out of time."""
    actions = {action.name: action for action in ctx.playbook.policy.actions}
    for name, async_step in list(ctx.ticket.missions.items()):
        # Arguments that cannot be rendered for now, as when a look-up has expired, are not other arguments.
        if name not in actions or fingerprint(ctx.ticket, actions[name], view) not in (
            async_step.intent.fingerprint,
            None,
        ):
            withdraw(ctx, name)
        elif async_step.ending is None:
            _keep_time(ctx, async_step)


def withdraw(ctx: TicketContext, action: str) -> None:
    async_step = ctx.ticket.missions[action]
    if async_step.remote and async_step.ending is None:
        Remote(ctx, async_step).stop("withdrawn")
        return
    Team(ctx, async_step).stop_all()
    # A write that has happened, or may have, must still be settled, or it would be made again.
    if not (async_step.writes and async_step.ending and async_step.ending.status in ("done", "unknown")):
        del ctx.ticket.missions[action]
        once.give_back(ctx, async_step.intent.once_keys)
        do, approval = "a2a" if async_step.remote else "delegate", cast(payloads.ActionDetails, async_step.approval)
        data = action_data(action, do, "withdrawn", async_step.intent.before, ctx.refresh().values, approval)
        ctx.record(Entry("action", data))


def withdraw_all(ctx: TicketContext) -> None:
    for action in list(ctx.ticket.missions):
        withdraw(ctx, action)


def settles_first(ctx: TicketContext) -> bool:
    """Whether the ticket must wait for an asynchronous step to be settled. If so, this has arranged it."""
    ticket = ctx.ticket
    if (async_step := ticket.ended_async_step) and not ticket.parked:
        ticket.course = None
        ctx.schedule_call(ctx.call_of(async_step.intent)[0])
    # Until the agent says that a write is cancelled it may have been made, and so no other way may be tried.
    elif any(one.writes and one.remote and one.remote.stopping for one in ticket.missions.values()):
        ctx.rest()
    else:
        return False
    return True


def _keep_time(ctx: TicketContext, async_step: AsyncStep) -> None:
    if async_step.remote:
        if ctx.now >= async_step.remote.until:
            Remote(ctx, async_step).stop("timed_out")
        return
    team = Team(ctx, async_step)
    # Parents come first, and ending one ends others.
    for run in async_step.running:
        if run.status == "running" and ctx.now >= run.until:
            team.end(run, "out_of_time")
        elif run.lookup and run.lookup.until and ctx.now >= run.lookup.until:
            tools.settle(team, run, Outcome.retry("the search took too long"))
