"""A step sees all that was accepted, and no sender's clock makes a later event count for nothing."""

from itertools import permutations

import pytest

from tests.promises.shops import ASK, SMALL, WITH_A_HOLD, accept_list, dated, needs
from tests.support.shop import AGENT, CUSTOMER, changed, created, event, message, updated
from ticketplan.domain.jobs import Queue
from ticketplan.service import inbox

# Here "#delivery" stands for any message that takes the request back.
WRONG = [{"minutes": 30}, {"hours": 8}, {"days": 36500}, {"seconds": 5}]


@pytest.fixture(autouse=True)
def policy(bench):
    bench.publish_policy(WITH_A_HOLD)


def hold(value=True, ticket="T"):
    return updated(ticket, fields={"hold": value}, author=AGENT)


@pytest.mark.parametrize("ahead", WRONG)
@pytest.mark.parametrize("stop", [hold(), message("T", "#delivery do not refund")], ids=["hold", "message"])
@pytest.mark.parametrize("step", [1, -1], ids=["in order", "reversed"])
def test_an_opening_that_is_dated_ahead_does_not_outrank_what_follows(bench, shop, ahead, stop, step):
    opening = dated(created("T", ASK, fields={"hold": False}), **ahead)
    bench.work(*[opening, dated(stop, seconds=-1)][::step])

    assert shop.posts() == []


@pytest.mark.parametrize("ahead", WRONG[:3])
def test_staff_can_change_a_field_that_a_fast_clock_has_set(bench, ahead):
    bench.work(dated(created("T", "#delivery"), hours=-2), dated(updated("T", priority="high"), **ahead))
    bench.work(dated(updated("T", priority="low", author=AGENT), seconds=-1))

    assert bench.ticket("T").fields()["priority"] == "low"
    assert "does not fit, so it counts by its arrival" in bench.cli("audit", "show", "T").stdout


@pytest.mark.parametrize("offset", [{"hours": 8}, {"hours": -8}, {"seconds": -30}])
def test_events_of_one_clock_sort_themselves_out_in_any_order_of_arrival(bench, offset):
    for number, order in enumerate(permutations(range(3))):
        name = f"T{number}"
        changes = [dated(updated(name, fields={"step": step}), **offset) for step in range(3)]
        bench.ingest(dated(created(name, "#delivery"), hours=-1))
        for at in order:
            bench.ingest(changes[at])

    assert [bench.ticket(f"T{number}").fields()["fields.step"] for number in range(6)] == [2] * 6


def test_rightly_dated_events_sort_themselves_out_after_an_opening_with_no_time(bench):
    for number, order in enumerate(permutations(range(4))):
        changes = [dated(updated(f"T{number}", fields={"step": step}), seconds=10 * step - 40) for step in range(4)]
        changes[3]["data"] = {"tags": ["unrelated"]}
        bench.ingest(created(f"T{number}", "Hello") | {"time": None}, *(changes[at] for at in order))

    assert {bench.ticket(f"T{number}").fields()["fields.step"] for number in range(24)} == {2}


def test_a_late_event_from_the_second_of_the_opening_does_not_pass_for_the_newest(bench, shop):
    opening = dated(created("T", ASK), minutes=-5)
    bench.work(opening, dated(hold(), minutes=-1), hold(False) | {"id": "a", "time": opening["time"]})
    old = created("old", ASK)
    bench.work(old, updated("old", status="solved"), message("old", ASK) | {"id": "b", "time": old["time"]})

    assert shop.posts() == []


def test_a_hold_beats_a_release_that_came_earlier_and_is_dated_a_few_seconds_ahead(bench, shop):
    bench.work(dated(created("T", ASK), minutes=-5), dated(hold(False), seconds=9), dated(hold(), seconds=-1))

    assert shop.posts() == []


def test_a_hold_and_its_release_that_cross_on_the_way_are_paid(bench, shop):
    opening, held, released = dated(created("T", ASK), minutes=-1), dated(hold(), seconds=-3), dated(hold(False))
    bench.work(opening, released, held)

    assert shop.refunds == [SMALL]


@pytest.mark.parametrize(
    "late",
    [hold(), updated("T", status="solved", author=AGENT), updated("T", fields={"hold": True}, snapshot=True)],
    ids=["hold", "solved", "snapshot"],
)
def test_a_change_that_may_be_the_newest_stops_the_write_until_it_is_settled(bench, shop, late):
    bench.ingest(dated(created("T", "Hello"), hours=-3), dated(hold(False), minutes=-2))
    bench.work(dated(message("T", ASK), minutes=-1), dated(late, hours=-1))
    assert (shop.posts(), ("refund", "order_in_doubt") in bench.outcomes("T")) == ([], True)
    assert needs(bench, "T") == ["hand_off"]

    bench.ingest(dated(updated("T", status="open", fields={"hold": False}, author=AGENT)))
    bench.staff("agent", "T").hand_back()
    bench.work()
    assert shop.refunds == [SMALL]


def test_a_doubt_about_a_field_that_the_write_does_not_rest_on_stops_nothing(bench, shop):
    changes = dated(updated("T", priority="low")), dated(updated("T", priority="high"), hours=-1)
    bench.work(dated(created("T", ASK), hours=-3), *changes)

    assert (shop.refunds, bench.ticket("T").fields()["priority"]) == ([SMALL], "low")


@pytest.mark.parametrize("late", ["#delivery do not refund", "No, it is AB-999999"])
def test_a_message_that_may_be_the_newest_stops_the_write_too(bench, shop, late):
    bench.work(dated(created("T", "Hello"), hours=-3), dated(message("T", ASK)), dated(message("T", late), hours=-1))

    assert (shop.posts(), needs(bench, "T")) == ([], ["hand_off"])


