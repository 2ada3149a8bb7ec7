"""Erasure beside lists that are still to be folded, and retention beside tickets that are still open."""

from datetime import timedelta

import pytest

from tests.support.shop import APPROVED_BY_A_LEAD, EMAIL, created, message, raw, updated
from ticketplan.audit.erasure.eraser import Eraser
from ticketplan.domain.events import parse_event
from ticketplan.service import inbox
from ticketplan.service.ingestion import Arrival

ZOE = {"role": "customer", "email": "zoe@example.test"}


def accept_list(bench, *events):
    inbox.put(bench.uow_factory, bench.name, [Arrival(parse_event(raw(one)), raw(one)) for one in events])


def words(bench):
    return str([bench.export(), bench.sql("SELECT raw FROM events"), bench.sql("SELECT state FROM tickets")])


@pytest.mark.parametrize("how", [("--customer", ZOE["email"]), ("--ticket", "new")])
def test_a_ticket_in_a_list_that_waits_to_be_folded_stays_erased(bench, how):
    events = created("new", "Quillfeather", author=ZOE), created("other", "#delivery")
    accept_list(bench, *events)
    bench.cli("audit", "erase", *how)

    inbox.fold_next(bench.uow_factory, bench.name)
    accept_list(bench, *events)
    inbox.fold_next(bench.uow_factory, bench.name)
    bench.work(*events)
    assert "Quillfeather" not in words(bench)
    assert bench.replies("other") == ["It is on its way."]
    bench.assert_log_is_sound()


def test_retention_spares_what_is_open_until_it_is_solved(bench, remote):
    remote.owners["AB-123456"] = EMAIL
    bench.publish_policy(APPROVED_BY_A_LEAD)
    texts = {"answered": "#delivery", "listed": "#delivery", "handed off": "Hm?", "approval": "#refund AB-123456"}
    bench.work(*(created(subject, text) for subject, text in texts.items()), created("taken", "#delivery"))
    bench.staff("lead", "answered").mark_answered()
    bench.work(message("never created", "Hello?"))
    bench.staff("lead", "taken").take_over()
    bench.work(message("taken", "Anyone?"))
    bench.cli("mode", "set", "draft")
    bench.work(created("draft", "#delivery"))
    accept_list(bench, message("listed", "One more thing"))

    def erased():
        eraser = Eraser(bench.database, bench.name, "ticketplan", "old")
        return [one.ticket for batch in eraser.older_than(timedelta(0)) for one in batch], eraser.spared

    assert erased() == (["answered"], 6)
    assert "One more thing" in words(bench)
    bench.ingest(updated("handed off", status="solved"))
    bench.run_until(lambda: bench.ticket("handed off").standing != "working" and not bench.count("work"))
    assert "handed off" in erased()[0]
