"""A person sends a reply that the agent left as a draft. It travels as a step, so it is sent once and is on record."""

from ticketplan.actions.kinds import Edit
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.errors import CheckError
from ticketplan.domain.field_groups.staff import Release
from ticketplan.engine.context import REPLY_STEP, TicketContext
from ticketplan.planner.policy.model import Action


def release(ctx: TicketContext, wanted: Release, note: str | None = None) -> None:
    """Call `wake` afterwards."""
    ticket = ctx.ticket
    if ticket.release:
        raise CheckError(f"{ticket.release.by} is already sending the draft of {ticket.subject}.")
    if why := _why_not(ctx, wanted):
        raise CheckError(f"The draft of {ticket.subject} cannot be sent: {why}.")
    ticket.release = wanted
    attached = {"text": wanted.text} | ({"note": note} if note else {})
    ctx.record(Entry("release", {"action": wanted.action, "by": wanted.by}, attached))


def released(ctx: TicketContext) -> Action | None:
    """The action whose draft is to go out now. A release that no longer fits the ticket is dropped."""
    ticket = ctx.ticket
    if ticket.release and (why := _why_not(ctx, ticket.release)):
        ctx.record(Entry("release", {"action": ticket.release.action, "by": ticket.release.by, "void": why}))
        ticket.release = None
    return ctx.playbook.action(ticket.release.action) if ticket.release else None


def _why_not(ctx: TicketContext, wanted: Release) -> str | None:
    ticket, playbook = ctx.ticket, ctx.playbook
    action = next((one for one in (*playbook.policy.actions, REPLY_STEP) if one.name == wanted.action), None)
    reasons = {
        "the customer has written since": wanted.revision != ticket.text_revision,
        "it has changed since you read it": wanted.draft not in (None, ticket.agenda.draft_number),
        "it has been sent, or a person has the ticket": not ticket.has_draft or ticket.is_inactive,
        "the ticket is parked or closed": ticket.parked or ticket.reported_status == "closed",
        "the policy no longer has that reply": action is None or not isinstance(playbook.kind(action), Edit),
        "the agent is in shadow mode": ctx.in_shadow or (action and ctx.mode_of(action) == "shadow"),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
