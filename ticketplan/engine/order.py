"""Where it is in doubt which of two changes came last, an outside write must be right in either order."""

from ticketplan.domain.facts import View, fingerprint, refresh_facts
from ticketplan.engine.context import TicketContext
from ticketplan.planner.policy.conditions import holds
from ticketplan.planner.policy.model import Action
from ticketplan.planner.policy.rules import broken_rules


def is_in_doubt(ctx: TicketContext, action: Action, view: View) -> bool:
    disputed = ctx.ticket.disputed
    if not (disputed and ctx.playbook.changes_outside(action)):
        return False
    orders = [[name] for name in disputed] + [list(disputed)] * (len(disputed) > 1)
    return not all(_is_right_with(ctx, action, view, names) for names in orders)


def _is_right_with(ctx: TicketContext, action: Action, view: View, names: list[str]) -> bool:
    ticket, policy = ctx.ticket.model_copy(deep=True), ctx.playbook.policy
    said = {name: ticket.disputed[name] for name in names}
    record = {name.removeprefix("requester."): said.pop(name)[1] for name in names if name.startswith("requester.")}
    ticket.reported |= said
    # The copy must lose the results and bars that would not hold in that order.
    other = refresh_facts(ticket, ctx.requester | record, policy, ctx.now)
    if ticket.solved_by_others and not action.when_solved:
        return False
    if fingerprint(ticket, action, other) != fingerprint(ctx.ticket, action, view):
        return False
    return other.values == view.values or (
        holds(action.needs, other.values)
        and not broken_rules(policy, action.name, other.values, other.plausible, action.approval is not None)
        and action.name in ctx.playbook.planner.plan(other.values, ticket.agenda.barred).steps
    )
