"""Rings the alarms that are due. That only has a ticket looked at again; decide finds out what has changed."""

from collections.abc import Callable
from functools import partial

import structlog

from ticketplan.consumers.worker_loop import describe
from ticketplan.domain.errors import OutageError
from ticketplan.engine.intake import nudge
from ticketplan.service.unit_of_work import UnitOfWork, UnitOfWorkFactory
from ticketplan.store import wakeups
from ticketplan.store.database import Transaction

log = structlog.get_logger()

BATCH = 200
WAKINGS_A_TICK = 5

Work = Callable[[UnitOfWork, list[str]], None]


def fire_due(uow_factory: UnitOfWorkFactory, tenant: str) -> bool:
    """True if more may be due."""
    with uow_factory.database.transaction(tenant) as transaction:
        keys = wakeups.due_alarms(transaction, BATCH, uow_factory.config.run)
    wake_tickets(uow_factory, tenant, keys, _fire, wakeups.take_alarms)
    return len(keys) == BATCH


def wake_some(uow_factory: UnitOfWorkFactory, tenant: str) -> None:
    """A few of the tickets that a new policy concerns."""
    with uow_factory.database.transaction(tenant) as transaction:
        keys = wakeups.due(transaction, WAKINGS_A_TICK, uow_factory.config.run)
    wake_now(uow_factory, tenant, keys)


def wake_now(uow_factory: UnitOfWorkFactory, tenant: str, keys: list[str]) -> None:
    wake_tickets(uow_factory, tenant, keys, partial(_fire, taking=wakeups.take), wakeups.take)


def wake_tickets(
    uow_factory: UnitOfWorkFactory,
    tenant: str,
    keys: list[str],
    work: Work,
    giving_up: Callable[[Transaction, list[str]], object],
) -> None:
    """`giving_up` drops the row of a ticket that fails. Left there, it would hold up all others."""
    if keys and not _attempt(uow_factory, tenant, keys, work):
        for key in keys:
            if not _attempt(uow_factory, tenant, [key], work):
                with uow_factory.database.transaction(tenant) as transaction:
                    giving_up(transaction, [key])


def _fire(
    uow: UnitOfWork, keys: list[str], taking: Callable[[Transaction, list[str]], list[str]] = wakeups.take_alarms
) -> None:
    contexts = uow.open(keys, with_requesters=False)
    for key in taking(uow.transaction, keys):
        nudge(contexts[key])


def _attempt(uow_factory: UnitOfWorkFactory, tenant: str, keys: list[str], work: Work) -> bool:
    try:
        with uow_factory.begin(tenant) as uow:
            work(uow, keys)
    except OutageError:
        raise
    except Exception as error:
        log.error("alarm_failed", tenant=tenant, tickets=keys, error=describe(error))
        return False
    return True
