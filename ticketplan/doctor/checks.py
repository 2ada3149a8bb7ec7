"""Runs the checks in turn. Those that need what has just been found broken are left out."""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial

from ticketplan.actions.connections import Connections
from ticketplan.actions.probes import probe
from ticketplan.connectors import base
from ticketplan.doctor import machine
from ticketplan.doctor.broker import broker_health, reach_broker
from ticketplan.doctor.database import database_health
from ticketplan.doctor.findings import Finding, checked, warning, wrong
from ticketplan.doctor.tenant import tenant
from ticketplan.domain.errors import TicketplanError, UsageError
from ticketplan.installation import Installation
from ticketplan.planner.errors import PolicyError
from ticketplan.settings import load_settings
from ticketplan.store import tenants


def examine(say: Callable[[str], None]) -> Iterator[Finding]:
    try:
        settings = load_settings()
    except UsageError as error:
        yield Finding("settings", "wrong", str(error))
        return
    yield from checked("settings", partial(machine.environment, settings))
    with Installation(settings, say) as here:
        database = yield from _is_there("database", lambda: here.database, partial(database_health, here))
        names = [one.tenant for one in tenants.schedules(here.database)] if database else []
        broker = yield from _is_there(
            "broker",
            partial(reach_broker, here, with_database=database),
            partial(broker_health, here, names, with_database=database),
        )
        yield from checked("model", partial(machine.model, settings))
        yield from checked("signing key", partial(machine.signing, settings))
        yield from checked("traces", machine.traces)
        readable = yield from _is_there("connections", lambda: here.connections, partial(_owners, here, names))
        connections = here.connections if readable else None
        yield from _reach(connections or Connections())
        for name in names:
            yield from checked(f"tenant {name}", partial(tenant, here, name, connections, with_broker=broker))


def _is_there(
    check: str, get: Callable[[], object], look: Callable[[], Iterable[Finding]]
) -> Generator[Finding, None, bool]:
    """Something may be wrong with it, and it may still serve the checks that follow."""
    try:
        get()
    except (TicketplanError, PolicyError) as error:
        yield Finding(check, "wrong", str(error))
        return False
    yield from checked(check, look)
    return True


def _owners(here: Installation, names: list[str]) -> Iterator[Finding]:
    owners = {name: [helpdesk.tenant] for name, helpdesk in here.connections.helpdesks.items()}
    owners |= {name: list(connection.tenants) for name, connection in here.connections.connections.items()}
    for name, own in owners.items():
        if names and (missing := sorted(set(own).difference(names))):
            yield warning(f"{name} is for the tenant {missing[0]}, and there is none. Run `ticketplan tenant create`.")


def _reach(connections: Connections) -> Iterator[Finding]:
    for name, helpdesk in connections.helpdesks.items():
        yield from checked(f"helpdesk {name}", partial(_faults, helpdesk.check))
    for name, connection in connections.connections.items():
        yield from checked(f"connection {name}", partial(_faults, partial(probe, connection)))


def _faults(look: Callable[[], Iterable[base.Finding]]) -> list[Finding]:
    return [wrong(f"{one.check}: {one.detail}") for one in look() if not one.ok]
