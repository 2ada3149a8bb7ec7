"""A ticket, and what it asks of people, as the command line and the API show them."""

from collections.abc import Iterator
from typing import Any

from ticketplan.domain.agent_state import PendingApproval
from ticketplan.domain.needs import needs_of
from ticketplan.domain.ticket import Ticket


def ticket_json(ticket: Ticket) -> dict[str, Any]:
    return {
        "ticket": ticket.subject,
        "source": ticket.source,
        "facts": ticket.facts,
        "actions": ticket.agenda.done,
        "outcome": ticket.standing,
        "reason": ticket.parked or ticket.agenda.handed_off or ("backlog" if ticket.backlog else None),
        "simulated": ticket.agenda.simulated,
        "fields": ticket.fields(),
        "waiting_for": waiting_for(ticket),
        "needs": needs_of(ticket),
        "unanswered_since": ticket.unanswered_since,
        "draft": ticket.agenda.draft_number if ticket.has_draft else None,
        "shadow": ticket.shadowed is not None,
        "duplicate_of": ticket.agenda.link.original if ticket.agenda.link else None,
        "merged_into": ticket.merged[1] if ticket.merged else None,
        "specialists": list(runs_json(ticket)),
    }


def waiting_for(ticket: Ticket) -> list[str]:
    awaited = [f"approval {one.id} of {name}" for name, one in ticket.approvals.items() if not one.granted_by]
    awaited += [f"someone to say what {name} is" for name in ticket.questions]
    awaited += [f"the customer's answer to {name}" for name in ticket.agenda.waits]
    awaited += [
        f"{'the answer to' if one.remote else 'the specialists of'} {name}" for name, one in ticket.missions.items()
    ]
    awaited += dict.fromkeys(hold.line.awaited for hold in ticket.holds.values())
    awaited += ["someone to send the draft"] * ticket.has_draft
    return awaited + ["its ticket.created event"] * (ticket.created is None)


def runs_json(ticket: Ticket) -> Iterator[dict[str, Any]]:
    """The specialists of the steps that are under way."""
    shown = {"specialist", "parent", "status", "turns", "tokens", "until", "subtasks"}
    for action, async_step in ticket.missions.items():
        for run in async_step.runs.values():
            calling = run.lookup.tool if run.lookup else "delegate" if run.children else None
            yield {"run": run.id, "action": action, "calling": calling} | run.model_dump(mode="json", include=shown)


def approval_json(ticket: Ticket, action: str, approval: PendingApproval) -> dict[str, Any]:
    shown = {"id", "arguments", "role", "person", "asked_at", "until", "live"}
    about = {"ticket": ticket.subject, "source": ticket.source, "action": action}
    return about | approval.model_dump(mode="json", include=shown)
