import signal
from contextlib import contextmanager

import kombu
import pytest
import redis

from tests.support.deployment import Gate
from tests.support.remote import Answer
from tests.support.shop import REFUND, changed, created, raw, read_tags
from tests.support.waiting import wait_until
from ticketplan.domain.events import parse_event
from ticketplan.domain.jobs import Queue
from ticketplan.service import inbox
from ticketplan.service.ingestion import Arrival
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.supervisor import Role

TICKETS = 12
ORDERS = [f"AB-{number:06}" for number in range(TICKETS)]
FRAGILE = """
version: 1
name: fragile
facts: {handled: {from: agent}}
goals: [{name: handle, want: {handled: true}}]
actions: [{name: handle, gives: {handled: true}, timeout: 500ms, do: %s}]
"""


def send_refunds(tenant):
    tenant.send(*(created(order, f"#angry #refund {order}") for order in ORDERS))


def assert_nothing_lost_or_doubled(deployment, tenant):
    deployment.at_rest(tenant, TICKETS)
    for order in ORDERS:
        assert tenant.ticket(order).agenda.done == ["escalate", "note_why", *REFUND]
        assert len(tenant.replies(order)) == 1
        assert len(tenant.records(order, "event")) == len(tenant.records(order, "extraction")) == 1
    assert sorted(deployment.remote.refunds) == ORDERS
    tenant.assert_log_is_sound()


def published(tenant, queue):
    return tenant.sql("SELECT count(*) FROM work WHERE queue = %s AND alive_at IS NOT NULL", [queue.value])[0][0]


@contextmanager
def commits_held(deployment):
    """Any stage that reaches its write waits, inside its transaction. Gives a function that waits for one to."""
    with deployment.admin() as admin, admin.transaction():
        admin.execute("LOCK ticketplan.audit_records IN SHARE MODE")
        waiting = "SELECT FROM pg_locks WHERE relation = 'ticketplan.audit_records'::regclass AND NOT granted"
        yield lambda: wait_until(lambda: admin.execute(waiting).rowcount, what="a stage to reach its write")


@pytest.mark.parametrize("role", [Role.INGEST, Role.DECIDE, Role.ACTIONS])
def test_a_batch_consumer_killed_inside_its_transaction_loses_and_doubles_nothing(deployment, role):
    tenant = deployment.tenant()
    deployment.signal(role, signal.SIGSTOP)
    send_refunds(tenant)
    if role != Role.INGEST:
        queue = Queue.NLP if role == Role.DECIDE else Queue.ACTIONS
        wait_until(lambda: published(tenant, queue) == TICKETS)
    with commits_held(deployment) as until_a_stage_waits:
        deployment.signal(role, signal.SIGCONT)
        until_a_stage_waits()
        deployment.kill(role)

    assert_nothing_lost_or_doubled(deployment, tenant)


def test_the_nlp_service_killed_while_the_model_reads_loses_and_doubles_nothing(deployment):
    tenant, gate = deployment.tenant(), Gate()
    deployment.llm.answer = lambda text: gate.hold() or read_tags(text)
    send_refunds(tenant)
    wait_until(gate.reached.is_set)
    deployment.kill(Role.NLP)
    gate.open()

    assert_nothing_lost_or_doubled(deployment, tenant)


def hold_after_applying(deployment):
    gate, remote = Gate(), deployment.remote
    remote.fault = lambda request: request.method == "POST" and remote.serve(request) and gate.hold()
    return gate


def test_the_effects_worker_killed_after_the_remote_applied_a_write_doubles_nothing(deployment):
    tenant, gate = deployment.tenant(), hold_after_applying(deployment)
    send_refunds(tenant)
    wait_until(gate.reached.is_set)
    deployment.kill(Role.EFFECTS)
    gate.open()

    assert_nothing_lost_or_doubled(deployment, tenant)
    assert any(("refund", "unknown") in tenant.outcomes(order) for order in ORDERS)


def test_a_worker_frozen_past_its_lease_cannot_commit_and_an_unsafe_write_is_not_sent_again(deployment):
    tenant, gate = deployment.tenant(changed(", idempotent: true", "")), hold_after_applying(deployment)
    tenant.send(created("T", "#refund AB-123456"))
    wait_until(gate.reached.is_set)
    deployment.signal(Role.EFFECTS, signal.SIGSTOP)
    gate.open()
    frozen = deployment.workers["frozen"] = deployment.workers.pop(Role.EFFECTS)
    deployment.at_rest(tenant, 1)
    deployment.signal("frozen", signal.SIGCONT)
    wait_until(lambda: "outcome_after_lease" in deployment.log(Role.EFFECTS))
    frozen.terminate()

    assert frozen.wait(30) == 0
    assert (tenant.ticket("T").standing, len(deployment.remote.posts())) == ("parked", 1)
    assert tenant.outcomes("T") == [("look_up_order", "done"), ("refund", "unknown")]


def test_the_clock_killed_while_retries_wait_out_an_outage_loses_none_of_them(deployment):
    tenant = deployment.tenant(changed("attempts: 3", "attempts: 100"))
    deployment.remote.fault = lambda _: Answer(429, None, {"Retry-After": "1"})
    send_refunds(tenant)
    wait_until(lambda: tenant.count("places"), what="the breaker to open")
    deployment.kill(Role.CLOCK)
    deployment.remote.fault = lambda _: None
    deployment.revive()
    wait_until(lambda: not tenant.count("places"), what="the line to drain")

    assert_nothing_lost_or_doubled(deployment, tenant)


