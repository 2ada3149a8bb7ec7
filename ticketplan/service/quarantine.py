"""Finds the event that makes a batch fail, and sets it aside so that the others go on."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import psycopg
import structlog

from ticketplan.consumers.worker_loop import describe
from ticketplan.domain.errors import InvalidEventError, OutageError
from ticketplan.service.ingestion import Arrival
from ticketplan.store import events
from ticketplan.store.database import Transaction
from ticketplan.telemetry.metrics import meters

log = structlog.get_logger()

TRIES_ALONE = 3
KILLS_INGEST = "ingest died each time that it took this event in; if it ran out of memory, give it more and retry"


class Refusal(NamedTuple):
    reason: str


def accept_each(
    accept: Callable[[Sequence[Arrival]], set[str]],
    tenant: str,
    arrivals: Sequence[Arrival],
    *,
    is_resent: bool = False,
    tries: int = TRIES_ALONE,
) -> list[bool | Refusal]:
    """For each, whether it was new. Halves a batch that fails, so that one event takes no other with it.

    A deadlock or a timeout is no fault of an event. It is raised if the sender will send again, which `is_resent`
    says. Otherwise an event that fails alone has its `tries`. Raises OutageError.
    """
    try:
        new = accept(arrivals) if arrivals else set()
    except Exception as error:
        if isinstance(error, OutageError) or (is_resent and isinstance(error, psycopg.OperationalError)):
            raise
        if not isinstance(error, InvalidEventError):
            meters().failures.labels("ingest").inc()
            log.error("ingest_failed", tenant=tenant, events=len(arrivals), error=describe(error))
        again = partial(accept_each, accept, tenant, is_resent=is_resent)
        if half := len(arrivals) // 2:
            return again(arrivals[:half]) + again(arrivals[half:])
        return again(arrivals, tries=tries - 1) if tries > 1 and not is_resent else [Refusal(why_refused(error))]
    fates: list[bool | Refusal] = []
    for key in (events.event_key(one.event) for one in arrivals):
        fates.append(key in new)
        new.discard(key)
    return fates


def why_refused(error: Exception) -> str:
    """The reason that goes into quarantine with an event that could not be taken in."""
    if isinstance(error, InvalidEventError):
        return str(error)
    return f"Ticketplan failed on this event ({describe(error)}); please report that"


def set_aside(transaction: Transaction, raw: bytes, origin: str, reason: str, *, live: bool = True) -> None:
    events.quarantine(transaction, raw, origin, reason, live=live)
    meters().count_events(quarantined=1)
    log.warning("event_quarantined", tenant=transaction.tenant, id=events.quarantine_key(raw))
