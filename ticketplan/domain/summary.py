"""A ticket, and what it asks of people, as the command line and the API show them."""

from collections.abc import Iterator
from typing import Any

from ticketplan.domain.agent_state import PendingApproval
from ticketplan.domain.needs import needs_of
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.requests.clusters import unnumbered


def ticket_json(ticket: Ticket, replies: list[str] | None) -> dict[str, Any]:
    """`replies` are the texts that the agent has sent the customer, which are stored apart from the ticket."""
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
    } | conversation_json(ticket, replies)


def conversation_json(ticket: Ticket, replies: list[str] | None) -> dict[str, Any]:
    return {
        "replies": replies,
        "requests": [{"name": one.name, "status": one.status} for one in ticket.agenda.conversation.requests],
        "asks": asks_of(ticket),
        "resolved": ticket.is_resolved,
    }


def asks_of(ticket: Ticket) -> list[dict[str, Any]]:
    """The question that the customer has been sent, while the agent waits for its answer."""
    if ticket.is_with_people or ticket.parked or ticket.shadowed is not None:
        return []
    if (question := ticket.agenda.conversation.question) and question.sent_at:
        labels = question.listed.labels if question.listed else []
        request = question.request and unnumbered(question.request)[0]
        # "Do you want to ...?" numbers nothing.
        options = [] if question.kind == "clarify" and len(labels) == 1 else labels
        return [{"request": request, "name": question.name, "kind": question.kind, "options": options}]
    sent = [name for name, wait in ticket.agenda.waits.items() if wait.shown and not request_of(ticket, name)]
    return [
        {"request": None, "name": name, "kind": "value", "options": []} for name in sent[-1:] if not ticket.has_draft
    ]


def request_of(ticket: Ticket, step: str) -> str | None:
    """The label of the open request that puts its question with this step."""
    name, number = unnumbered(step)
    for one in ticket.agenda.conversation.open:
        if one.number == number and (name == f"{one.name}.confirm" or name.startswith(f"{one.name}.ask.")):
            return one.label
    return None


def waiting_for(ticket: Ticket) -> list[str]:
    awaited = [f"approval {one.id} of {name}" for name, one in ticket.approvals.items() if not one.granted_by]
    awaited += [f"someone to say what {name} is" for name in ticket.questions]
    awaited += [_of_the_customer(ticket, name) for name in ticket.agenda.waits]
    awaited += ["the customer to say which request they mean"] * bool(ticket.agenda.conversation.unclear)
    awaited += [
        f"{'the answer to' if one.remote else 'the specialists of'} {name}" for name, one in ticket.missions.items()
    ]
    awaited += dict.fromkeys(hold.line.awaited for hold in ticket.holds.values())
    awaited += ["someone to send the draft"] * ticket.has_draft
    return awaited + ["its ticket.created event"] * (ticket.created is None)


def _of_the_customer(ticket: Ticket, step: str) -> str:
    if not (label := request_of(ticket, step)):
        return f"the customer's answer to {step}"
    answer = unnumbered(step)[0].partition(".ask.")[2]
    return f"the customer to give {answer} for {label}" if answer else f"the customer to confirm {label}"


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
