"""Where it is in doubt which of two changes came last, an outside write must be right in either order."""

from consumers.engine.case import Case
from planner.conditions import holds
from planner.policy import Action
from planner.rules import broken_rules
from tickets.facts import View, fingerprint, look


def is_in_doubt(case: Case, action: Action, view: View) -> bool:
    disputed = case.ticket.disputed
    if not (disputed and case.playbook.changes_outside(action)):
        return False
    orders = [[name] for name in disputed] + [list(disputed)] * (len(disputed) > 1)
    return not all(_is_right_with(case, action, view, names) for names in orders)


def _is_right_with(case: Case, action: Action, view: View, names: list[str]) -> bool:
    ticket, policy = case.ticket.model_copy(deep=True), case.playbook.policy
    said = {name: ticket.disputed[name] for name in names}
    record = {name.removeprefix("requester."): said.pop(name)[1] for name in names if name.startswith("requester.")}
    ticket.reported |= said
    other = look(ticket, case.requester | record, policy, case.now)
    if ticket.solved_by_others and not action.when_solved:
        return False
    if fingerprint(ticket, action, other) != fingerprint(case.ticket, action, view):
        return False
    return other.values == view.values or (
        holds(action.needs, other.values)
        and not broken_rules(policy, action.name, other.values, other.plausible, action.approval is not None)
        and action.name in case.playbook.planner.plan(other.values, ticket.agenda.barred).steps
    )
