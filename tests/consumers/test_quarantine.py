"""However events come in, one that fails is set aside and takes no other with it."""

from types import SimpleNamespace

import psycopg
import pytest

from tests.support.shop import created, message, raw
from ticketplan.connectors.base import ChangePage
from ticketplan.domain.events import parse_event
from ticketplan.service import poll
from ticketplan.service.ingestion import Arrival, accept
from ticketplan.service.quarantine import accept_each
from ticketplan.store.events import event_key


def test_a_polled_event_that_fails_is_set_aside_and_its_tickets_creation_goes_in_last(bench, monkeypatch):
    sent = [created("T", "Hello"), *(message("T", text) for text in ("first", "poison", "second"))]
    events, accepted = [parse_event(raw(one)) for one in sent], []

    def failing(uow_factory, tenant, arrivals):
        if any(b"poison" in one.raw for one in arrivals):
            raise RuntimeError
        accepted.append([one.event for one in arrivals])
        return accept(uow_factory, tenant, arrivals)

    monkeypatch.setattr(poll, "accept", failing)
    helpdesk = SimpleNamespace(tenant=bench.name, name="shop")

    assert poll._keep(bench.uow_factory, helpdesk, ChangePage(events, "cursor")) == 3
    assert accepted == [[events[1]], [events[0], events[3]]]
    assert bench.sql("SELECT origin FROM quarantine") == [("poll shop",)]


def test_a_deadlock_is_tried_again_unless_the_sender_will_send_again():
    sent = raw(created("T", "Hello"))
    arrivals, faults = [Arrival(parse_event(sent), sent)], [psycopg.errors.DeadlockDetected] * 3

    def deadlocking(some):
        if faults:
            raise faults.pop()
        return {event_key(one.event) for one in some}

    with pytest.raises(psycopg.errors.DeadlockDetected):
        accept_each(deadlocking, "tenant", arrivals, is_resent=True)
    assert accept_each(deadlocking, "tenant", arrivals) == [True]
