"""What is done once across a tenant's tickets, and the key by which a remote knows a write that is sent again."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any, Literal

from ticketplan.domain.agent_state import PendingCall
from ticketplan.domain.facts import View, memory_slots
from ticketplan.domain.keys import canonical, key_of
from ticketplan.domain.readings import current_details
from ticketplan.engine.context import TicketContext
from ticketplan.planner.expressions.evaluator import TemplateError, for_keys, render
from ticketplan.planner.policy.model import Action, Policy
from ticketplan.planner.policy.values import Value, spell

# For how long a write that another ticket has out is waited for, rather than left to a person.
_PATIENCE = timedelta(minutes=1)


def once_key(action: Action, view: View) -> str | None:
    """Raises TemplateError if the key needs a value that is missing."""
    return key_of("once", render(action.once, for_keys(view.of(action).scope))) if action.once else None


def per_keys(ctx: TicketContext, action: Action, view: View, *, undone: bool = False) -> list[str]:
    """One for each lasting `per` fact that a write gives. With `undone`, those of the facts' other values."""
    playbook, details = ctx.playbook, view.scope["details"]
    if not playbook.changes_outside(action):
        return []
    return sorted(
        key_of("per", name, spell(value), details[fact.per].lower())
        for name, given in action.gives.items()
        if (fact := playbook.policy.facts[name]).per in details and fact.per and not fact.reset
        for value in fact.values
        if (value != given) == undone
    )


def owned(ctx: TicketContext, keys: Iterable[str]) -> list[str]:
    """A dry run has keys of its own, so that it uses up nothing of a live ticket's."""
    return [key if ctx.ticket.live else key_of("dry", key) for key in keys]


def binding(ctx: TicketContext, keys: Iterable[str]) -> list[str]:
    """A dry run still shows what the live keys would stop."""
    return list(dict.fromkeys([*(keys := list(keys)), *owned(ctx, keys)]))


def is_taken(ctx: TicketContext, action: Action, view: View) -> bool:
    try:
        key = once_key(action, view)
    except TemplateError:
        return False  # An earlier step may yet supply the value.
    return key is not None and bool(ctx.keys.find(binding(ctx, [key])))


def made_elsewhere(
    ctx: TicketContext, action: Action, view: View, arguments: Any
) -> Literal["already_done", "done_otherwise", "under_way"] | None:
    """For a write with no `once` of its own: what another ticket has done for the same order."""
    keys = per_keys(ctx, action, view) if action.once is None else []
    if not (taken := keys and ctx.keys.find(binding(ctx, keys), call_key(arguments))):
        return None
    if any(not one.done and ctx.now - one.at < _PATIENCE for one in taken):
        return "under_way"
    # A person may have said that this ticket's own write did not count.
    the_same = all(one.done and one.same_call and one.ticket != ctx.ticket.key for one in taken)
    return "already_done" if the_same and len(taken) == len(keys) else "done_otherwise"


def take(ctx: TicketContext, action: Action, view: View, arguments: Any = None) -> list[str] | None:
    """Gives the keys that the step now holds, or None if another was quicker. Raises TemplateError."""
    own, per = once_key(action, view), per_keys(ctx, action, view)
    # What follows a simulated write has not happened.
    if ctx.ticket.before_simulation:
        return []
    required = owned(ctx, [own] if own else per if action.once is None else [])
    held: list[str] = []
    # With a `once` of its own it takes the others too if it can, so that they stop an action that has none.
    for key in dict.fromkeys([*required, *owned(ctx, per)]):
        if ctx.keys.take(key, ctx.ticket.key, call_key(arguments)):
            held.append(key)
        elif key in required:
            give_back(ctx, held)
            return None
    return held


def note_made_by_hand(ctx: TicketContext, name: str, value: Value, view: View) -> None:
    """A person says that what a write gives is so already. No other ticket may make that write now."""
    playbook = ctx.playbook
    for action in playbook.policy.actions:
        if action.gives.get(name) == value and playbook.policy.facts[name].per and playbook.kind(action).writes_outside:
            with suppress(TemplateError):
                ctx.keys.complete(take(ctx, action, view) or (), ())


def give_back(ctx: TicketContext, keys: Iterable[str]) -> None:
    for key in keys:
        ctx.keys.give_back(key, ctx.ticket.key)


def complete(ctx: TicketContext, intent: PendingCall) -> None:
    if intent.once_keys or intent.undoes:
        ctx.keys.complete(intent.once_keys, intent.undoes)


def call_key(arguments: Any) -> str | None:
    """How a write is read back is no part of it."""
    if isinstance(arguments, dict):
        arguments = {name: value for name, value in arguments.items() if name != "check"}
    return None if arguments is None else key_of("call", canonical(arguments))


def idempotency_key(ctx: TicketContext, action: Action, view: View, arguments: Any) -> tuple[str, bool]:
    """It follows from what led to the write, so that a restored database comes to the same key.

    Also gives whether it rests on a detail such as an order's number.
    """
    ticket, own = ctx.ticket, once_key(action, view)
    lasting = action.once is None and not _can_be_undone(ctx.playbook.policy, action)
    if once := [own] if own else per_keys(ctx, action, view) if lasting else []:
        return key_of("write", ctx.tenant, *once, call_key(arguments) or ""), True
    cause = ticket.message.stamp[2] if ticket.message else str(ticket.heard)
    earlier = ticket.agenda.writes_this_turn.get(action.name, 0)
    return key_of("write", ctx.tenant, ticket.key, action.name, cause, str(earlier)), False


def recall_sealed(ctx: TicketContext) -> None:
    """An erased ticket knows again what it did for an order, once that order is named again."""
    ticket, details = ctx.ticket, current_details(ctx.ticket)
    slots = [
        slot
        for name, fact in ctx.playbook.policy.facts.items()
        if fact.per and fact.per in details and not fact.reset
        for slot in memory_slots(ticket, name, details[fact.per])
    ]
    sealed = ctx.keys.sealed(slots) if slots else {}
    for agenda in ticket.agendas:
        agenda.memory = sealed | agenda.memory


def _can_be_undone(policy: Policy, action: Action) -> bool:
    """Then the same write may rightly be made again, and must not pass for a repeat."""
    return any(
        other.gives.get(name, value) != value for other in policy.actions for name, value in action.gives.items()
    )
