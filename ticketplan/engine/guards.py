"""The guards that a step must pass, in order. Each gives a result for the driver to carry out, or None to proceed.

None changes the ticket or writes to the database. The two for caps come last, as they lock the tenant's counters until
the commit and note on the step which ones it counts towards: otherwise two workers could both take a cap's last use.
"""

from collections.abc import Callable, Iterator

from ticketplan.domain.guard_results import (
    AlreadyDone,
    Fail,
    GuardResult,
    Postpone,
    ReadFirst,
    Replan,
    WaitInQueue,
    Withhold,
)
from ticketplan.engine import approvals, gates, once, order
from ticketplan.engine.context import HAND_OFF_STEP, REPLY_STEP, Step
from ticketplan.engine.hand_off import needs_review
from ticketplan.planner.policy.conditions import holds
from ticketplan.planner.policy.rules import broken_rules

Guard = Callable[[Step], GuardResult | None]


def check(step: Step) -> Step | GuardResult:
    """Gives the first result, or the step if it may run. Raises TemplateError."""
    return next(filter(None, (guard(step) for guard in _guards_of(step))), step)


def _guards_of(step: Step) -> Iterator[Guard]:
    ctx, ticket = step.ctx, step.ctx.ticket
    # A draft that a person sends is their own reply, so no need, rule, pause or cap of the agent's holds it back.
    if ticket.release:
        return
    yield from (_not_barred_by_people, _not_paused)
    if step.action is HAND_OFF_STEP:
        return
    if step.action is REPLY_STEP:
        yield from () if ctx.in_shadow else (_mode_allows, gates.check_recipient) if ticket.live else (_mode_allows,)
        return
    yield from (_reads_are_current, _needs_hold, _rules_hold, step.kind.check_step)
    if ctx.in_shadow:
        return
    # The approval comes after all that could fail the step, so that nobody is asked in vain.
    yield from (_mode_allows, _not_denied, _order_is_certain, _not_made_elsewhere, approvals.check)
    # A call's later tries were counted with its first.
    if ticket.live and not (ticket.intent and ticket.intent.action == step.action.name):
        yield from (gates.check_recipient, gates.check_action_cap)


def bar_by_people(step: Step) -> str | None:
    """People come first: the agent neither talks over them nor undoes their changes."""
    ticket, kind = step.ctx.ticket, step.kind
    if kind.speaks_to_customer or kind.writes_outside:
        # Not when the agent closed it, since its own plan may go on from there.
        if step.view.scope["ticket"]["status"] == "closed" and ticket.reported_status == "closed":
            return "closed"
        if not step.action.when_solved and ticket.solved_by_others:
            return "solved"
        if not kind.tells_staff and needs_review(step.ctx):
            return "stranger"
    if (why := _bar_by_customer(step)) and step.action is not REPLY_STEP:
        return why
    if kind.speaks_to_customer:
        if ticket.taken_over or ticket.agenda.handed_off:
            return "with_a_person"
        return "no_customer_message" if ticket.message is None else None
    return "set_by_a_person" if kind.overrides_a_person(step) else None


def _bar_by_customer(step: Step) -> str | None:
    """What was done is still told, and internal steps such as routing go on."""
    talk, kind = step.ctx.conversation, step.kind
    if talk.turn is None or not (talk.needs_a_person or "all_well" in talk.turn.acts):
        return None
    duty = step.ctx.duty_of(step.action)[1]
    if talk.needs_a_person:
        is_barred = (
            duty.role != "reply" if duty else kind.speaks_to_customer or step.ctx.playbook.changes_outside(step.action)
        )
        return "needs_a_person" if is_barred else None
    return "all_is_well" if duty is None and (kind.speaks_to_customer or kind.writes_outside) else None


def _not_barred_by_people(step: Step) -> GuardResult | None:
    return Replan() if bar_by_people(step) else None


def _not_paused(step: Step) -> GuardResult | None:
    return WaitInQueue(queue) if (queue := gates.pause_on(step.ctx, step.action)) else None


def _reads_are_current(step: Step) -> GuardResult | None:
    """A write or a message may have outdated a read that the step rests on. No plan would know of it."""
    agenda, playbook, action = step.ctx.ticket.agenda, step.ctx.playbook, step.action
    # A request's steps need their reads in the plan.
    if action.name in playbook.policy.duties or not (
        agenda.expired or any(one.stale for one in agenda.results.values())
    ):
        return None
    for name in sorted(playbook.result_uses.behind(action) - {action.name, *agenda.barred}):
        if name in agenda.results and agenda.results[name].stale and not playbook.policy.action(name).fresh_for:
            return ReadFirst(name, expire=True)
        if name in agenda.expired and name in playbook.result_uses.in_templates(action):
            return ReadFirst(name, expire=False)
    return None


def _needs_hold(step: Step) -> GuardResult | None:
    action, facts = step.action, step.ctx.playbook.policy.facts
    # A write that could not be remembered would be made again on every message.
    forgets = step.kind.writes_outside and len(step.remember) < sum(facts[n].source == "agent" for n in action.gives)
    return Fail("blocked") if forgets or not holds(action.needs, step.view.values) else None


def _rules_hold(step: Step) -> GuardResult | None:
    policy, action, view = step.ctx.playbook.policy, step.action, step.view
    broken = broken_rules(policy, action.name, view.values, view.plausible, action.approval is not None)
    return Fail("blocked", rules=tuple(broken)) if broken else None


def _mode_allows(step: Step) -> GuardResult | None:
    kind, mode = step.kind, step.ctx.mode_of(step.action)
    # Only the ticket's own replies can be left as drafts.
    sends_at_once = mode != "live" and kind.speaks_to_customer and step.ctx.playbook.calls_out(step.action)
    if sends_at_once or (mode == "shadow" and step.action.kind and not kind.only_reads):
        return Withhold(kind.preview_step(step))
    return None


def _not_denied(step: Step) -> GuardResult | None:
    return Fail("denied") if approvals.is_denied(step.ctx, step.action, step.view) else None


def _order_is_certain(step: Step) -> GuardResult | None:
    return Fail("order_in_doubt") if order.is_in_doubt(step.ctx, step.action, step.view) else None


def _not_made_elsewhere(step: Step) -> GuardResult | None:
    ctx, action = step.ctx, step.action
    if not step.kind.writes_outside:
        return None
    if ctx.ticket.inheriting and ctx.playbook.changes_outside(action):
        return Fail("merged_write")
    found = once.made_elsewhere(ctx, action, step.view, step.kind.preview_step(step))
    return found and (Postpone() if found == "under_way" else AlreadyDone() if found == "already_done" else Fail(found))
