"""Rings the alarms that are due. That only has a ticket looked at again; decide finds out what has changed."""

from collections.abc import Callable
from functools import partial

import structlog

from consumers.desk import Desk, Session
from consumers.engine.intake import nudge
from consumers.lifetime import describe
from tickets.errors import Outage

log = structlog.get_logger()

BATCH = 200
WAKINGS_A_TICK = 5

Work = Callable[[Session, list[str]], None]


def ring_due(desk: Desk, tenant: str) -> bool:
    """True if more may be due."""
    with desk.database.transaction(tenant) as transaction:
        keys = [row.ticket_id for row in transaction.rows("alarms.due", limit=BATCH, run=desk.config.run)]
    rouse(desk, tenant, keys, _ring, "alarms.take")
    return len(keys) == BATCH


def wake_some(desk: Desk, tenant: str) -> None:
    """A few of the tickets that a new policy concerns."""
    with desk.database.transaction(tenant) as transaction:
        keys = [row.ticket_id for row in transaction.rows("wakeups.due", limit=WAKINGS_A_TICK, run=desk.config.run)]
    wake_now(desk, tenant, keys)


def wake_now(desk: Desk, tenant: str, keys: list[str]) -> None:
    rouse(desk, tenant, keys, partial(_ring, taking="wakeups.take"), "wakeups.take")


def rouse(desk: Desk, tenant: str, keys: list[str], work: Work, giving_up: str) -> None:
    """`giving_up` names the SQL that drops the row of a ticket that fails. Left there, it would hold up all others."""
    if keys and not _attempt(desk, tenant, keys, work):
        for key in keys:
            if not _attempt(desk, tenant, [key], work):
                with desk.database.transaction(tenant) as transaction:
                    transaction.rows(giving_up, ids=[key])


def _ring(session: Session, keys: list[str], taking: str = "alarms.take") -> None:
    cases = session.open(keys, with_requesters=False)
    for row in session.transaction.rows(taking, ids=keys):
        nudge(cases[row.ticket_id])


def _attempt(desk: Desk, tenant: str, keys: list[str], work: Work) -> bool:
    try:
        with desk.session(tenant) as session:
            work(session, keys)
    except Outage:
        raise
    except Exception as error:
        log.error("alarm_failed", tenant=tenant, tickets=keys, error=describe(error))
        return False
    return True
