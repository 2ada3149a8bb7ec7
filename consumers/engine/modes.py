"""Shadow mode and dry runs. A simulation works on a copy of the agenda, which is thrown away when it ends."""

from typing import Any

from audit.records import Entry
from consumers.engine.case import Case
from consumers.engine.waiting import withdraw_all
from tickets.ticket import Intention, Ticket


def follow_mode(case: Case) -> None:
    ticket = case.ticket
    wanted = case.controls.all_in_shadow(ticket.source, (action.name for action in case.playbook.policy.actions))
    if wanted and not case.in_shadow:
        stop_gathering(case)
        begin_simulation(ticket)
        ticket.course, ticket.shadow = None, ticket.shadow or {}
        case.record(Entry("shadow", {}))
    elif case.in_shadow and not wanted:
        # People have been answering meanwhile, and may have done by hand what the agent would now do again.
        ticket.backlog = ticket.shadowed == ticket.heard
        if ticket.backlog:
            withdraw_all(case)
        ticket.course = None
        end_simulation(case)
    elif ticket.live and not wanted:
        end_simulation(case)
    ticket.shadowed = ticket.heard if wanted else None


def stop_gathering(case: Case) -> None:
    """An original that the agent leaves may never have paged, so the next report must not pass for its duplicate."""
    if (linked := case.ticket.agenda.link) and linked.original is None:
        case.commons.lock()
        case.commons.retire(case.ticket.key)


def begin_simulation(ticket: Ticket) -> None:
    ticket.before_simulation = ticket.before_simulation or ticket.agenda.model_copy(deep=True)


def end_simulation(case: Case) -> None:
    ticket = case.ticket
    if ticket.before_simulation:
        undone = ticket.agenda.done[len(ticket.before_simulation.done) :]
        ticket.agenda, ticket.before_simulation = ticket.before_simulation, None
        case.record(Entry("went_live", {"undone": undone, "backlog": ticket.backlog}))


def note_intention(ticket: Ticket, action: str, fields: dict[str, Any], *, replied: bool = False) -> None:
    ticket.shadow = ticket.shadow or {}
    intention = ticket.shadow.setdefault(action, Intention())
    intention.fields |= fields
    intention.replied |= replied
