"""Checks of the broker: whose its queues are, and whether it keeps events."""

from collections.abc import Iterator
from contextlib import closing

from ticketplan.consumers.brokers.factory import open_broker
from ticketplan.doctor.findings import Finding, fine, warning
from ticketplan.domain.jobs import Queue
from ticketplan.installation import Installation


def reach_broker(here: Installation, *, with_database: bool) -> None:
    """Raises what a worker would. Without the database, nobody can tell whose the queues should be."""
    if with_database:
        here.broker.depth(Queue.DECIDE)
        return
    with closing(open_broker(here.settings.consumers(here.broker_url))) as broker:
        broker.check()
        broker.depth(Queue.DECIDE)


def broker_health(here: Installation, tenants: list[str], *, with_database: bool) -> Iterator[Finding]:
    if with_database:
        broker, config = here.broker, here.broker.config
        yield fine(f"The queues {config.queue_prefix}.* belong to this installation, {config.installation_id}.")
        yield from (warning(f"TICKETPLAN_BROKER_MAY_LOSE_EVENTS allows this: {loss}") for loss in broker.losses())
        yield from map(warning, broker.risks(tenants))
