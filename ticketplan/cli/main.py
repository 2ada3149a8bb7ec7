"""The `ticketplan` command, and how errors become exit statuses."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Annotated

import typer

from ticketplan.cli import (
    approvals,
    audit,
    broker,
    caps,
    connection,
    customers,
    doctor,
    explain,
    kb,
    key,
    mcp,
    mode,
    nlp_extract,
    nlp_train,
    parked,
    plan,
    policy,
    read,
    report,
    restored,
    run,
    serve,
    sla,
    status,
    tenant,
    ticket,
    user,
    workers,
)
from ticketplan.cli.evaluation import app as evaluation
from ticketplan.cli.output import complain
from ticketplan.domain.errors import CheckError, TicketplanError
from ticketplan.planner.errors import PolicyError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(run.run)
app.command()(read.read)
app.command()(plan.plan)
app.command()(explain.explain)
app.command()(report.report)
app.command()(status.status)
app.command()(doctor.doctor)
app.command()(mode.pause)
app.command()(mode.resume)
app.add_typer(mode.app, name="mode")
app.add_typer(caps.app, name="caps")
app.add_typer(caps.bounce, name="bounce")
app.add_typer(policy.app, name="policy")
nlp = typer.Typer(no_args_is_help=True, help="What the model reads, and teaching it.")
nlp.command()(nlp_extract.extract)
nlp.command()(nlp_train.train)
app.add_typer(nlp, name="nlp")
app.add_typer(kb.app, name="kb")
app.add_typer(evaluation.app, name="eval")
app.add_typer(audit.app, name="audit")
app.add_typer(ticket.app, name="ticket")
app.add_typer(approvals.app, name="approval")
app.add_typer(parked.app, name="parked")
app.add_typer(customers.app, name="customers")
app.add_typer(sla.app, name="sla")
app.add_typer(user.app, name="user")
app.add_typer(tenant.app, name="tenant")
app.add_typer(key.app, name="key")
app.add_typer(connection.app, name="connection")
app.add_typer(broker.app, name="broker")
app.command()(workers.up)
app.command()(serve.serve)
app.command()(mcp.mcp)
app.command()(workers.worker)
app.command()(workers.migrate)
app.command()(restored.restored)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ticketplan {version('ticketplan')}")
        raise typer.Exit


@app.callback()
def _ticketplan(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Works support tickets: a model reads, a planner decides, and every step is audited."""


def main() -> None:
    # Start-up makes many objects and no garbage. Collecting then, and again at exit, cost a third of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Tickets and policies hold characters that the terminal's encoding may lack.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="ticketplan")
    except (TicketplanError, PolicyError) as error:
        complain(str(error))
        sys.exit(1 if isinstance(error, CheckError) else 2)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        complain(f"{error.filename or 'A file'} cannot be written: its disk is full ({error.strerror}).")
        sys.exit(2)
