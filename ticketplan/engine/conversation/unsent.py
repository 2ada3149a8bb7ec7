"""A step whose text is gathered has not yet had its effect. If that text cannot go out, the step is still to do."""

from collections.abc import Iterable

from ticketplan.domain.ticket import Ticket


def note_unsent(ticket: Ticket, slots: Iterable[str]) -> None:
    """Call it before the step is remembered in these slots."""
    agenda = ticket.agenda
    agenda.unsent = {slot: agenda.memory.get(slot) for slot in slots} | agenda.unsent


def drop_unsent(ticket: Ticket) -> None:
    """Forget the steps with their texts, so that they run again after a hand-back, or on the target of a merge."""
    agenda, call = ticket.agenda, ticket.intent
    if call and call.open and call.edit and call.edit.get("reply"):
        return  # They are on their way.
    for slot, before in agenda.unsent.items():
        agenda.memory.pop(slot, None)
        agenda.memory |= {} if before is None else {slot: before}
    agenda.unsent, agenda.conversation.gathered = {}, []
