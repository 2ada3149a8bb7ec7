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
    options,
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
from ticketplan.cli.chat.command import chat
from ticketplan.cli.evaluation import app as evaluation
from ticketplan.cli.output import complain
from ticketplan.domain.errors import CheckError, TicketplanError
from ticketplan.planner.errors import PolicyError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
nlp = typer.Typer(no_args_is_help=True, help="What the model reads, and teaching it.")
options.add_commands(nlp, {"extract": nlp_extract.extract, "train": nlp_train.train})
options.add_commands(
    app,
    {
        "run": run.run,
        "chat": chat,
        "read": read.read,
        "plan": plan.plan,
        "explain": explain.explain,
        "report": report.report,
        "status": status.status,
        "doctor": doctor.doctor,
        "pause": mode.pause,
        "resume": mode.resume,
        "mode": mode.app,
        "caps": caps.app,
        "bounce": caps.bounce,
        "policy": policy.app,
        "nlp": nlp,
        "kb": kb.app,
        "eval": evaluation.app,
        "audit": audit.app,
        "ticket": ticket.app,
        "approval": approvals.app,
        "parked": parked.app,
        "customers": customers.app,
        "sla": sla.app,
        "user": user.app,
        "tenant": tenant.app,
        "key": key.app,
        "connection": connection.app,
        "broker": broker.app,
        "up": workers.up,
        "serve": serve.serve,
        "mcp": mcp.mcp,
        "worker": workers.worker,
        "migrate": workers.migrate,
        "restored": restored.restored,
    },
)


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
