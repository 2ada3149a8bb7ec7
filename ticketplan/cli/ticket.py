"""`ticketplan ticket`."""

from typing import Annotated

import typer

from ticketplan.cli import options, staff
from ticketplan.cli.output import emit, listing
from ticketplan.domain.errors import UsageError
from ticketplan.planner.policy.values import spell

app = typer.Typer(
    no_args_is_help=True, help="Look at a ticket, or step in: answer a question, correct a fact, take over or cancel."
)

Overrule = Annotated[bool, typer.Option("--overrule", help="Even though a colleague was first.")]


@app.command()
def show(
    ticket: options.TicketId,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Show where a ticket stands: its requests, its replies and what it waits for. `audit show` tells why."""
    from ticketplan.cli.results import show_ticket
    from ticketplan.store import summaries, tickets

    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        found = tickets.find(transaction, ticket, source)
        shown = summaries.of_ticket(transaction, found)
    if as_json:
        emit(shown)
    else:
        show_ticket(found, shown["replies"])


@app.command()
def inbox(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """List the tickets that need a person. The customer who has waited longest comes first."""
    from ticketplan.store import summaries, tickets

    with (
        listing(as_json, "Ticket", "Needs", "Unanswered since", "With", empty="No ticket needs a person.") as add,
        options.tenant_transaction(tenant, snapshot=True) as transaction,
    ):
        for shown in summaries.of_tickets(transaction, tickets.needing_people(transaction)):
            since, fields = (shown["unanswered_since"] or "")[:16].replace("T", " "), shown["fields"]
            add(
                shown,
                shown["ticket"],
                ", ".join(shown["needs"]),
                since,
                fields.get("assignee") or fields.get("team") or "",
            )


@app.command()
def questions(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """List the unsure facts on which a plan depends. `ticket correct` answers one."""
    from ticketplan.store import tickets

    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        asked = [(one, fact, values) for one in tickets.asking(transaction) for fact, values in one.questions.items()]
    with listing(as_json, "Ticket", "Fact", "It may be", empty="No question is waiting.") as add:
        for ticket, fact, values in asked:
            add(
                {"ticket": ticket.subject, "source": ticket.source, "fact": fact, "plausible": values},
                ticket.subject,
                fact,
                ", ".join(map(spell, values)),
            )


@app.command()
def correct(
    ticket: options.TicketId,
    facts: Annotated[list[str] | None, typer.Argument(metavar="FACT=VALUE...")] = None,
    withdraw: Annotated[list[str] | None, typer.Option(metavar="FACT", help="Take back a correction.")] = None,
    overrule: Overrule = False,
    user: staff.As = None,
    note: staff.Note = None,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Set any fact. Your word outranks the record and the model, and the ticket is planned again."""
    given: dict[str, str | None] = {
        **options.pairs(facts, "ticket correct", "FACT=VALUE"),
        **dict.fromkeys(withdraw or ()),
    }
    if not given:
        raise UsageError(f"Name a fact, as in `ticket correct {ticket} intent=refund`.")
    with staff.at_work(ticket, source, tenant, user, note, as_json) as person:
        person.correct(given, overrule=overrule)


@app.command("take-over")
def take_over(
    ticket: options.TicketId,
    overrule: Overrule = False,
    user: staff.As = None,
    note: staff.Note = None,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Take the ticket. The agent sends the customer nothing more; internal goals such as escalation go on."""
    with staff.at_work(ticket, source, tenant, user, note, as_json) as person:
        person.take_over(overrule=overrule)


@app.command("mark-answered")
def mark_answered(
    ticket: options.TicketId,
    user: staff.As = None,
    note: staff.Note = None,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Note that the customer was answered by other means, or needs no answer."""
    with staff.at_work(ticket, source, tenant, user, note, as_json) as person:
        person.mark_answered()


@app.command("hand-back")
def hand_back(
    ticket: options.TicketId,
    unlock: Annotated[bool, typer.Option("--unlock", help="Also let it change the fields that people set.")] = False,
    user: staff.As = None,
    note: staff.Note = None,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Give the ticket back to the agent, after a hand-off, a takeover or a cancellation."""
    with staff.at_work(ticket, source, tenant, user, note, as_json) as person:
        person.hand_back(unlock=unlock)


@app.command()
def cancel(
    ticket: options.TicketId,
    specialist: Annotated[str | None, typer.Option(metavar="RUN", help="Stop only this specialist.")] = None,
    user: staff.As = None,
    note: staff.Note = None,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Stop the plan, with its approvals, waits, retries and specialists. Nothing more is done until `hand-back`."""
    with staff.at_work(ticket, source, tenant, user, note, as_json) as person:
        if specialist is None:
            person.cancel()
        else:
            person.cancel_specialist(specialist)


@app.command()
def specialists(
    ticket: options.TicketId,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Show how far the ticket's specialists are. `audit show` tells of those whose step has ended."""
    from ticketplan.domain.summary import runs_json
    from ticketplan.store import tickets

    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        runs = list(runs_json(tickets.find(transaction, ticket, source)))
    headers = "Run", "Specialist", "Called by", "Status", "Turns", "Tokens", "Plan"
    with listing(as_json, *headers, empty="No specialist is at work.") as add:
        for run in runs:
            status = f"calling {run['calling']}" if run["calling"] else run["status"].replace("_", " ")
            plan = "\n".join(f"{one['name']} ({one['state']})" for one in run["subtasks"])
            add(
                run,
                run["run"],
                run["specialist"],
                run["parent"] or run["action"],
                status,
                run["turns"],
                run["tokens"],
                plan,
            )
