"""Carries out `assign` and `link`."""

from typing import Any

from ticketplan.actions.routing import Assign, Link
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.agent_state import Linked
from ticketplan.domain.assignment import choose
from ticketplan.domain.keys import key_of
from ticketplan.domain.similarity import cosine
from ticketplan.domain.wait_queues import WaitQueue
from ticketplan.engine.context import TicketContext
from ticketplan.engine.gates import would_jump
from ticketplan.engine.steps import Step, fail, wait_in_line
from ticketplan.planner.expressions.evaluator import render


def assignment(ctx: TicketContext, step: Step, kind: Assign) -> dict[str, Any] | None:
    """The fields to set. With None the step waits or has failed. Raises TemplateError."""
    ticket, scope = ctx.ticket, step.view.scope
    pool = kind.pool(scope)._replace(dry=not ticket.live)
    team = {"team": render(kind.team, scope)} if kind.team else {}
    ctx.tenant_state.lock()
    loads = ctx.tenant_state.loads(pool)
    if not loads:
        fail(ctx, step.action, step.view.values, "failed", attached={"error": "no user has that role and those skills"})
        return None
    # Whoever has the ticket, or is being given it by an earlier try, keeps it.
    if kept := next((one.user for one in loads if one.user.is_called(ticket.holder) and not one.user.away), None):
        now = ticket.fields().get("assignee")
        return team | {"assignee": now if kept.is_called(now) else kept.name}
    line = WaitQueue("capacity", pool.text)
    user = None if would_jump(ctx, step.action, line) else choose(loads, kind.by)
    if user is None:
        wait_in_line(ctx, step.action, line)
        return None
    if ctx.for_real or not (ctx.in_shadow or ctx.writes_back):
        ctx.tenant_state.note_assignment(ticket.key, user.name, dry=pool.dry)
    return team | {"assignee": user.name}


def kind_of(ctx: TicketContext, step: Step, kind: Link) -> str:
    """Tickets are compared within one kind, since an original in shadow has paged nobody. Raises TemplateError."""
    model = ctx.ticket.embedding.model if ctx.ticket.embedding else ""
    same = render(kind.same, step.view.scope).strip().lower()
    held_back = [action.name for action in ctx.playbook.policy.actions if ctx.mode_of(action) == "shadow"]
    return key_of(step.action.name, same, model, "real" if ctx.for_real else "simulated", *held_back)


def link(ctx: TicketContext, step: Step, kind: Link) -> None:
    """A ticket joins the original of the one that is most like it, so one outage may be told in many ways."""
    ticket, tenant_state = ctx.ticket, ctx.tenant_state
    if ticket.agenda.link:
        return
    group, vector = kind_of(ctx, step, kind), ticket.embedding.vector if ticket.embedding else []
    tenant_state.lock()
    near = tenant_state.neighbours(ticket.key, group, vector, ctx.now - kind.within) if vector else []
    similarity, best = max(((cosine(vector, one.vector), one) for one in near), default=(0, None))
    match = best if similarity >= kind.similarity else None
    tenant_state.link(ticket.key, group, match.original_key if match else ticket.key, vector or None)
    ticket.agenda.link = Linked(original=match.original if match else None)
    ctx.record(Entry("link", {"original": ticket.agenda.link.original, "similarity": f"{similarity:.3f}"}))


def tell_duplicates(ctx: TicketContext) -> None:
    """Call it before a ticket is saved. The clock then takes the news to each duplicate."""
    ticket, linked = ctx.ticket, ctx.ticket.agenda.link
    if linked and linked.original is None and not ticket.merged and linked.solved != ticket.is_solved:
        linked.solved = ticket.is_solved
        ctx.tenant_state.lock()
        ctx.tenant_state.tell_duplicates(ticket.key, solved=linked.solved)


def hear_of_original(ctx: TicketContext, original: str, *, solved: bool) -> None:
    """Call `nudge` afterwards."""
    if (linked := ctx.ticket.agenda.link) and linked.original:
        linked.original, linked.solved = original, solved
        ctx.record(Entry("original", {"original": original, "solved": solved}))
