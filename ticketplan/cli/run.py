"""`ticketplan run`."""

import signal
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from ticketplan.cli import options
from ticketplan.cli.audit_keys import sign_after_run
from ticketplan.cli.output import complain, count, emit, say
from ticketplan.cli.progress import Waiting, check_workers_can_start

if TYPE_CHECKING:
    from ticketplan.file_run import FileRun, Spool
    from ticketplan.installation import Installation
    from ticketplan.planner.policy.model import Policy
    from ticketplan.service.unit_of_work import UnitOfWorkFactory
    from ticketplan.store.runs import RunTerms


def run(
    files: options.Files,
    policy: Annotated[
        Path | None,
        typer.Option(help="A policy for these tickets. The default is the published one: at first, the starter."),
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Let writes go out. Without it they are simulated.")] = False,
    connections: options.Connections = None,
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
    from ticketplan.cli.results import show_results
    from ticketplan.domain.summary import ticket_json
    from ticketplan.file_run import FileRun, Spool
    from ticketplan.importers.files import read_file
    from ticketplan.policy_files import beyond_the_models, load_to_run
    from ticketplan.presence import workers_are_up
    from ticketplan.service.mail_threads import with_mails_placed

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    how = options.read_options(
        columns, encoding, source, dates, timezone, id=id_column, title=title_column, body=body_column
    )
    options.use_connections(connections)
    with options.installation(may_migrate=True) as here:
        own_workers = workers and not workers_are_up(here.settings.home)
        options.refuse_connections(connections, own_workers=own_workers)
        objections = partial(beyond_the_models, here.settings) if own_workers else None
        chosen = load_to_run(policy, objections) if policy else None
        items = (item for file in files for item in read_file(file, how))
        spool = here.enter_context(Spool(with_mails_placed(here.database, tenant, items, live=live)))
        for rejected in spool.rejected:
            complain(f"{rejected.where}: {rejected.reason}")
        begun = begin_run(here, tenant, chosen, live=live, own_workers=own_workers)
        working = FileRun(begun.uow_factory, tenant, begun.id, begun.terms, spool)
        with working.tidied_up(), Waiting(here, spool, workers=workers, timeout=timeout, run=begun.apart) as waiting:
            working.work(waiting)
        sign_after_run(here, tenant)
        if as_json:
            for ticket, replies in working.results():
                emit(ticket_json(ticket, replies))
        else:
            show_results(working.results(), begun.policy, tenant, policy)
        _report_input(working, spool, live=live, policy=policy)


class Run(NamedTuple):
    id: str
    terms: "RunTerms"
    policy: "Policy"
    apart: str | None
    """Its id, if its workers have queues of their own."""
    uow_factory: "UnitOfWorkFactory"


def begin_run(here: "Installation", tenant: str, chosen: "Policy | None", *, live: bool, own_workers: bool) -> Run:
    from ticketplan.store import policies, runs

    here.broker.declare(here.tenant(tenant))
    with here.database.transaction(tenant) as transaction:
        if chosen:
            chosen = policies.keep(transaction, chosen)
        in_force = chosen or policies.published(transaction)
        run_id = runs.start(transaction, terms := runs.RunTerms(live, chosen.hash if chosen else None))
    if own_workers:
        check_workers_can_start(here, in_force)
    # Only in an installation of its own, and live, may the run's workers do other tickets' work too.
    apart = run_id if here.settings.database_url or not live else None
    return Run(run_id, terms, in_force, apart, _uow_factory(here, apart if own_workers else None))


def _uow_factory(here: "Installation", run: str | None) -> "UnitOfWorkFactory":
    from ticketplan.consumers.brokers.factory import open_broker

    broker = here.enter_context(closing(open_broker(here.broker.config.model_copy(update={"run": run}))))
    # A deployment has registered its own helpdesks, and this machine's file may name others.
    return here.new_uow_factory(broker, with_helpdesks=bool(run or not here.settings.database_url))


def _report_input(working: "FileRun", spool: "Spool", *, live: bool, policy: Path | None) -> None:
    if working.repeated:
        advice = f" `ticketplan policy diff {policy}` shows how that policy would have handled them." * bool(policy)
        say(f"{count(working.repeated, 'event')} had been seen before, and none was taken in twice.{advice}")
    if working.updated:
        say(f"{count(working.updated, 'row')} had changed since, and the tickets were updated.")
    if working.went_live:
        say(f"{count(working.went_live, 'ticket')} that only dry runs had seen started afresh, live.")
    if alone := working.left_alone:
        say(f"A dry run changes no live ticket, so it left {count(len(alone), 'ticket')} alone. --live would not.")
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
