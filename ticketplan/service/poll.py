"""Reads one page of a helpdesk's changes, from its stored cursor and under its lease."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import structlog

from ticketplan.connectors.api import advice
from ticketplan.connectors.base import ChangePage, TwoWay
from ticketplan.consumers.worker_loop import describe
from ticketplan.http.client import CallError
from ticketplan.service.ingestion import Arrival, accept
from ticketplan.service.quarantine import Refusal, accept_each, set_aside
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import controls, polling
from ticketplan.store.polling import Claim

log = structlog.get_logger()

LEASE = 30.0
FIRST_PAUSE = 2.0
LONGEST_PAUSE = 300.0
LONGEST_RETRY_AFTER = 3600.0


class PollResult(NamedTuple):
    helpdesk: TwoWay
    claim: Claim
    cut_over: datetime


def take_turn(uow_factory: UnitOfWorkFactory, helpdesk: TwoWay) -> PollResult | None:
    """None if the helpdesk is not due, or another clock has it. Its tenant must exist."""
    uow_factory.register_helpdesks(helpdesk.tenant)
    with uow_factory.database.transaction(helpdesk.tenant) as transaction:
        cut_over = controls.current(transaction).helpdesks[helpdesk.name].cut_over
        claim = polling.claim(transaction, helpdesk.name, cut_over, LEASE)
    return PollResult(helpdesk, claim, cut_over) if claim else None


def poll(uow_factory: UnitOfWorkFactory, turn: PollResult) -> None:
    """The cursor is stored last, so a poll that is cut off is only repeated. Raises OutageError."""
    helpdesk = turn.helpdesk
    try:
        page = helpdesk.poll(turn.claim.cursor, turn.cut_over)
    except CallError as failure:
        _fail(uow_factory, turn, advice(failure), failure.outcome.retry_after)
        return
    except Exception as error:
        reason = f"The answer could not be read ({describe(error)})."
        _fail(uow_factory, turn, f"{reason} Run `ticketplan connection test {helpdesk.name}`.")
        return
    new = _keep(uow_factory, helpdesk, page)
    with uow_factory.database.transaction(helpdesk.tenant) as transaction:
        polling.advance(transaction, turn.claim, page.cursor, 0 if page.more else helpdesk.poll_every)
    if new or turn.claim.failures:
        log.info("polled", tenant=helpdesk.tenant, connection=helpdesk.name, events=new)


def _fail(uow_factory: UnitOfWorkFactory, turn: PollResult, reason: str, retry_after: float = 0) -> None:
    helpdesk, failures = turn.helpdesk, turn.claim.failures
    pause = max(min(FIRST_PAUSE * 2 ** min(failures, 20), LONGEST_PAUSE), min(retry_after, LONGEST_RETRY_AFTER))
    log.warning("poll_failed", tenant=helpdesk.tenant, connection=helpdesk.name, reason=reason, pause=pause)
    with uow_factory.database.transaction(helpdesk.tenant) as transaction:
        polling.fail(transaction, turn.claim, reason, pause)


def _keep(uow_factory: UnitOfWorkFactory, helpdesk: TwoWay, page: ChangePage) -> int:
    for item in page.broken:
        _quarantine(uow_factory, helpdesk, item.raw, item.reason)
    # A ticket's events go in together, or the agent could answer a customer whom a person has answered since.
    by_ticket = defaultdict(list)
    for event in page.events:
        by_ticket[event.subject].append(Arrival(event, event.to_json().encode()))
    return sum(_accept(uow_factory, helpdesk, arrivals) for arrivals in by_ticket.values())


def _accept(uow_factory: UnitOfWorkFactory, helpdesk: TwoWay, arrivals: Sequence[Arrival]) -> int:
    """If they must go in apart, the creation goes last, since nothing is planned before it is in."""
    tenant, order = helpdesk.tenant, {one.event.id: place for place, one in enumerate(arrivals)}
    arrivals = sorted(arrivals, key=_is_creation)
    fates = accept_each(
        lambda some: accept(uow_factory, tenant, sorted(some, key=lambda one: order[one.event.id])), tenant, arrivals
    )
    for one, fate in zip(arrivals, fates, strict=True):
        if isinstance(fate, Refusal):
            _quarantine(uow_factory, helpdesk, one.raw, fate.reason)
    return fates.count(True)


def _is_creation(arrival: Arrival) -> bool:
    return arrival.event.type == "ticket.created"


def _quarantine(uow_factory: UnitOfWorkFactory, helpdesk: TwoWay, raw: bytes, reason: str) -> None:
    with uow_factory.database.transaction(helpdesk.tenant) as transaction:
        set_aside(transaction, raw, f"poll {helpdesk.name}", reason)
