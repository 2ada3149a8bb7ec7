"""What a person can do to a ticket. Each is recorded with who did it; call `wake` afterwards."""

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.corrections import circumstances, standing_correction
from ticketplan.domain.errors import CheckError, UsageError
from ticketplan.domain.facts import memory_slot
from ticketplan.domain.field_groups.staff import Correction
from ticketplan.domain.keys import timestamp
from ticketplan.domain.outcomes import Outcome
from ticketplan.engine import once
from ticketplan.engine.context import TicketContext
from ticketplan.engine.driver import settle_call
from ticketplan.engine.modes import follow_mode, stop_gathering
from ticketplan.engine.restores import can_look_for, note_unmade
from ticketplan.engine.waits import end_approval, withdraw_all
from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.values import spell


def correct(
    ctx: TicketContext, name: str, written: str | None, by: str, note: str | None = None, *, overrule: bool = False
) -> None:
    """Set a fact, which also answers a question about it. With no value, withdraw an earlier correction."""
    ticket, facts = ctx.ticket, ctx.playbook.policy.facts
    if name not in facts:
        raise UsageError(unknown("fact", name, facts))
    if facts[name].source == "record" and facts[name].expr is None:
        raise CheckError(f"{name} is computed from the customer's answers and the data, so nobody can correct it.")
    try:
        value = None if written is None else facts[name].parse(written)
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from None
    if ticket.unread and not (ticket.parked or ticket.is_inactive):
        raise CheckError(f"The customer has just written on {ticket.subject}. Read that, then correct the fact.")
    view = ctx.refresh()
    earlier = standing_correction(ticket, name, facts[name], view.scope)
    if earlier and earlier.answers and earlier.by != by and value not in (None, earlier.value) and not overrule:
        raise CheckError(
            f"{earlier.by} has already answered that {name} is {spell(earlier.value)} on {ticket.subject}. "
            "To change that all the same, overrule it."
        )
    if value is None:
        if ticket.corrections.pop(name, None) is None:
            raise CheckError(f"Nobody has corrected {name} on {ticket.subject}.")
    else:
        if facts[name].source == "agent":
            slot = memory_slot(ticket, name, facts[name], view.scope["details"])
            if slot is None:
                raise CheckError(f"{name} is kept for each {facts[name].per}, and {ticket.subject} has none.")
            for agenda in ticket.agendas:
                agenda.memory[slot] = value
            once.note_made_by_hand(ctx, name, value, view)
        ticket.corrections[name] = Correction(
            value=value,
            by=by,
            heard=ticket.heard,
            text_at=ticket.message.stamp[0] if ticket.message else "",
            circumstances=circumstances(ticket, view.scope),
            answers=name in ticket.questions or bool(earlier and earlier.answers),
        )
    ctx.conversation.with_staff = True
    # What was approved rested on the facts as they were.
    for action in list(ticket.approvals):
        end_approval(ctx, action, "void")
    before, after = view.values[name], ctx.refresh().values[name]
    data = payloads.Correction(fact=name, before=before, after=after, by=by, withdrawn=value is None)
    ctx.record(Entry("correction", data, _noted(note)))


def take_over(ctx: TicketContext, by: str, note: str | None = None, *, overrule: bool = False) -> None:
    """The agent says no more to the customer. Internal goals, such as escalation, go on."""
    ticket = ctx.ticket
    if ticket.taken_over and ticket.taken_by not in (None, by) and not overrule:
        raise CheckError(f"{ticket.taken_by} has already taken {ticket.subject} over. To take it, overrule that.")
    ticket.taken_over, ticket.taken_by = True, by
    for agenda in ticket.agendas:
        agenda.unclaimed = False
        agenda.written["assignee"] = (ticket.latest, by)
    ticket.claimed["assignee"] = ticket.latest
    ctx.record(Entry("takeover", {"by": by}, _noted(note)))


def mark_answered(ctx: TicketContext, by: str, note: str | None = None) -> None:
    """For a customer who was answered by other means, or needs no answer."""
    ticket = ctx.ticket
    if ticket.unanswered_since is None:
        raise CheckError(f"Nobody is waiting for an answer on {ticket.subject}.")
    ticket.unanswered_since, ticket.unanswered, ctx.conversation.owed = None, False, False
    ctx.record(Entry("answered", {"by": by}, _noted(note)))


