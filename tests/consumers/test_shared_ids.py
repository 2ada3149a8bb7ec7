"""Two sources may give one id to two people."""

import pytest

from tests.support.shop import CUSTOMER, created
from ticketplan.store import customers

OTHER = CUSTOMER | {"email": "other@example.test"}
NO_ADDRESS = {"role": "customer", "id": CUSTOMER["id"]}


def tier(bench, name, source, author, **requester):
    bench.work(created(name, "hello", author=author, requester=requester) | {"source": source})
    [(found,)] = bench.sql(f"SELECT state -> 'facts' ->> 'tier' FROM tickets WHERE subject = '{name}'")
    return found


def load(bench, author, **values):
    with bench.transaction() as transaction:
        customers.import_records(transaction, [{"id": author["id"], "email": author["email"]} | values])


def test_the_same_id_with_another_address_from_another_source_neither_borrows_nor_overwrites(bench):
    assert tier(bench, "a1", "shop", CUSTOMER, tier="pro") == "pro"
    assert tier(bench, "b1", "forum", OTHER) == "free"
    assert tier(bench, "b2", "forum", NO_ADDRESS) == "free"
    assert tier(bench, "b3", "forum", OTHER, tier="free") == "free"
    assert tier(bench, "b4", "forum", NO_ADDRESS, tier="free") == "free"
    assert tier(bench, "a2", "shop", CUSTOMER) == "pro"


def test_the_second_customer_has_a_record_too_which_no_other_id_borrows(bench):
    tier(bench, "a1", "shop", CUSTOMER, tier="free")
    assert tier(bench, "b1", "forum", OTHER, tier="pro") == "pro"
    assert tier(bench, "b2", "forum", OTHER) == "pro"
    assert tier(bench, "c1", "forum", OTHER | {"id": "c-2"}) == "free"
    assert tier(bench, "b3", "forum", NO_ADDRESS, tier="pro") == "pro"
    assert tier(bench, "a2", "shop", CUSTOMER) == "free"


@pytest.mark.parametrize("source", ["shop", "forum"])
def test_a_source_that_knew_the_customers_address_may_change_it(bench, source):
    tier(bench, "a1", "shop", CUSTOMER, tier="pro")
    assert tier(bench, "b1", "forum", CUSTOMER) == "pro"
    assert tier(bench, "moved", source, OTHER) == "pro"


def test_an_import_is_a_source_like_any_other(bench):
    tier(bench, "a1", "shop", CUSTOMER)
    load(bench, OTHER, tier="pro")
    assert [tier(bench, "a2", "shop", CUSTOMER), tier(bench, "b1", "forum", OTHER)] == ["free", "pro"]

    load(bench, CUSTOMER | {"id": "c-3"}, tier="pro")
    assert tier(bench, "c1", "shop", {**CUSTOMER, "id": "c-3", "email": "third@example.test"}) == "free"