def wipe(deployment, tenant):
    url, config = deployment.broker_server.url, deployment.broker.config
    if url.startswith("redis"):
        redis.Redis.from_url(url).flushall()
        return
    with kombu.Connection(url) as connection:
        for name in [*map(config.queue_name, Queue), config.events_queue(tenant.name)]:
            connection.default_channel.queue_delete(name)


@pytest.mark.parametrize("queue", [Queue.NLP, Queue.ACTIONS, Queue.EFFECTS])
def test_a_wiped_broker_loses_no_accepted_event(deployment, queue):
    tenant = deployment.tenant()
    deployment.kill(Role(queue))
    send_refunds(tenant)
    wait_until(lambda: deployment.broker.depth(queue) >= TICKETS and published(tenant, queue) == TICKETS)
    with deployment.paused(Role.CLOCK):
        wipe(deployment, tenant)
        assert deployment.broker.depth(queue) == 0

    assert_nothing_lost_or_doubled(deployment, tenant)


@pytest.mark.parametrize("deployment", ["redis"], indirect=True)
def test_a_worker_whose_children_all_finish_while_the_broker_is_away_takes_work_again(deployment):
    tenant, gate = deployment.tenant(), Gate()
    deployment.llm.answer = lambda text: gate.hold() or read_tags(text)
    failures = deployment.log(Role.NLP).count("publish_failed")
    send_refunds(tenant)
    wait_until(lambda: len(deployment.llm.requests) == 2 and tenant.count("tickets") == TICKETS, what="both children")

    deployment.broker_server.stop()
    try:
        gate.open()
        wait_until(lambda: deployment.log(Role.NLP).count("publish_failed") >= failures + 2, what="both answers")
        wait_until(lambda: "Cannot connect" in deployment.log(Role.NLP), what="the worker to notice")
    finally:
        deployment.broker_server.start()

    assert_nothing_lost_or_doubled(deployment, tenant)


def test_a_backlog_is_not_published_again_while_it_waits(deployment):
    tenant = deployment.tenant()
    deployment.kill(Role.ACTIONS)
    send_refunds(tenant)
    wait_until(lambda: published(tenant, Queue.ACTIONS) == TICKETS)
    stale = "SELECT max(alive_at) < now() - interval '5 s' FROM work"
    wait_until(lambda: tenant.sql(stale)[0][0], what="the sweeper to have had its chance")

    assert deployment.broker.depth(Queue.ACTIONS) == TICKETS
    assert_nothing_lost_or_doubled(deployment, tenant)


def test_the_workers_outlast_the_loss_of_their_database_connections(deployment):
    tenant = deployment.tenant()
    running = {role: deployment.workers[role].pid for role in Role}
    with deployment.paused(Role.ACTIONS):
        send_refunds(tenant)
        wait_until(lambda: published(tenant, Queue.ACTIONS) == TICKETS)
    deployment.database.close()
    with deployment.admin() as admin:
        admin.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND application_name = 'ticketplan'"
        )

    assert_nothing_lost_or_doubled(deployment, tenant)
    assert {role: deployment.workers[role].pid for role in Role} == running


@pytest.mark.parametrize(
    ("do", "poison"),
    [
        ("{fragile: {}}", "#raise SECRET"),
        ("{fragile: {}}", "#crash"),
        ('{fragile_call: {text: "{{ message.body }}"}}', "#crash"),
    ],
)
def test_a_poison_ticket_is_parked_alone(deployment, do, poison):
    tenant = deployment.tenant(FRAGILE % do)
    deployment.kill(Role.ACTIONS)
    tenant.send(*(created(f"T{number}", poison if number == 3 else "fine") for number in range(8)))
    if "call" not in do:
        wait_until(lambda: published(tenant, Queue.ACTIONS) == 8, what="one batch to hold them all")
    deployment.at_rest(tenant, 8, timeout=150)

    assert tenant.sql("SELECT subject FROM tickets WHERE standing <> 'done'") == [("T3",)]
    assert [item["ticket"] for item in tenant.cli("parked", "list", "--json").json] == ["T3"]
    assert all(tenant.ticket(f"T{number}").agenda.done == ["handle"] for number in range(8) if number != 3)
    assert "SECRET" not in deployment.log(Role.ACTIONS)
    tenant.assert_log_is_sound()


def test_ingest_killed_while_it_folds_a_long_list_loses_and_doubles_nothing(deployment):
    tenant = deployment.tenant()
    events = [raw(created(order, f"#angry #refund {order}")) for order in ORDERS]
    desk = UnitOfWorkFactory(tenant.database, tenant.broker, {})
    with deployment.admin() as admin, admin.transaction():
        admin.execute("LOCK ticketplan.messages")
        inbox.put(desk, tenant.name, [Arrival(parse_event(one), one) for one in events])
        wait_until(lambda: admin.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        deployment.kill(Role.INGEST)

    assert_nothing_lost_or_doubled(deployment, tenant)