@pytest.mark.parametrize("opened", [{"seconds": -5}, {"hours": -3}], ids=["before the opening", "after it"])
def test_a_message_that_is_dated_an_hour_behind_gets_its_answer(bench, opened):
    bench.publish_policy(changed('"It is on its way."', '"It is on its way.", status: solved'))
    bench.work(dated(created("T", "#delivery"), **opened))
    bench.work(dated(message("T", "#delivery and now?"), seconds=-1))
    bench.work(dated(message("T", "#delivery well?"), hours=-1))

    assert (len(bench.replies("T")), needs(bench, "T")) == (3, [])


def test_one_that_is_dated_before_staff_solved_the_ticket_goes_to_a_person(bench, shop):
    bench.work(dated(created("T", "#delivery"), hours=-3), dated(updated("T", status="solved", author=AGENT)))
    bench.work(dated(message("T", ASK), hours=-1))

    assert (shop.posts(), needs(bench, "T")) == ([], ["hand_off"])


def test_a_persons_change_beats_the_agents_whatever_their_clock_says(bench):
    bench.work(dated(created("T", "Hello"), hours=-3), dated(message("T", "#angry")))
    bench.work(dated(updated("T", priority="low", author=AGENT), hours=-1))

    assert bench.ticket("T").fields()["priority"] == "low"


def test_a_single_event_does_not_overtake_three_long_lists(bench, shop, api):
    key = bench.key()
    bench.work(created("T", "#delivery"))
    for number in range(3):
        notes = [updated(f"other {number}", fields={"n": at}) for at in range(999)]
        api.post(key, "/v1/events", [*notes, hold() if number == 2 else notes[0] | {"id": f"last {number}"}])
    api.post(key, "/v1/events", message("T", ASK))
    bench.run_until(lambda: not bench.count("work"))
    bench.ingest()
    bench.work()

    assert (shop.posts(), bench.ticket("T").facts["held"], needs(bench, "T")) == ([], True, ["hand_off"])


@pytest.mark.parametrize(
    "listed",
    [
        [hold()],
        [created("another", "Hello", requester={"tier": "pro"})],
        [message("merged", "#delivery do not refund")],
    ],
    ids=["on the ticket", "on its customer", "on a ticket that was merged into it"],
)
def test_a_step_that_is_already_queued_waits_for_an_accepted_list(bench, shop, listed):
    bench.publish_policy(changed("held: false}", "held: false, tier: free}", WITH_A_HOLD))
    bench.ingest(created("merged", "Hello"), created("T", ASK), event("merged", "merged", {"into": "T"}))
    bench.run_until(lambda: bench.ticket("T").agenda.done)
    accept_list(bench, *(one | {"time": None} for one in listed))
    bench.turn(Queue.EFFECTS)
    assert shop.posts() == []

    bench.ingest()
    bench.work()
    assert shop.posts() == []


def test_a_list_about_other_customers_holds_nothing_up(bench, shop):
    bench.ingest(created("T", ASK))
    accept_list(bench, created("other", "Hello", author=CUSTOMER | {"id": "c-2", "email": None}, requester={"a": 1}))
    bench.run_until(lambda: shop.refunds)

    assert bench.count("inbox") == 1


def test_a_list_is_folded_in_batches_of_a_bounded_size(bench):
    accept_list(bench, *(created(f"T{number}", "x" * 900_000) for number in range(5)))
    inbox.fold_next(bench.uow_factory, bench.name)

    assert bench.count("inbox") == 2


def test_an_event_of_a_list_that_kills_ingest_ends_in_quarantine_and_its_neighbours_go_on(bench, monkeypatch):
    fold_in = inbox.fold_in

    def dying(desk, tenant, take):
        def watched(transaction):
            arrivals = take(transaction)
            if any(one.event.subject == "poison" for one in arrivals):
                raise SystemExit
            return arrivals

        fold_in(desk, tenant, watched)

    monkeypatch.setattr(inbox, "fold_in", dying)
    accept_list(bench, *(created(name, "#delivery") for name in ("before", "poison", "after")))
    deaths = 0
    while bench.count("inbox"):
        try:
            inbox.fold_next(bench.uow_factory, bench.name)
        except SystemExit:
            deaths += 1
            bench.sql("UPDATE inbox SET attempted_at = attempted_at - interval '1 minute'")

    [parked] = bench.cli("parked", "list", "--json").json
    assert (deaths, "ingest died" in parked["reason"]) == (4, True)
    assert bench.sql("SELECT subject FROM tickets ORDER BY subject") == [("after",), ("before",)]


def test_a_second_late_message_does_not_wipe_what_the_first_took_back(bench, shop):
    first = dated(created("T", "Hello"), hours=-3), dated(message("T", ASK), minutes=-1)
    late = [dated(message("T", text), hours=-1) for text in ("#delivery do not refund", "Anyone?")]
    bench.work(*first, late[0], dated(message("T", "Hello?")), late[1])

    assert shop.posts() == []


def test_a_request_from_a_fast_clock_does_not_outrank_a_stop_that_it_may_have_crossed(bench, shop):
    opening, stop = dated(created("T", "Hello"), hours=-1), dated(message("T", "#delivery do not refund"), seconds=-1)
    bench.work(opening, stop, dated(message("T", ASK), minutes=30))

    assert (shop.posts(), needs(bench, "T")) == ([], ["hand_off"])


def test_a_stop_on_a_ticket_that_is_merged_in_counts(bench, shop):
    bench.controls.pause(["refund"])
    bench.work(created("T", ASK), created("B", "#delivery do not refund"))
    bench.work(event("merged", "B", {"into": "T"}))
    bench.controls.resume(["refund"])
    bench.work()

    assert shop.posts() == []
