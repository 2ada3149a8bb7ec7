from datetime import UTC, datetime, timedelta

import pytest

from tests.support.shop import created
from tests.support.waiting import wait_until
from ticketplan.consumers.messages import task_arguments
from ticketplan.consumers.roles.clock import Clock
from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.domain.jobs import Outgoing, Queue
from ticketplan.domain.keys import key_of
from ticketplan.engine.driver import begin_call
from ticketplan.store import outbox


def take(bench, queue):
    return task_arguments(bench.broker.receive(queue, wait=1))


def notify(bench, request, status, sent=None):
    now = datetime.now(UTC).isoformat()
    notice = {name: request[name] for name in ("tenant", "ticket", "work", "sent")} | {"status": status}
    bench.broker.publish([Outgoing(Queue.DECIDE, notice | {"answered": now, "sent": sent or now})])
    bench.turn(Queue.DECIDE)


@pytest.mark.parametrize("status", ["started", "failed"])
def test_a_text_that_kills_or_fails_the_reader_again_and_again_is_parked(bench, status):
    bench.ingest(created("T", "hello"))
    [request] = take(bench, Queue.NLP)
    for _ in range(3):
        notify(bench, request, status)
    assert bench.ticket("T").standing == "working"

    notify(bench, request, status)
    assert (bench.ticket("T").standing, bench.count("work")) == ("parked", 0)


def test_copies_of_one_request_that_start_together_are_one_attempt(bench):
    bench.ingest(created("T", "hello"))
    [request] = take(bench, Queue.NLP)
    for _ in range(6):
        notify(bench, request, "started", sent=request["sent"])

    assert bench.sql("SELECT attempts FROM work") == [(1,)]


def test_a_lost_message_is_sent_again_once_later_work_has_overtaken_it_though_the_queue_never_empties(bench):
    bench.uow_factory.config = bench.uow_factory.config.model_copy(update={"sweep_after": timedelta(milliseconds=1)})
    bench.ingest(created("lost", "#delivery"))
    bench.run_until(lambda: bench.broker.depth(Queue.ACTIONS))
    take(bench, Queue.ACTIONS)
    bench.ingest(created("later", "#angry"))
    bench.run_until(lambda: bench.ticket("later").agenda.done)
    assert bench.broker.depth(Queue.ACTIONS) == 1

    clock = Clock(bench.uow_factory, WorkerLoop())
    newest = "SELECT payload ->> 'action' FROM work ORDER BY alive_at DESC LIMIT 1"
    wait_until(lambda: clock.turn() or bench.sql(newest) == [("send_tracking",)])

    sent = [(one["action"], one["again"]) for one in take(bench, Queue.ACTIONS) if one["tenant"] == bench.name]
    assert sent == [("note_why", False), ("send_tracking", True)]
    assert bench.sql("SELECT max(attempts) FROM work") == [(0,)]


def test_a_ticket_whose_stored_state_cannot_be_loaded_is_parked_and_its_neighbour_goes_on(bench):
    bench.ingest(created("broken", "#delivery"), created("fine", "#delivery"))
    bench.run_until(lambda: bench.broker.depth(Queue.ACTIONS) == 2)
    bench.sql("""UPDATE tickets SET state = (state::jsonb || '{"agenda": 7}')::json WHERE subject = 'broken'""")
    bench.work()

    assert bench.sql("SELECT subject, standing FROM tickets ORDER BY 1") == [("broken", "parked"), ("fine", "done")]


def test_a_foreign_message_on_a_work_queue_is_dropped_and_its_neighbours_go_on(bench):
    bench.broker.publish([Outgoing(Queue.DECIDE, {"status": "?"}), Outgoing(Queue.ACTIONS, {})])
    bench.broker.publish([Outgoing(Queue.NLP, {}), Outgoing(Queue.EFFECTS, {"tenant": 1})])
    bench.work(created("T", "#delivery"))

    assert bench.ticket("T").agenda.done == ["send_tracking"]


def test_a_call_whose_lease_has_run_out_is_sent_again_at_once_and_only_once(bench, remote):
    bench.ingest(created("T", "#refund AB-123456"))
    bench.run_until(lambda: bench.broker.depth(Queue.EFFECTS))
    take(bench, Queue.EFFECTS)
    with bench.uow_factory.begin(bench.name) as uow:
        [ctx] = uow.open([key_of("shop", "T")]).values()
        begin_call(ctx)

    def sent_again():
        with bench.transaction() as transaction:
            return len(outbox.republish_expired(transaction))

    assert sent_again() == 0
    bench.sql("UPDATE work SET due_at = due_at - interval '5 seconds', alive_at = alive_at - interval '5 seconds'")
    assert [sent_again(), sent_again()] == [1, 0]
