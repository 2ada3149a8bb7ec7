"""An edit of a helpdesk's ticket is a call. These turn one into the other, and back."""

from typing import Any

from ticketplan.audit.records import payloads
from ticketplan.domain.agent_state import PendingCall
from ticketplan.domain.keys import timestamp
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.ticket import Ticket
from ticketplan.engine.context import TicketContext
from ticketplan.engine.edits import Prepared, apply
from ticketplan.engine.steps import Advance
from ticketplan.planner.policy.model import Action


def arguments_of(ticket: Ticket, edit: Prepared) -> dict[str, Any] | None:
    """None if there is nothing to send."""
    now = ticket.fields()
    changes = edit.changes(now)
    if not (changes or edit.text):
        return None
    known = {name: now["tags"] or [] if name == "tags" else _known(ticket, name, now) for name in changes}
    known = {name: values for name, values in known.items() if values or name == "tags"}
    return {"text": edit.text, "public": edit.public, "fields": changes, "known": known}


def written(ctx: TicketContext, action: Action, intent: PendingCall, outcome: Outcome) -> Advance | None:
    ticket, edit, result = ctx.ticket, Prepared.model_validate(intent.edit), outcome.result or {}
    for name, value in result.get("changed_meanwhile", {}).items():
        ticket.reported[name], ticket.claimed[name] = (ticket.latest, value), ticket.latest
        for agenda in ticket.agendas:
            agenda.written.pop(name, None)
    # Also what a person changed while the call was out. The helpdesk's next event settles which came last.
    unwritten = edit.fields if result.get("fields_refused") else list(filter(ticket.belongs_to_a_person, edit.fields))
    edit.fields = {name: value for name, value in edit.fields.items() if name not in unwritten}
    overtaken = intent.heard != ticket.heard
    if overtaken:
        # The customer's new message reopens the ticket, whatever this write has just said.
        edit.fields.pop("status", None)
    ticket.sent_at |= dict.fromkeys(edit.fields, timestamp(ctx.now))
    left = sorted({name.partition(".")[0] for name in unwritten})
    data: payloads.ActionDetails = {"try": intent.tries, "helpdesk": ticket.source}
    data |= {"not_written": left} if left else {}
    data |= {"not_posted": True} if result.get("not_posted") else {}
    attached = {"error": outcome.reason} if outcome.reason else {}
    return apply(ctx, action, edit, intent.before, intent.remember, data=data, attached=attached, overtaken=overtaken)


def _known(ticket: Ticket, name: str, now: dict[str, Any]) -> list[Any]:
    """What the helpdesk may hold if nobody has changed the field. Empty if Ticketplan was never told."""
    values = [now[name]] if name in now else []
    if name == "status":
        # Helpdesks open a ticket by themselves on a reply, and not all reopen one when the customer writes.
        last = (said[name][1] for said in (ticket.reported, ticket.agenda.written) if name in said)
        values += ["new", "open", *last]
    return values + [None] * (name == "priority" and now[name] == "normal")
