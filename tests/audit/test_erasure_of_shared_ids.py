"""Two sources may give one id to two people, and only one of them asks to be erased."""

import pytest

from tests.support.shop import created, message, raw
from ticketplan.store import customers

NO_ADDRESS = {"role": "customer", "id": "7"}
ANN, BOB = NO_ADDRESS | {"email": "ann@example.test"}, NO_ADDRESS | {"email": "bob@example.test"}
HOST = {"role": "customer", "id": "8"}
ALL = {"own", "record", "visit", "broken"}


def write(bench, source, author):
    """A ticket, a record, a message on someone else's ticket and a broken event, all marked with the source."""
    events = [
        created(f"{source}-own", f"own@{source}", author=author, requester={f"from_{source}": f"record@{source}"}),
        created(f"{source}-host", "the host's words", author=HOST),
        message(f"{source}-host", f"visit@{source}", author=author),
    ]
    broken = created(f"{source}-broken", f"broken@{source}", author=NO_ADDRESS) | {"source": source, "time": "soon"}
    bench.work(*(one | {"source": source} for one in events), raw(broken))


def traces(bench, source):
    stored = bench.sql(
        """SELECT body FROM messages UNION ALL SELECT record::text FROM customers
           UNION ALL SELECT state::text FROM tickets UNION ALL SELECT convert_from(raw, 'UTF8') FROM quarantine"""
    )
    return {kind for kind in ALL if any(f"{kind}@{source}" in (text or "") for (text,) in stored)}


def erase(bench, *how, **expected):
    return bench.cli("audit", "erase", "--customer", *how, **expected)


def load(bench, author):
    with bench.transaction() as transaction:
        customers.import_records(transaction, [{"id": author["id"], "email": author["email"], "crm": "record@crm"}])


@pytest.mark.parametrize(("first", "second"), [(ANN, BOB), (ANN, NO_ADDRESS), (NO_ADDRESS, NO_ADDRESS)])
def test_an_id_that_may_be_two_peoples_is_refused_with_their_sources(bench, first, second):
    write(bench, "shop", first)
    write(bench, "forum", second)

    said = " ".join(erase(bench, "7", status=2).stderr.split())

    assert "these sources: forum, shop. Choose one, as in --source shop, or give" in said
    assert traces(bench, "shop") == traces(bench, "forum") == ALL


@pytest.mark.parametrize(
    ("first", "second"), [(ANN, BOB), (ANN, NO_ADDRESS), (NO_ADDRESS, BOB), (NO_ADDRESS, NO_ADDRESS)]
)
@pytest.mark.parametrize(("chosen", "other"), [("shop", "forum"), ("forum", "shop")])
def test_a_source_chooses_the_person_and_the_other_keeps_everything(bench, first, second, chosen, other):
    write(bench, "shop", first)
    write(bench, "forum", second)

    foreseen = erase(bench, "7", "--source", chosen, "--dry-run", "--json").json[-1]
    assert traces(bench, chosen) == ALL
    summary = erase(bench, "7", "--source", chosen, "--json").json[-1]

    assert (traces(bench, chosen), traces(bench, other)) == (set(), ALL)
    assert summary == foreseen | {"dry_run": False}
    assert summary["same_id_elsewhere"] == [{"source": other, "id": "7"}]
    erase(bench, "7")
    assert traces(bench, other) == set()
    assert bench.sql("SELECT record -> 'values' ->> 'id' FROM customers") == [("8",)]
    bench.assert_log_is_sound()


@pytest.mark.parametrize("namesake", [BOB, NO_ADDRESS])
@pytest.mark.parametrize("order", [1, -1])
def test_an_address_takes_its_id_only_where_that_is_known_to_be_theirs(bench, namesake, order):
    for source, author in [("shop", ANN), ("forum", namesake)][::order]:
        write(bench, source, author)
    bench.work(created("later", "own@shop", author=NO_ADDRESS))

    said = " ".join(erase(bench, ANN["email"]).stdout.split())

    assert (traces(bench, "shop"), traces(bench, "forum")) == (set(), ALL)
    assert not bench.sql("SELECT FROM customers WHERE strpos(record::text, %s) > 0", [ANN["email"]])
    assert "If it is the same person, erase again with --customer 7 --source forum." in said


@pytest.mark.parametrize("how", [["7"], ["7", "--source", "shop"], [ANN["email"]]])
def test_one_person_whom_two_sources_know_by_one_address_is_erased_in_both(bench, how):
    write(bench, "shop", ANN)
    write(bench, "forum", ANN)

    assert erase(bench, *how, "--json").json[-1]["same_id_elsewhere"] == []
    assert traces(bench, "shop") == traces(bench, "forum") == set()


@pytest.mark.parametrize("name", ["7", ANN["email"]])
def test_an_import_supplies_the_address_for_the_only_source_that_uses_the_id(bench, name):
    load(bench, ANN)
    write(bench, "shop", NO_ADDRESS)

    erase(bench, name)

    assert traces(bench, "shop") == traces(bench, "crm") == set()


def test_an_imported_customer_is_not_erased_with_a_sources_customer_of_the_same_id(bench):
    load(bench, ANN)
    write(bench, "forum", BOB)

    assert "the imported records, forum" in " ".join(erase(bench, "7", status=2).stderr.split())
    erase(bench, BOB["email"])

    assert (traces(bench, "forum"), traces(bench, "crm")) == (set(), {"record"})


def test_a_source_that_does_not_fit_erases_nothing(bench):
    write(bench, "shop", ANN)

    assert "--customer 7 --source shop" in " ".join(erase(bench, "7", "--source", "shpo", status=1).stdout.split())
    assert "goes with a customer's id" in erase(bench, ANN["email"], "--source", "shop", status=2).stderr
    assert traces(bench, "shop") == ALL
