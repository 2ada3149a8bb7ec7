"""Shadow mode and dry runs. A simulation works on a copy of the agent's state, which is thrown away when it ends."""

from typing import Any

from ticketplan.audit.records.entries import Entry
from ticketplan.domain.field_groups.agent import ShadowResult
from ticketplan.domain.ticket import Ticket
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation.unsent import drop_unsent
from ticketplan.engine.waits import withdraw_all


def follow_mode(ctx: TicketContext) -> None:
    ticket = ctx.ticket
    wanted = ctx.controls.all_in_shadow(ticket.source, (action.name for action in ctx.playbook.whole.policy.actions))
    if wanted and not ctx.in_shadow:
        stop_gathering(ctx)
        drop_unsent(ticket)
        begin_simulation(ticket)
        # People answer from now on, so no yes may be left for the agent to act on when it is live again.
        if (real := ticket.before_simulation) and real.conversation.is_open:
            real.conversation.leave_to_people()
        ticket.course, ticket.shadow = None, ticket.shadow or {}
        ctx.record(Entry("shadow", {}))
    elif ctx.in_shadow and not wanted:
        # People have been answering meanwhile, and may have done by hand what the agent would now do again.
        ticket.backlog = ticket.shadowed == ticket.heard
        if ticket.backlog:
            withdraw_all(ctx)
        ticket.course = None
        end_simulation(ctx)
    elif ticket.live and not wanted:
        end_simulation(ctx)
    ticket.shadowed = ticket.heard if wanted else None


def stop_gathering(ctx: TicketContext) -> None:
    """An original that the agent leaves may never have paged, so the next report must not pass for its duplicate."""
    if (linked := ctx.ticket.agenda.link) and linked.original is None:
        ctx.tenant_state.lock()
        ctx.tenant_state.retire(ctx.ticket.key)


def begin_simulation(ticket: Ticket) -> None:
    ticket.before_simulation = ticket.before_simulation or ticket.agenda.model_copy(deep=True)


def end_simulation(ctx: TicketContext) -> None:
    ticket = ctx.ticket
    if ticket.before_simulation:
        undone = ticket.agenda.done[len(ticket.before_simulation.done) :]
        ticket.agenda, ticket.before_simulation = ticket.before_simulation, None
        ctx.record(Entry("went_live", {"undone": undone, "backlog": ticket.backlog}))


def note_shadow_result(ticket: Ticket, action: str, fields: dict[str, Any], *, replied: bool = False) -> None:
    ticket.shadow = ticket.shadow or {}
    result = ticket.shadow.setdefault(action, ShadowResult())
    result.fields |= fields
    result.replied |= replied
