"""`ticketplan audit erase`."""

import getpass
import re
import shlex
import time
from dataclasses import asdict
from datetime import timedelta
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import complain, count, emit, show
from ticketplan.domain.errors import UsageError
from ticketplan.domain.sanitiser import clean_text

if TYPE_CHECKING:
    from ticketplan.audit.erasure.eraser import Eraser
    from ticketplan.audit.erasure.ticket_eraser import Erased
    from ticketplan.installation import Installation

_TICKETS_SHOWN = 50


def erase(
    named: Annotated[str | None, typer.Argument(metavar="[TICKET]", help="The same as --ticket.")] = None,
    ticket: Annotated[str | None, typer.Option(metavar="ID", help="A ticket, by its id in its source.")] = None,
    customer: Annotated[str | None, typer.Option(metavar="ID_OR_EMAIL", help="All that a customer wrote.")] = None,
    older_than: Annotated[str | None, typer.Option(metavar="DAYS", help="Every ticket idle for this long.")] = None,
    reason: Annotated[str | None, typer.Option(help="Why. It stays on the chain, so name nobody.")] = None,
    by: Annotated[str | None, typer.Option(help="Who asks for it. The default is your login name.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would go, and change nothing.")] = False,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Erase customers' text for good. The log still verifies and replays."""
    from ticketplan.audit.erasure.eraser import Eraser
    from ticketplan.domain.keys import key_of
    from ticketplan.leftovers import clear_leftovers, out_of_reach

    given = [clean_text(one) for one in (named, ticket, customer, older_than) if one is not None]
    if len(given) != 1 or not given[0].strip():
        raise UsageError("Say what to erase, with one of --ticket ID, --customer ID_OR_EMAIL and --older-than DAYS.")
    if source and older_than is not None:
        raise UsageError("--source goes with --ticket or --customer. An age is erased in every source.")
    days = None if older_than is None else _days(older_than)
    why = reason or ("on request" if days is None else f"no activity for {days:g} days")
    with options.installation() as here:
        eraser = Eraser(here.database, here.tenant(tenant), by or _login(), why, dry_run)
        _fold_accepted_lists(here, tenant)
        keys = set()
        if days is not None:
            erased = chain.from_iterable(eraser.older_than(timedelta(days=days)))
        else:
            erased = chain(eraser.customer(given[0], source) if customer else eraser.ticket(given[0], source))
        for number, one in enumerate(erased):
            keys.add(key_of(one.source, one.ticket))
            if as_json:
                emit({"kind": "ticket"} | asdict(one))
            elif number < _TICKETS_SHOWN or one.work:
                show(_told(one, dry_run), "yellow" if one.work else None)
        _sum_up(eraser, list(out_of_reach(here, eraser.examples)), as_json)
        if not dry_run:
            clear_leftovers(here, tenant, keys)
    if customer and not (eraser.tickets or eraser.customer_records or eraser.quarantined):
        complain("Nothing is stored under that id or address. Check its spelling, and --tenant.")
        raise typer.Exit(1)


def _fold_accepted_lists(here: "Installation", tenant: str) -> None:
    """Until then nothing says whose their events are, and the text would come back."""
    from ticketplan.store.inbox import span

    if (last := here.database.run(tenant, span)[1]) is None:
        return
    from ticketplan.service.inbox import fold_next

    while (first := here.database.run(tenant, span)[0]) is not None and first <= last:
        # Ingest may have taken the rest, and not yet have committed it.
        if not fold_next(here.uow_factory, tenant):
            time.sleep(0.05)


def _days(text: str) -> float:
    match = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?(?:d|days?)?", text.strip().lower())
    if not match:
        raise UsageError(f"--older-than {text}: give a number of days, such as 365.")
    return float(match[1])


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        raise UsageError("Say who erases, with --by NAME.") from None


def _told(erased: "Erased", dry_run: bool) -> str:
    was = "would be" if dry_run else "was"
    what = "all its text" if erased.whole else "the customer's part of it"
    work = {
        None: "",
        "stopped": f" Its pending work {was} stopped, so the customer may still be waiting for an answer.",
        "planned_again": f" It {was} sent to be planned again without that.",
        "parked": f" It {was} parked, as it is unknown whether {erased.open_call} took effect: "
        f"look for the key {erased.call_key} at the remote.",
    }
    return f"{erased.ticket}: {what} {was} erased.{work[erased.work]}"


def _sum_up(eraser: "Eraser", files: list[str], as_json: bool) -> None:
    if as_json:
        names = "dry_run", "tickets", "customer_records", "quarantined", "spared", "still_mentioned"
        copies = {"examples": len(eraser.examples), "cases": len(eraser.cases), "out_of_reach": files}
        namesakes = {"same_id_elsewhere": [one._asdict() for one in eraser.namesakes]}
        emit({"kind": "summary"} | {name: getattr(eraser, name) for name in names} | copies | namesakes)
        return
    show(
        f"{'Would erase' if eraser.dry_run else 'Erased'} text from {count(eraser.tickets, 'ticket')}, "
        f"{count(eraser.customer_records, 'customer record')} and {count(eraser.quarantined, 'quarantined event')}.",
        "bold",
    )
    if eraser.spared:
        show(f"Left as they are, since they are still open: {count(eraser.spared, 'ticket')}.")
    if eraser.examples or eraser.cases:
        show(
            f"Also {count(len(eraser.examples), 'example')} in stored policies and {count(len(eraser.cases), 'case')} "
            "in stored evaluations. Your own files of examples and cases are out of reach: delete the text there too.",
            "yellow",
        )
    for file in files:
        show(f"Out of reach: {file}", "yellow")
    for source, customer_id in eraser.namesakes:
        how = shlex.join(["--customer", customer_id, "--source", source]) if source else "that record's address"
        show(
            f"Left alone: the id {customer_id} in {source or 'the imported records'}, which may be someone else's. "
            f"If it is the same person, erase again with {how}.",
            "yellow",
        )
    if eraser.still_mentioned:
        tickets = ", ".join(eraser.still_mentioned)
        show(f"The address still occurs in other people's tickets: {tickets}. --ticket erases one.", "yellow")
