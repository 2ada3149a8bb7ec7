"""`ticketplan up`, `worker` and `migrate`."""

import getpass
import os
import signal
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import command, emit, say, show, show_result
from ticketplan.cli.serve import Host, Port
from ticketplan.gateway.listener import HOST, PORT, address_of, listen
from ticketplan.supervisor import SUPERVISED, Role, Supervisor, follow_supervisor

_CALL_GRACE = 25.0


def up(
    policy: Annotated[Path | None, typer.Option(help="Publish this policy first.")] = None,
    host: Host = HOST,
    port: Port = PORT,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Run the console, the API and every role here until stopped. Other commands in this home use its servers."""
    listener = listen(host, port)
    import structlog

    from ticketplan.checkpoints import worker_environment
    from ticketplan.cli.progress import check_workers_can_start
    from ticketplan.consumers.worker_loop import WorkerLoop
    from ticketplan.gateway.access import links
    from ticketplan.gateway.server import in_background
    from ticketplan.gateway_setup import wiring
    from ticketplan.policy_files import beyond_the_models, load_to_run
    from ticketplan.presence import announce_workers
    from ticketplan.probes import counting, exposing
    from ticketplan.store import policies
    from ticketplan.telemetry import tracing
    from ticketplan.telemetry.logs import configure_logs

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, options.installation(may_migrate=True, quiet=True) as here:
        chosen = policy and load_to_run(policy, lambda it: beyond_the_models(here.settings, it))
        here.broker.declare(here.tenant(tenant))
        check_workers_can_start(here)
        if chosen:
            with here.database.transaction(tenant) as transaction:
                policies.publish(transaction, chosen, note="ticketplan up", by=getpass.getuser())
        here.enter_context(announce_workers(here.settings.home))
        here.enter_context(counting(here.settings))
        signing = worker_environment(here.settings)
        supervisor = here.enter_context(Supervisor(here.database_url, here.broker_url, None, _CALL_GRACE, **signing))
        supervisor.hire(*Role)
        configure_logs(here.settings.log_level, "gateway")
        tracing.export_spans("gateway")
        worker_loop = WorkerLoop()
        here.enter_context(exposing(here.settings, worker_loop, here.gauges()))
        url = address_of(listener)
        here.enter_context(in_background(wiring(here, alone=True), listener))
        console, link = here.settings.public_url or url.replace("//0.0.0.0:", "//127.0.0.1:"), None
        # Anything else may be a log, and the link makes its reader an admin.
        if as_json or sys.stdout.isatty():
            with here.database.transaction(tenant) as transaction:
                link = links.create(transaction, console)
        queue = here.broker.config.events_queue(tenant)
        # The embedded broker's address holds no secret. Any other is the user's own.
        address = None if here.settings.broker_url else here.broker_url
        structlog.get_logger().info("serving", installation=here.name)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: worker_loop.stop())
        if as_json:
            emit({"url": url, "sign_in_url": link, "events_queue": queue, "broker_url": address})
        else:
            if link:
                show("Ticketplan is up. This link opens the console and signs you in, once:")
                show(f"\n  {link}\n", "bold")
            else:
                show(f"Ticketplan is up at {console}. `{command('user', 'link')}` prints a link that signs you in.")
            show(f"POST events to {url}/v1/events, with a key from `{command('key', 'create')}`,")
            show(f"or publish them to {queue}" + (f" at {address}" if address else "") + ".")
            show("Ctrl-C stops it.")
        while not worker_loop.is_stopping:
            supervisor.tend()
            worker_loop.heartbeat()
            time.sleep(0.25)
        say("Stopping.")


def worker(role: Annotated[Role, typer.Argument(help="Any number of each may run, on any machines.")]) -> None:
    """Run one role until SIGTERM."""
    supervised = os.environ.pop(SUPERVISED, None) is not None
    if supervised:
        follow_supervisor()
    from ticketplan.roles import run_role
    from ticketplan.settings import load_settings

    settings = load_settings()
    if role is Role.NLP and not settings.broker_url:
        from ticketplan.installation import check_embedded

        check_embedded(settings)
    raise typer.Exit(run_role(role, settings, supervised=supervised))


def migrate(as_json: options.Json = False) -> None:
    """Bring the database up to date. It is safe to run again, and from several machines at once."""
    from ticketplan.store.database import SCHEMA_VERSION
    from ticketplan.store.tenants import DEFAULT_TENANT

    with options.installation(sets_up=True) as here:
        here.migrate()
        if here.settings.broker_url:
            here.broker.declare(DEFAULT_TENANT)
    show_result(as_json, {"schema": SCHEMA_VERSION}, f"The database is up to date (schema {SCHEMA_VERSION}).")
