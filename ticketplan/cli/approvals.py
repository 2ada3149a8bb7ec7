"""`ticketplan approval`."""

from typing import Annotated

import typer

from ticketplan.cli import options, staff
from ticketplan.cli.output import call_in_words, command, listing, show

app = typer.Typer(no_args_is_help=True, help="Approve or deny the calls that wait for a person.")

ApprovalId = Annotated[str, typer.Argument(metavar="ID", help="From `approval list`. It stands for one exact call.")]


@app.command("list")
def list_approvals(
    user: Annotated[str | None, typer.Option("--for", help="Only those that this user may answer.")] = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """List the calls that wait for an approval, each exactly as it would be made."""
    from ticketplan.domain.needs import open_approvals
    from ticketplan.domain.people import why_not_approver
    from ticketplan.domain.summary import approval_json
    from ticketplan.store import terms, tickets, users

    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        approver = users.find(transaction, user) if user else None
        asking, everyone = list(tickets.asking(transaction)), users.everyone(transaction)
        waiting = [
            (ticket, action, approval, any(not why_not_approver(one, approval, ticket, requester) for one in everyone))
            for ticket, requester in zip(asking, terms.read(transaction, asking).requesters, strict=True)
            for action, approval in open_approvals(ticket)
            if approver is None or why_not_approver(approver, approval, ticket, requester) is None
        ]
    headers = "Ticket", "ID", "Action", "Call", "Who decides", "Expires (UTC)"
    with listing(as_json, *headers, empty="No approval is waiting.") as add:
        for ticket, action, approval, possible in waiting:
            add(
                approval_json(ticket, action, approval),
                ticket.subject,
                approval.id,
                action + ("" if approval.live else " (dry run)"),
                call_in_words(approval.arguments) if approval.arguments else "",
                (approval.person or f"any {approval.role or 'user'}")
                + " (there is none: see `user create`)" * (not possible),
                f"{approval.until:%Y-%m-%d %H:%M}" if approval.until else "",
            )
    if waiting and not as_json:
        example = command("approval", "approve", waiting[0][0].subject, waiting[0][2].id, "--as", user or "USER")
        show(f"\nTo approve one: {example}")


@app.command()
def approve(
    ticket: options.TicketId,
    approval: ApprovalId,
    user: staff.AsUser,
    note: staff.Note = None,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Let that one call be made, once."""
    with staff.at_work(ticket, source, tenant, user, note, as_json) as person:
        person.answer_approval(approval, granted=True)


@app.command()
def deny(
    ticket: options.TicketId,
    approval: ApprovalId,
    user: staff.AsUser,
    note: staff.Note = None,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Refuse that call for good. The planner looks for another way, or hands the ticket off."""
    with staff.at_work(ticket, source, tenant, user, note, as_json) as person:
        person.answer_approval(approval, granted=False)
