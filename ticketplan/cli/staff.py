"""What the commands with which a person steps in have in common."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import command, emit, show

if TYPE_CHECKING:
    from ticketplan.domain.ticket import Ticket
    from ticketplan.installation import Installation
    from ticketplan.service.staff import Staff

_AS = "The user who does this, by name or address."

As = Annotated[str | None, typer.Option("--as", envvar="TICKETPLAN_USER", help=f"{_AS} The default is your login.")]
AsUser = Annotated[str, typer.Option("--as", envvar="TICKETPLAN_USER", help=_AS)]
Note = Annotated[str | None, typer.Option("--note", help="Why. It is kept beside the audit record.")]


@contextmanager
def at_work(
    subject: str, source: str | None, tenant: str, user: str | None, note: str | None, as_json: bool
) -> Iterator["Staff"]:
    """Afterwards, says where the ticket stands."""
    from ticketplan.domain.people import User
    from ticketplan.domain.summary import ticket_json, waiting_for
    from ticketplan.service.staff import Staff
    from ticketplan.store import tickets, users

    with options.installation() as here:
        with here.database.transaction(here.tenant(tenant)) as transaction:
            person = users.find(transaction, user) if user else User(getpass.getuser())
            before = tickets.find(transaction, subject, source)
        yield Staff(here.uow_factory, tenant, person, subject, source, note)
        [(ticket, replies)] = see_through(here, tenant, [before])
    if as_json:
        emit(ticket_json(ticket, replies))
        return
    agenda = ticket.agenda
    done = [name + " (simulated)" * (name in agenda.simulated) for name in agenda.done[len(before.agenda.done) :]]
    awaited = waiting_for(ticket) if ticket.standing == "waiting" else []
    standing = "with the workers" if ticket.standing == "working" else ticket.standing.replace("_", " ")
    show("Recorded." + (f" The agent then did {', '.join(done)}." if done else ""))
    show(f"{ticket.subject} is {standing}" + (f" for {', '.join(awaited)}." if awaited else "."))
    if ticket.standing == "handed_off":
        show(f"To let the agent go on with it: {command('ticket', 'hand-back', ticket.subject)}")


def see_through(here: "Installation", tenant: str, tickets: list["Ticket"]) -> list[tuple["Ticket", list[str]]]:
    """Embedded mode may have no workers but those that this command starts. A deployment has its own."""
    from ticketplan.cli.progress import Waiting
    from ticketplan.file_run import FileRun, Spool
    from ticketplan.store.runs import RunTerms

    with Spool([]) as spool:
        spool.tickets = {ticket.key: ticket.subject for ticket in tickets}
        run = FileRun(here.uow_factory, tenant, None, RunTerms(), spool)
        if here.settings.database_url is None:
            with Waiting(here, spool, workers=True, timeout=None) as waiting:
                run.wait(waiting)
        return list(run.results())
