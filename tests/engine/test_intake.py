import itertools

import pytest

from tests.support.shop import AGENT, CUSTOMER, EMAIL, REFUND, changed, created, message, updated
from tests.support.stock import HANDED_OFF, TOLD, TURN_REPLY
from ticketplan.consumers.messages import task_arguments
from ticketplan.domain.jobs import Outgoing, Queue

ESCALATED = ["escalate", "note_why"]


def test_nothing_is_planned_until_the_ticket_is_created(bench):
    creation, reply = created("T", "hello"), message("T", "#angry")
    bench.work(reply)
    assert ([r["kind"] for r in bench.records("T")], bench.ticket("T").standing) == (["event"], "waiting")

    bench.work(creation)
    assert bench.ticket("T").agenda.done == ESCALATED


def test_every_order_of_arrival_gives_the_same_ticket(bench):
    def events(name):
        return [
            created(name, "#delivery AB-111111", priority="low", fields={"a": 1, "b": 1}),
            updated(name, priority="high", status="pending", fields={"b": 2}),
            message(name, "no, CD-222222"),
            updated(name, team="orders", fields={"a": None}),
        ]

    orders = list(itertools.permutations(range(4)))
    made = {f"T{number}": events(f"T{number}") for number in range(len(orders))}
    for position in range(4):
        bench.work(*(made[f"T{number}"][order[position]] for number, order in enumerate(orders)))

    for name in made:
        ticket = bench.ticket(name)
        fields = {key: ticket.fields()[key] for key in ("priority", "status", "team", "fields.a", "fields.b")}
        assert fields == {"priority": "high", "status": "open", "team": "orders", "fields.a": None, "fields.b": 2}
        assert (ticket.facts["intent"], ticket.mentions["order_id"].matches) == ("delivery", ("CD-222222",))


def test_a_repeated_event_adds_no_record_and_the_same_text_under_a_new_id_is_a_new_message(bench):
    first = message("T", "#delivery")
    bench.work(created("T", "#delivery") | {"time": "2026-01-01T00:00:00Z"})
    bench.work(first, first)
    records = len(bench.records("T"))
    bench.work(first)
    assert (len(bench.records("T")), len(bench.replies("T"))) == (records, 2)

    bench.work(message("T", "#delivery"))
    assert len(bench.replies("T")) == 3


def test_a_burst_of_messages_is_read_whole_and_gets_one_plan(bench, remote):
    bench.work(created("T", "#refund"), message("T", "AB-123456"), *(message("T", "hurry") for _ in range(20)))

    assert (len(bench.records("T", "extraction")), len(bench.records("T", "decision"))) == (22, 1)
    assert bench.ticket("T").agenda.done == REFUND


def test_an_answer_for_an_older_revision_counts_for_nothing(bench):
    bench.work(created("warm-up", "hello"))
    bench.ingest(created("T", "#angry"))
    bench.turn(Queue.NLP)
    bench.ingest(message("T", "#delivery I am calm now"))
    bench.turn(Queue.DECIDE)
    assert bench.records("T", "extraction") == []

    bench.work()
    assert bench.ticket("T").agenda.done == ["send_tracking"]


@pytest.mark.parametrize("queue", list(Queue))
def test_a_message_delivered_twice_has_its_effect_once(bench, remote, queue):
    bench.work(created("warm-up", "hello"))
    bench.ingest(created("T", "#refund AB-123456"))
    bench.run_until(lambda: bench.broker.depth(queue))
    [body] = task_arguments(bench.broker.receive(queue, wait=1))
    for _ in range(2):
        bench.broker.publish([Outgoing(queue, body)] * 2)
        bench.turn(queue)
    bench.work()

    assert (bench.ticket("T").agenda.done, len(remote.requests)) == (REFUND, 2)
    assert len(bench.records("T", "extraction")) == 1


def test_a_value_outside_the_list_never_reaches_the_planner_even_if_the_service_sends_it(bench):
    bench.work(created("warm-up", "hello"))
    bench.ingest(created("T", "#angry"))
    bench.turn(Queue.NLP)
    [body] = task_arguments(bench.broker.receive(Queue.DECIDE, wait=1))
    body["extractions"][0]["facts"]["angry"] |= {"value": 1, "plausible": [1]}
    bench.broker.publish([Outgoing(Queue.DECIDE, body)])
    bench.work()

    assert (bench.ticket("T").agenda.handed_off, bench.records("T", "decision")) == ("unreadable", [])


def test_what_was_said_before_an_unreadable_message_no_longer_counts(bench, remote):
    bench.ingest(created("T", "#refund AB-123456"))
    bench.run_until(lambda: bench.ticket("T").agenda.done)
    bench.work(message("T", "#rubbish do not refund it"))
    bench.work(message("T", "hello?"))

    assert (remote.posts(), bench.ticket("T").facts["intent"]) == ([], "other")


def test_the_examples_are_sent_once_for_a_batch_that_finds_them_missing(bench):
    bench.ingest(*(created(f"T{number}", "#angry") for number in range(10)))
    bench.turn(Queue.NLP)
    bench.turn(Queue.DECIDE)

    assert bench.sql("SELECT count(payload -> 'questions'), count(*) FROM work") == [(1, 10)]
    bench.work()
    assert bench.sql("SELECT count(*) FROM tickets WHERE standing = 'done'") == [(10,)]


