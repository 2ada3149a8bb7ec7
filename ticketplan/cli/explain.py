"""`ticketplan explain`."""

from typing import Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import count, emit
from ticketplan.domain.errors import UsageError


def explain(
    ticket: options.TicketId,
    why_not: Annotated[
        str | None, typer.Option(metavar="ACTION", help="What kept this action out, and what would have led to it.")
    ] = None,
    decision: Annotated[
        int | None, typer.Option(metavar="N", help="Only the ticket's Nth decision, counted from 1.")
    ] = None,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Say why a ticket was handled as it was: the goals, the facts and their origins, and why this plan won."""
    from ticketplan.audit.explain.account import account_of
    from ticketplan.audit.explain.why_not import answer_why_not
    from ticketplan.cli.explain_ticket import show_account, show_answer
    from ticketplan.store import tickets

    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        found = tickets.find(transaction, ticket, source)
        account = account_of(transaction, found)
    moments = account.moments
    if decision is not None and not 1 <= decision <= len(moments):
        raise UsageError(
            f"--decision {decision}: {found.subject} has {count(len(moments), 'decision')}, counted from 1."
        )
    chosen = None if decision is None else moments[decision - 1]
    if why_not is not None:
        answer = answer_why_not(account, why_not, chosen)
        if as_json:
            emit(answer.to_json())
        else:
            show_answer(answer)
    elif as_json:
        emit(*account.to_json(chosen))
    else:
        show_account(account, chosen)
