"""Merged tickets. One that is merged away stays so, and what its customer writes later lands on its target."""

from collections.abc import Callable
from datetime import datetime

from ticketplan.audit.records.entries import Entry
from ticketplan.domain.agent_state import Linked
from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import Created, Event, Message, TicketMerged, TicketMessage
from ticketplan.domain.keys import key_of
from ticketplan.domain.readings import note_late
from ticketplan.domain.stamps import is_history
from ticketplan.domain.ticket import Ticket
from ticketplan.engine.context import TicketContext
from ticketplan.engine.intake import stamp_for, take_event
from ticketplan.engine.waits import withdraw_all

OpenContext = Callable[[str], TicketContext]
"""Gives the case of a ticket of the same source, by its id."""


def target_of(ctx: TicketContext, contexts: OpenContext) -> TicketContext:
    while ctx.ticket.merged:
        ctx = contexts(ctx.ticket.merged[1])
    return ctx


def destination(
    ctx: TicketContext, event: Event, contexts: OpenContext, arrival: datetime | None = None
) -> tuple[TicketContext, Event]:
    """Only a customer's new words move on. The closing of the merged ticket must not close its target."""
    data, merged = event.data, ctx.ticket.merged
    if not (merged and isinstance(data, Created | Message)) or data.author.role != "customer":
        return ctx, event
    # Only in an export does an earlier date show that whoever merged has seen it.
    stamp = stamp_for(ctx, event, arrival)
    if stamp < merged[0] and (isinstance(data, Created) or is_history(ctx.ticket, merged[0])):
        return ctx, event
    said = data.model_dump(include=set(Message.model_fields), exclude_unset=True)
    message = Message.model_validate(said | {"body": data.body or "", "author": data.author})
    return target_of(ctx, contexts), TicketMessage.model_validate(
        vars(event) | {"type": "ticket.message", "data": message}
    )


def merge(
    ctx: TicketContext, event: TicketMerged, contexts: OpenContext, arrival: datetime | None = None
) -> TicketContext | None:
    """Gives the target, which is to be woken. Raises InvalidEventError."""
    ticket, target = ctx.ticket, target_of(contexts(event.data.into), contexts)
    if target is ctx:
        raise InvalidEventError(
            "data.into: that ticket is this one, or was merged into it; merge them the other way round"
        )
    if ticket.merged and target is not target_of(ctx, contexts):
        raise InvalidEventError("subject: this ticket was merged into another before; merge that one instead")
    stamp = take_event(ctx, event, arrival)
    if ticket.merged or stamp is None:
        return None
    ticket.merged = stamp, event.data.into
    # Whoever waited for this ticket now waits for that one.
    waited = ticket.unanswered_since or (ticket.message.stamp[0] if ticket.asking and ticket.message else None)
    target.ticket.unanswered_since, ticket.unanswered_since = target.ticket.unanswered_since or waited, None
    if ticket.approvals:
        target.ticket.hand_off_due = "approval_withdrawn"
    _keep_plausible(target, ticket)
    withdraw_all(ctx)
    target.record(Entry("merged", {"ticket": ticket.subject}))
    is_original = ticket.agenda.link is not None and ticket.agenda.link.original is None
    target.ticket.ancestors = list(dict.fromkeys([*target.ticket.ancestors, ticket.subject, *ticket.ancestors]))
    target.ticket.inheriting += [ticket.subject] * ticket.has_open_write + ticket.inheriting
    _inherit(target, ticket, everything=is_original)
    if is_original:
        target.ticket.agenda.link = Linked()
        ctx.tenant_state.lock()
        ctx.tenant_state.hand_on_duplicates(ticket.key, target.ticket.key)
    # It was written after the merge and overtook it, so whoever merged has not seen it.
    if (late := ticket.message) and late.stamp > stamp and ticket.unanswered:
        time, source, name = late.stamp
        envelope = {"specversion": "1.0", "type": "ticket.message", "id": name[:500], "source": source, "time": time}
        said = {"subject": ticket.subject, "data": {"body": late.body, "author": late.author}}
        take_event(target, TicketMessage.model_validate(envelope | said))
    return target


def awaits_a_write(target: TicketContext) -> bool:
    """Whether a merged ticket's write is still out. One that is parked stays in `inheriting`, and is not waited for."""
    ticket, out = target.ticket, False
    for subject in list(ticket.inheriting):
        merged = target.tenant_state.ticket(key_of(ticket.source, subject))
        if merged and merged.has_open_write:
            out |= not merged.parked
            continue
        ticket.inheriting.remove(subject)
        if merged:
            _inherit(target, merged, everything=merged.agenda.link is not None and merged.agenda.link.original is None)
    return out


def _keep_plausible(target: TicketContext, merged: Ticket) -> None:
    """The customer may have taken a request back on the other ticket."""
    for name, theirs in merged.readings.items():
        fact, ours = target.playbook.policy.facts.get(name), target.ticket.readings.get(name)
        if fact and fact.sticky and ours and theirs.sure and theirs.sure.stamp > ours.newest.stamp:
            note_late(ours, theirs.sure.stamp, theirs.sure.reading)


def _inherit(target: TicketContext, merged: Ticket, *, everything: bool) -> None:
    """What was done for an order stays done, and so does what an original did for its incident, such as paging."""
    facts = target.playbooks(merged.pinned_policy or target.published).policy.facts
    for slot, value in (merged.before_simulation or merged.agenda).memory.items():
        fact = facts.get(slot.partition("@")[0])
        if fact and not fact.reset and (everything or fact.per):
            for agenda in target.ticket.agendas:
                agenda.memory.setdefault(slot, value)
