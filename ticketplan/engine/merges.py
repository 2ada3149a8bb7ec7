"""Merged tickets. One that is merged away stays so, and what its customer writes later lands on its target."""

from collections.abc import Callable
from datetime import datetime

from ticketplan.audit.records.entries import Entry
from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import Created, Event, Message, TicketMerged, TicketMessage
from ticketplan.domain.keys import key_of
from ticketplan.domain.stamps import is_history
from ticketplan.domain.ticket import FIELD_GROUPS
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation.unsent import drop_unsent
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
    drop_unsent(ticket)
    for group in FIELD_GROUPS:
        group.merge(ticket, target.ticket, ctx.policy_of)
    withdraw_all(ctx)
    target.ticket.await_writes_of(ticket)
    target.record(Entry("merged", {"ticket": ticket.subject}))
    if ticket.is_original:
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
            target.ticket.inherit_memory(merged, target.policy_of(merged))
    return out