def hand_back(ctx: TicketContext, by: str, note: str | None = None, *, unlock: bool = False) -> None:
    """The agent may speak again, and try again what had failed."""
    follow_mode(ctx)
    ticket = ctx.ticket
    if ticket.merged:
        raise CheckError(f"{ticket.subject} was merged into {ticket.merged[1]}. Hand that one back instead.")
    with_people = ticket.taken_over or ticket.agenda.handed_off or (ticket.solved_by_others and not ticket.is_solved)
    if not (with_people or ticket.is_inactive or (unlock and ticket.claimed)):
        raise CheckError(f"The agent has {ticket.subject} already.")
    unlocked = sorted({name.partition(".")[0] for name in ticket.claimed}) if unlock else []
    ticket.taken_over = ticket.cancelled = ticket.needs_a_reader = ticket.backlog = False
    ticket.held_draft = ticket.taken_by = ticket.hand_off_due = None
    # If the agent still has nothing to say to it, it goes to a person again.
    ticket.unanswered = ticket.unanswered_since is not None and not ticket.agenda.has_replied_in(ticket.heard)
    ticket.handed_back = min(ticket.latest[0], timestamp(ctx.now))
    ticket.voices = dict.fromkeys(ticket.voices, True)
    for agenda in ticket.agendas:
        agenda.handed_off, agenda.unclaimed = None, False
        agenda.barred.clear()
        agenda.conversation.resume()
    if ctx.in_shadow:
        ticket.shadowed = -1  # Not the turn that was worked in shadow, so that going live does not leave it alone.
    if unlock:
        ticket.claimed.clear()
    ctx.record(Entry("hand_back", {"by": by, "unlocked": unlocked}, _noted(note)))


def cancel(ctx: TicketContext, by: str, note: str | None = None) -> None:
    """Stop the plan and all that it started, until the ticket is handed back. A call that is out cannot be recalled."""
    ticket = ctx.ticket
    if ticket.cancelled:
        raise CheckError(f"The plan for {ticket.subject} is cancelled already.")
    call = ticket.intent.action if ticket.intent and ticket.intent.open else None
    data = payloads.Cancellation(
        by=by, steps=ticket.course.steps if ticket.course else [], open_call=call, questions=list(ticket.questions)
    )
    ctx.record(Entry("cancellation", data, _noted(note)))
    ticket.cancelled = True
    if ticket.asking:
        ticket.unanswered_since = ticket.unanswered_since or timestamp(ctx.now)
    stop_gathering(ctx)
    withdraw_all(ctx)


def retry_parked(ctx: TicketContext, by: str, note: str | None = None) -> None:
    """Try again. An unknown write is read back, or sent again if that is harmless; it is never repeated on a guess."""
    ticket, intent = ctx.ticket, ctx.ticket.intent
    _unpark(ctx, "retry", by, note)
    if intent and intent.open:
        action, kind = ctx.call_of(intent)
        if intent.arguments is None or not (kind.idempotent or can_look_for(intent, kind) or not kind.writes):
            raise CheckError(
                f"It is unknown whether {action.name} took effect, and it cannot be checked or safely repeated. "
                f"Look in the other system, then use `parked resolve {ticket.subject} --done` or `--not-done`."
            )
        intent.forgiven, intent.lease_until, intent.unknown = intent.tries, None, True
        ctx.schedule_call(action)


def resolve_parked(ctx: TicketContext, by: str, note: str | None = None, *, done: bool | None) -> None:
    """Say whether the unknown write happened. If it did not, the agent may make it again."""
    ticket, intent = ctx.ticket, ctx.ticket.intent
    if ticket.parked and (intent is not None and intent.open) != (done is not None):
        raise UsageError(
            f"Say whether {intent.action} took effect, with --done or --not-done."
            if intent and intent.open
            else f"No write is in doubt on {ticket.subject}. Leave out --done and --not-done."
        )
    _unpark(ctx, {None: "by_hand", True: "done", False: "not_done"}[done], by, note)
    if done and intent and intent.edit is not None and intent.arguments:
        # The text is there. The fields come after it, and are harmless to send again.
        intent.echoed, intent.forgiven = True, intent.tries
        ctx.schedule_call(ctx.call_of(intent)[0])
    elif done:
        settle_call(ctx, Outcome.done())
    elif intent and intent.open:
        note_unmade(ctx, intent)
        once.give_back(ctx, intent.once_keys)
        # An approval is used once, and this one was.
        ticket.intent = None
        if intent.action in ticket.approvals:
            end_approval(ctx, intent.action, "void")
    elif not ticket.cancelled:
        cancel(ctx, by)


def _unpark(ctx: TicketContext, how: str, by: str, note: str | None) -> None:
    if not ctx.ticket.parked:
        raise CheckError(f"{ctx.ticket.subject} is not parked.")
    ctx.ticket.parked = None
    ctx.record(Entry("unparked", {"how": how, "by": by}, _noted(note)))


def _noted(note: str | None) -> dict[str, str] | None:
    return {"note": note} if note else None
