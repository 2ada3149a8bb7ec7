"""`ticketplan tenant`."""

from typing import Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import emit, listing, show

app = typer.Typer(no_args_is_help=True, help="Tenants share the workers and never see each other's data.")


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Lower-case letters, digits, - and _.")],
    policy: options.PolicyPath = None,
    as_json: options.Json = False,
) -> None:
    """Make a tenant, with an events queue of its own. Making one that exists changes nothing."""
    from ticketplan.policy_files import load_to_run
    from ticketplan.service.controller import inherit_restore
    from ticketplan.store import tenants

    first_policy = load_to_run(policy)
    with options.installation(sets_up=True) as here:
        if created := tenants.create(here.database, name, first_policy):
            inherit_restore(here.database, name)
        if here.settings.broker_url or not here.settings.database_url:
            here.broker.declare(name)
        queue = here.settings.consumers("").events_queue(name)
    if as_json:
        emit({"tenant": name, "created": created, "events_queue": queue})
    else:
        show(f"Tenant {name} {'is ready' if created else 'was there already'}. Its events queue is {queue}.")
        show(f"Give other commands --tenant {name}.")


@app.command("list")
def list_tenants(as_json: options.Json = False) -> None:
    """List the tenants and their events queues."""
    from ticketplan.store import tenants

    with options.installation() as here:
        names = [schedule.tenant for schedule in tenants.schedules(here.database)]
        queues = {name: here.settings.consumers("").events_queue(name) for name in names}
    with listing(as_json, "Tenant", "Events queue") as add:
        for name, queue in queues.items():
            add({"tenant": name, "events_queue": queue}, name, queue)
