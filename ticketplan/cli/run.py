"""`ticketplan run`."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.audit_signing import sign_after_run
from ticketplan.cli.output import complain, count, emit, say
from ticketplan.cli.waiting import Waiting, check_workers_can_start

if TYPE_CHECKING:
    from ticketplan.running import Run, Spool


def run(
    files: options.Files,
    policy: Annotated[
        Path | None,
        typer.Option(help="A policy for these tickets. The default is the published one: at first, the starter."),
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Let writes go out. Without it they are simulated.")] = False,
    tenant: options.Tenant = "default",
    workers: Annotated[bool, typer.Option(help="Start workers here, unless `up` runs in this home.")] = True,
    timeout: Annotated[float | None, typer.Option(min=0, help="Stop waiting after this many seconds.")] = None,
    source: options.Source = None,
    id_column: options.IdColumn = None,
    title_column: options.TitleColumn = None,
    body_column: options.BodyColumn = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    dates: options.Dates = None,
    timezone: options.Timezone = "UTC",
    as_json: options.Json = False,
) -> None:
    """Send the files' tickets through the queues and workers, and wait until each is at rest."""
    from consumers.threads import with_mails_placed
    from helpdesks.files import read_file
    from store import policies
    from store.events import Terms
    from ticketplan.cli.results import show_results
    from ticketplan.policy_files import beyond_the_models, load_to_run
    from ticketplan.presence import workers_are_up
    from ticketplan.running import Run, Spool
    from tickets.summary import ticket_json

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    how = options.read_options(
        columns, encoding, source, dates, timezone, id=id_column, title=title_column, body=body_column
    )
    with options.installation(may_migrate=True) as here:
        own_workers = workers and not workers_are_up(here.settings.home)
        chosen = policy and load_to_run(
            policy, lambda it: beyond_the_models(here.settings, it) if own_workers else iter(())
        )
        items = (item for file in files for item in read_file(file, how))
        spool = here.enter_context(Spool(with_mails_placed(here.database, tenant, items)))
        for rejected in spool.rejected:
            complain(f"{rejected.where}: {rejected.reason}")
        here.broker.declare(here.tenant(tenant))
        with here.database.transaction(tenant) as transaction:
            if chosen:
                chosen = policies.keep(transaction, chosen)
            in_force = chosen or policies.published(transaction)
        if own_workers:
            check_workers_can_start(here, in_force)
        working = Run(here.desk, tenant, Terms(live, chosen.hash if chosen else None), spool)
        with Waiting(here, spool, workers=workers, timeout=timeout) as waiting:
            working.work(waiting)
        sign_after_run(here, tenant)
        if as_json:
            for ticket in working.results():
                emit(ticket_json(ticket))
        else:
            show_results(working.results(), in_force, tenant, policy)
        _report_input(working, spool, live=live, policy=policy)


def _report_input(working: "Run", spool: "Spool", *, live: bool, policy: Path | None) -> None:
    if working.repeated:
        advice = " What a dry run had only simulated is now done." * live
        if policy and not live:
            advice = f" `ticketplan policy diff {policy}` shows how that policy would have handled them."
        say(f"{count(working.repeated, 'event')} had been seen before, and none was taken in twice.{advice}")
    if differing := working.contradicted:
        complain(
            f"{count(len(differing), 'event')} (first, of ticket {differing[0]}) had a known id and another text, "
            "which was not read. Give new events new ids, or name a different file's origin with --source."
        )
    for reason in working.quarantined:
        complain(f"An event was refused: {reason}")
    if refused := len(spool.rejected) + len(working.quarantined):
        complain(f"{count(refused, 'event')} could not be used. `ticketplan parked list` shows what is in quarantine.")
    if refused or differing:
        raise typer.Exit(1)
