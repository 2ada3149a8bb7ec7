"""`ticketplan chat`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import Complaints, say
from ticketplan.domain.errors import TicketplanError, UsageError

if TYPE_CHECKING:
    from ticketplan.cli.chat.desk import Customer, Desk
    from ticketplan.installation import Installation

_NOBODY = "customer@example.test"


def chat(
    policy: Annotated[
        Path | None,
        typer.Option(help="A policy file or folder. The default is the published one: at first, the starter."),
    ] = None,
    email: Annotated[str | None, typer.Option(help=f"Your address as the customer. The default is {_NOBODY}.")] = None,
    verified: Annotated[
        bool | None,
        typer.Option(
            "--verified/--unverified", help="Whether you are known to be that customer. You are, unless it is live."
        ),
    ] = None,
    record: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="More of your customer record, such as id or tier.")
    ] = None,
    connections: options.Connections = None,
    live: Annotated[bool, typer.Option("--live", help="Open a real ticket, and let writes go out.")] = False,
    user: Annotated[
        str | None, typer.Option("--as", envvar="TICKETPLAN_USER", help="The user who steps in on a stored ticket.")
    ] = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Talk to the agent as a customer, and see what it reads and plans. Reads are made, and writes are only shown."""
    from ticketplan.cli.chat.desk import Customer
    from ticketplan.cli.chat.lines import HELP, turn_of
    from ticketplan.cli.chat.transcript import show_turn

    if live and not email:
        raise UsageError("--live opens a real ticket, so say whose it is with --email.")
    customer = Customer.of(
        email or _NOBODY, options.pairs(record, "--record", "KEY=VALUE"), not live if verified is None else verified
    )
    options.use_connections(connections)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    complaints, is_typed = Complaints(), sys.stdin.isatty()
    with options.installation(may_migrate=True) as here:
        desk = _open_desk(here, tenant, policy, customer, user, live=live, connections=connections)
        who = f"{customer.record['email']}, {'verified' if customer.verified else 'not verified'}"
        say(f"You are {who}. /help lists the commands.")
        for line in _lines(is_typed=is_typed):
            if line == "/quit":
                break
            try:
                if line == "/help":
                    say(HELP)
                elif line == "/new":
                    desk.new_ticket()
                    say("The next message opens a new ticket.")
                else:
                    records = desk.play(turn_of(line, desk.ticket))
                    show_turn(line, desk, records, as_json=as_json, echoes=not (is_typed and sys.stdout.isatty()))
            except TicketplanError as error:
                complaints.add(str(error))
    if complaints.count and not is_typed:
        raise typer.Exit(1)


def _open_desk(
    here: "Installation",
    tenant: str,
    path: Path | None,
    customer: "Customer",
    user: str | None,
    *,
    live: bool,
    connections: Path | None,
) -> "Desk":
    from ticketplan.actions.kinds import Call
    from ticketplan.actions.registry import installed_kinds
    from ticketplan.cli.chat.trial import TrialDesk
    from ticketplan.embedded.servers import has_database
    from ticketplan.engine.context import Playbook
    from ticketplan.policy_files import beyond_the_models, load_to_run
    from ticketplan.presence import workers_are_up
    from ticketplan.store import policies

    settings = here.settings
    if path is None and (live or settings.database_url or has_database(settings.home)):
        with here.database.transaction(here.tenant(tenant)) as transaction:
            policy = policies.published(transaction)
    else:
        policy = load_to_run(path, lambda it: beyond_the_models(settings, it))
    playbook = Playbook(policy, installed_kinds())
    kinds = map(playbook.kind, policy.actions)
    # Only the installation knows the `once` keys and keeps the log, and only its workers run asynchronous steps.
    if not (live or any(isinstance(kind, Call) and kind.goes_on for kind in kinds)):
        say(f"This is a trial of the policy {policy.name}: reads are made, writes are only shown, and nothing is kept.")
        return TrialDesk(here, tenant, playbook, customer)
    options.refuse_connections(connections, own_workers=not workers_are_up(settings.home))
    from ticketplan.cli.chat.stored import StoredDesk

    desk = StoredDesk(here, tenant, policy if path else None, customer, user, live=live)
    say(f"The policy is {policy.name}. " + ("This is live: writes go out." if live else "This is a dry run."))
    return desk


def _lines(*, is_typed: bool) -> Iterator[str]:
    from ticketplan.domain.sanitiser import clean_text

    if is_typed:
        with suppress(ImportError):
            import readline  # noqa: F401  # It gives `input` editing and a history.
    with suppress(AttributeError):
        sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            if line := clean_text(input("\nyou> " if is_typed and sys.stdout.isatty() else "")).strip("\ufeff \t\r"):
                yield line
