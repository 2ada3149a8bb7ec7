from itertools import permutations

import pytest

from tests.support.shop import AGENT, SHOP, created, event, message, updated
from ticketplan.domain.keys import key_of


def merged(ticket, into):
    return event("merged", ticket, {"into": into, "author": AGENT})


def said_on(bench, ticket):
    statement = "SELECT body FROM messages WHERE role = 'customer' AND ticket_id = %s ORDER BY seq"
    return [body for (body,) in bench.sql(statement, [key_of("shop", ticket)])]


def test_one_message_under_two_event_ids_is_one_message(bench):
    bench.work(created("T", "#delivery"))
    for _ in range(2):
        bench.work(message("T", "#delivery again", message_id="m1"))
    bench.work(message("T", "#delivery again", message_id="m2"))

    assert (len(said_on(bench, "T")), len(bench.replies("T"))) == (3, 3)
    assert "A copy of an earlier message" in bench.cli("audit", "show", "T").stdout


def test_one_mail_to_two_tenants_is_a_ticket_for_each(bench, neighbour):
    mail = created("T", "#delivery", message_id="<1@example.test>")
    for tenant in (bench, neighbour, bench):
        tenant.work(mail)

    assert [len(tenant.replies("T")) for tenant in (bench, neighbour)] == [1, 1]


def test_one_mail_to_two_mailboxes_of_a_tenant_is_one_ticket_that_records_both(bench):
    for mailbox in ("sales@example.test", "help@example.test"):
        bench.work(created("T", "#delivery", message_id="<1@example.test>", to=[mailbox]))

    assert (len(bench.replies("T")), bench.ticket("T").recipients) == (1, ["help@example.test", "sales@example.test"])


def test_every_order_of_three_statuses_with_repeats_ends_at_the_newest(bench):
    orders = list(permutations(range(3)))
    for order in orders:
        name = str(order)
        first = created(name, "#delivery")
        changes = [updated(name, fields={"delivery": status}) for status in ("sent", "delivered", "read")]
        bench.ingest(first)
        for at in (*order, *order):
            bench.ingest(changes[at])
        bench.ingest(changes[0] | {"id": f"sent again {name}"})

    assert [bench.ticket(str(order)).fields()["fields.delivery"] for order in orders] == ["read"] * 6


@pytest.fixture
def chain(bench):
    bench.work(*(created(name, "#delivery") for name in "ABC"))
    bench.work(merged("A", "B"), updated("A", status="closed"), merged("B", "C"))


def test_a_reply_to_a_merged_ticket_lands_on_the_last_of_its_heirs(bench, chain):
    bench.work(message("A", "#delivery any news?"))

    assert (said_on(bench, "C")[-1], len(bench.replies("C")), len(bench.replies("A"))) == ("#delivery any news?", 2, 1)
    assert (bench.ticket("A").fields()["status"], bench.ticket("C").fields()["status"]) == ("closed", "new")
    assert "It was merged into B" in bench.cli("explain", "A").stdout
    assert "It was sent to A" in bench.cli("audit", "show", "C").stdout
    assert "merged the ticket into B" in bench.cli("audit", "show", "A").stdout
    bench.assert_log_is_sound()


def test_an_order_that_was_refunded_stays_so_for_each_heir_even_after_an_erasure(bench, remote):
    unguarded = "\n".join(line for line in SHOP.splitlines() if not line.lstrip().startswith("once:"))
    bench.publish_policy(unguarded)
    bench.work(created("A", "#refund AB-123456"), created("B", "#delivery"), created("C", "#delivery"))
    bench.work(merged("A", "B"), merged("B", "C"))
    bench.cli("audit", "erase", "C", "--reason", "asked to")
    bench.work(message("C", "#refund AB-654321"))
    bench.work(message("C", "#refund AB-123456"))

    assert remote.refunds == ["AB-123456", "AB-654321"]


def test_a_merge_that_would_close_a_circle_is_refused(bench, chain):
    bench.work(merged("C", "A"))

    [refused] = bench.cli("parked", "list", "--json").json
    assert ("the other way round" in refused["reason"], bench.ticket("C").merged) == (True, None)


def test_a_reply_that_overtakes_the_merge_is_not_lost(bench):
    bench.work(created("A", "#delivery"), created("B", "#delivery"))
    merge, reply = merged("A", "B"), message("A", "#delivery it is a lamp")
    bench.ingest(reply)
    bench.work(merge)

    assert said_on(bench, "B")[-1] == "#delivery it is a lamp"