def test_a_decision_keeps_the_origin_of_each_fact(bench):
    bench.work(created("T", "#angry", requester={"tier": "pro"}), created("U", "#angry", author={"id": "other"}))

    facts, others = (bench.records(name, "decision")[0]["data"]["facts"] for name in "TU")
    origins = {name: facts[name]["origin"] for name in ("angry", "tier", "noted", "order_is_theirs")}
    assert origins == {"angry": "model", "tier": "record", "noted": "agent", "order_is_theirs": "unknown"}
    assert (facts["tier"]["value"], others["tier"]) == ("pro", {"value": "free", "origin": "default"})


def test_a_customer_record_carries_over_to_later_tickets_and_a_late_event_does_not_undo_it(bench):
    older = created("old", "hello", requester={"tier": "free"})
    bench.work(created("new", "hello", requester={"tier": "pro"}))
    bench.work(older)
    bench.work(created("by address", "hello", author={"email": EMAIL.upper()}))
    bench.work(created("another id", "hello", author=CUSTOMER | {"id": "c-2"}))

    assert [bench.ticket(name).facts["tier"] for name in ("old", "by address", "another id")] == ["pro", "pro", "free"]


@pytest.mark.parametrize("row", ["id,tier\nc-1,pro", f"Email;Tier\n{EMAIL};pro"])
def test_an_import_overwrites_what_events_said(bench, tmp_path, row):
    bench.work(created("before", "hello", requester={"tier": "free"}))
    (tmp_path / "customers.csv").write_text(row)
    assert bench.cli("customers", "import", tmp_path / "customers.csv", "--json").json == [
        {"imported": 1, "rejected": 0}
    ]
    bench.work(created("after", "hello"))

    assert bench.ticket("after").facts["tier"] == "pro"


def test_a_step_checks_its_preconditions_again_on_a_record_that_changed_after_the_plan(bench):
    bench.publish_policy(changed("needs: {escalated: false}", "needs: {escalated: false, tier: pro}"))
    bench.ingest(created("T", "#angry", requester={"tier": "pro"}))
    bench.run_until(lambda: bench.broker.depth(Queue.ACTIONS))
    bench.ingest(created("U", "hello", requester={"tier": "free"}))
    bench.work()

    assert (bench.ticket("T").agenda.done, bench.ticket("T").agenda.handed_off) == ([], "unmet_goal")


def test_a_step_of_a_policy_that_is_no_longer_published_does_not_run(bench):
    bench.ingest(created("T", "#angry"))
    bench.run_until(lambda: bench.broker.depth(Queue.ACTIONS))
    bench.publish_policy(changed("  - name: escalate\n", "  - name: call_the_lead\n"))
    bench.work()

    assert bench.ticket("T").agenda.done == ["call_the_lead", "note_why"]
    bench.assert_log_is_sound()


def test_a_message_that_leads_to_no_step_is_handed_off_once(bench):
    bench.work(created("T", "It rains"))
    bench.work(message("T", "It still rains"))

    assert (bench.outcomes("T"), bench.ticket("T").fields()["team"]) == ([TOLD, ("hand_off", "done")], "support")


def test_the_kept_goals_are_pursued_before_the_hand_off_which_leaves_their_team_alone(bench):
    bench.work(created("T", "#angry #refund"))

    assert [name for name, _ in bench.outcomes("T")] == [*ESCALATED, TURN_REPLY, "hand_off"]
    assert bench.ticket("T").fields()["team"] == "escalations"


def test_a_priority_that_a_person_lowered_stays_lowered(bench):
    bench.work(created("T", "#angry"))
    bench.work(updated("T", priority="low", author=AGENT))

    ticket = bench.ticket("T")
    assert (ticket.fields()["priority"], ticket.agenda.done, ticket.standing) == ("low", ESCALATED, "done")


def test_the_agent_sends_nothing_after_a_persons_public_reply_but_still_escalates(bench):
    bench.ingest(created("T", "#delivery #angry"))
    bench.work(message("T", "I will look into it.", author=AGENT))

    assert (bench.replies("T"), bench.ticket("T").agenda.done) == ([], ESCALATED)


def test_automatic_mail_is_stored_and_never_answered(bench):
    bench.work(created("auto", "#delivery", automatic=True), created("T", "#delivery"))
    bench.work(message("T", "#delivery out of office", automatic=True))

    assert (bench.replies("auto"), len(bench.replies("T")), bench.ticket("T").text_revision) == ([], 1, 1)


def test_a_template_that_needs_a_missing_value_fails_its_step_and_sends_none_of_it(bench):
    bench.publish_policy(changed("It is on its way.", "Order {{ details.order_id }} is on its way."))
    bench.work(created("T", "#delivery"))

    assert (bench.outcomes("T")[0], bench.replies("T")) == (("send_tracking", "failed"), [HANDED_OFF])


def test_published_work_is_capped_and_the_rest_is_released_as_places_come_free(bench):
    bench.uow_factory.config = bench.uow_factory.config.model_copy(update={"tenant_cap": 3})
    bench.ingest(*(created(f"T{number}", "#angry") for number in range(10)))
    assert (bench.broker.depth(Queue.NLP), bench.count("work")) == (3, 10)

    while busy := [queue for queue in Queue if bench.broker.depth(queue)]:
        assert max(map(bench.broker.depth, Queue)) <= 3
        bench.turn(busy[0])
    assert bench.count("work") == 0


def test_events_with_no_time_keep_the_order_of_their_arrival(bench):
    events = [created("T", "hello"), updated("T", priority="low"), updated("T", priority="high")]
    bench.work(*(event | {"time": None, "id": name} for event, name in zip(events, "zyx", strict=True)))

    assert bench.ticket("T").fields()["priority"] == "high"
