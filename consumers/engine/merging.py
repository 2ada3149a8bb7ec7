"""Merged tickets. One that is merged away stays so, and what its customer writes later lands on its heir."""

from collections.abc import Callable
from datetime import datetime

from audit.records import Entry
from consumers.engine.case import Case
from consumers.engine.intake import stamp_for, take_event
from consumers.engine.waiting import withdraw_all
from tickets.agenda import Linked
from tickets.errors import BadEvent
from tickets.events import Created, Event, Message, TicketMerged, TicketMessage
from tickets.keys import key_of
from tickets.readings import note_late
from tickets.stamps import is_history
from tickets.ticket import Ticket

Cases = Callable[[str], Case]
"""Gives the case of a ticket of the same source, by its id."""


def heir_of(case: Case, cases: Cases) -> Case:
    while case.ticket.merged:
        case = cases(case.ticket.merged[1])
    return case


def destination(case: Case, event: Event, cases: Cases, arrival: datetime | None = None) -> tuple[Case, Event]:
    """Only a customer's new words move on. The closing of the merged ticket must not close its heir."""
    data, merged = event.data, case.ticket.merged
    if not (merged and isinstance(data, Created | Message)) or data.author.role != "customer":
        return case, event
    # Only in an export does an earlier date show that whoever merged has seen it.
    stamp = stamp_for(case, event, arrival)
    if stamp < merged[0] and (isinstance(data, Created) or is_history(case.ticket, merged[0])):
        return case, event
    said = data.model_dump(include=set(Message.model_fields), exclude_unset=True)
    message = Message.model_validate(said | {"body": data.body or "", "author": data.author})
    return heir_of(case, cases), TicketMessage.model_validate(vars(event) | {"type": "ticket.message", "data": message})


def merge(case: Case, event: TicketMerged, cases: Cases, arrival: datetime | None = None) -> Case | None:
    """Gives the heir, which is to be woken. Raises BadEvent."""
    ticket, heir = case.ticket, heir_of(cases(event.data.into), cases)
    if heir is case:
        raise BadEvent("data.into: that ticket is this one, or was merged into it; merge them the other way round")
    if ticket.merged and heir is not heir_of(case, cases):
        raise BadEvent("subject: this ticket was merged into another before; merge that one instead")
    stamp = take_event(case, event, arrival)
    if ticket.merged or stamp is None:
        return None
    ticket.merged = stamp, event.data.into
    # Whoever waited for this ticket now waits for that one.
    waited = ticket.unanswered_since or (ticket.message.stamp[0] if ticket.asking and ticket.message else None)
    heir.ticket.unanswered_since, ticket.unanswered_since = heir.ticket.unanswered_since or waited, None
    if ticket.approvals:
        heir.ticket.hand_off_due = "approval_withdrawn"
    _keep_plausible(heir, ticket)
    withdraw_all(case)
    heir.record(Entry("merged", {"ticket": ticket.subject}))
    is_original = ticket.agenda.link is not None and ticket.agenda.link.original is None
    heir.ticket.ancestors = list(dict.fromkeys([*heir.ticket.ancestors, ticket.subject, *ticket.ancestors]))
    heir.ticket.inheriting += [ticket.subject] * ticket.has_open_write + ticket.inheriting
    _inherit(heir, ticket, everything=is_original)
    if is_original:
        heir.ticket.agenda.link = Linked()
        case.commons.lock()
        case.commons.hand_on_duplicates(ticket.key, heir.ticket.key)
    # It was written after the merge and overtook it, so whoever merged has not seen it.
    if (late := ticket.message) and late.stamp > stamp and ticket.unanswered:
        time, source, name = late.stamp
        envelope = {"specversion": "1.0", "type": "ticket.message", "id": name[:500], "source": source, "time": time}
        said = {"subject": ticket.subject, "data": {"body": late.body, "author": late.author}}
        take_event(heir, TicketMessage.model_validate(envelope | said))
    return heir


def awaits_a_write(heir: Case) -> bool:
    """Whether a merged ticket's write is still out. One that is parked stays in `inheriting`, and is not waited for."""
    ticket, out = heir.ticket, False
    for subject in list(ticket.inheriting):
        merged = heir.commons.ticket(key_of(ticket.source, subject))
        if merged and merged.has_open_write:
            out |= not merged.parked
            continue
        ticket.inheriting.remove(subject)
        if merged:
            _inherit(heir, merged, everything=merged.agenda.link is not None and merged.agenda.link.original is None)
    return out


def _keep_plausible(heir: Case, merged: Ticket) -> None:
    """The customer may have taken a request back on the other ticket."""
    for name, theirs in merged.readings.items():
        fact, ours = heir.playbook.policy.facts.get(name), heir.ticket.readings.get(name)
        if fact and fact.sticky and ours and theirs.sure and theirs.sure.stamp > ours.newest.stamp:
            note_late(ours, theirs.sure.stamp, theirs.sure.reading)


def _inherit(heir: Case, merged: Ticket, *, everything: bool) -> None:
    """What was done for an order stays done, and so does what an original did for its incident, such as paging."""
    facts = heir.playbooks(merged.pinned_policy or heir.published).policy.facts
    for slot, value in (merged.before_simulation or merged.agenda).memory.items():
        fact = facts.get(slot.partition("@")[0])
        if fact and not fact.reset and (everything or fact.per):
            for agenda in heir.ticket.agendas:
                agenda.memory.setdefault(slot, value)
