import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from tests.support.deployment import Gate
from tests.support.shop import AGENT, APPROVED_BY_A_LEAD, changed, created, message, now, raw, read_tags, updated
from tests.support.stock import WAITING_FOR_STAFF
from tests.support.waiting import wait_until
from ticketplan.actions.registry import installed_kinds
from ticketplan.domain.errors import CheckError
from ticketplan.domain.events import parse_event
from ticketplan.domain.jobs import Queue
from ticketplan.service.ingestion import Arrival, accept
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import tickets
from ticketplan.supervisor import Role

ASK = "#refund AB-123456"
LATE = """
version: 1
name: late
facts:
  late: {from: record, expr: sla.first_response == 'breached'}
  told: {from: agent}
goals: [{name: tell, when: {late: true}, want: {told: true}}]
actions: [{name: tell, gives: {told: true}, do: {note: Late.}}]
slas: [{name: quick, first_response: 3s}]
"""
CAPPED_AND_ASSIGNED = """
version: 1
name: scarce
facts:
  assigned: {from: record, expr: ticket.assignee is defined}
  paid: {from: agent}
goals: [{name: find_someone, want: {assigned: true}}, {name: settle, want: {paid: true}}]
actions:
  - {name: assign, gives: {assigned: true}, do: {assign: least_load}}
  - {name: pay, gives: {paid: true}, do: {http: {connection: shop, post: /refunds, json: {order: "{{ ticket.id }}"}}}}
"""


def test_a_person_who_replies_while_the_model_reads_is_not_talked_over(deployment):
    tenant, gate = deployment.tenant(), Gate()
    deployment.llm.answer = lambda text: gate.hold() or read_tags(text)
    tenant.send(created("T", "#delivery"))
    wait_until(gate.reached.is_set)
    tenant.send(message("T", "I will take this.", author=AGENT))
    wait_until(lambda: tenant.ticket("T").taken_over)
    gate.open()
    deployment.at_rest(tenant, 1)

    assert (tenant.replies("T"), tenant.ticket("T").facts["intent"]) == ([], "delivery")


def test_do_not_refund_beats_an_approval_whose_call_is_already_on_the_queue(deployment):
    tenant = deployment.tenant(APPROVED_BY_A_LEAD)
    tenant.send(created("T", ASK))
    deployment.at_rest(tenant, 1)
    with deployment.paused(Role.EFFECTS):
        tenant.staff("lead", "T", "lead").answer_approval(tenant.approval("T"), granted=True)
        wait_until(lambda: tenant.sql("SELECT queue FROM work") == [(Queue.EFFECTS,)])
        tenant.send(message("T", "Don't refund, #delivery is fine"))
        wait_until(lambda: tenant.replies("T") == [WAITING_FOR_STAFF, "It is on its way."])
    tenant.send(created("after", "#refund CD-654321"))
    deployment.at_rest(tenant, 2)

    assert deployment.remote.posts() == []


def test_a_policy_published_mid_plan_takes_over_at_the_next_step(deployment):
    tenant, gate = deployment.tenant(), Gate()
    deployment.remote.fault = lambda _: gate.hold()
    tenant.send(created("T", ASK))
    wait_until(gate.reached.is_set)
    tenant.publish_policy(changed("{order_is_theirs: true, refunded", "{order_is_theirs: true, tier: pro, refunded"))
    gate.open()
    deployment.at_rest(tenant, 1)

    assert (deployment.remote.posts(), tenant.ticket("T").standing) == ([], "handed_off")
    tenant.assert_log_is_sound()


def test_of_two_approvers_who_click_at_once_one_counts(deployment):
    tenant = deployment.tenant(APPROVED_BY_A_LEAD)
    tenant.send(created("T", ASK))
    deployment.at_rest(tenant, 1)
    approval, leads = tenant.approval("T"), [tenant.staff(name, "T", "lead") for name in ("one", "two")]
    blocked = "SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted"
    with ThreadPoolExecutor(2) as pool, deployment.paused(Role.CLOCK):
        with tenant.transaction() as transaction:
            transaction.connection.execute("SELECT FROM tickets FOR UPDATE")
            clicks = [pool.submit(lead.answer_approval, approval, granted=True) for lead in leads]
            wait_until(lambda: transaction.connection.execute(blocked).fetchone()[0] >= 2)
        errors = [type(click.exception()) for click in clicks]
    deployment.at_rest(tenant, 1)

    assert set(errors) == {type(None), CheckError}
    assert len(deployment.remote.posts()) == 1


def test_an_sla_alarm_survives_the_clocks_death_and_rings_once_with_two_clocks(deployment):
    tenant = deployment.tenant(LATE)
    deployment.kill(Role.CLOCK)
    tenant.send(*now(*(created(f"T{number}", "hello") for number in range(10))))
    wait_until(lambda: tenant.count("alarms") == 10)
    deployment.start(Role.CLOCK)
    deployment.workers["spare"] = deployment.workers.pop(Role.CLOCK)
    deployment.start(Role.CLOCK)
    wait_until(lambda: all(tenant.ticket(f"T{number}").agenda.done for number in range(10)))
    deployment.at_rest(tenant, 10)
    deployment.kill("spare")

    for number in range(10):
        [started, breached] = tenant.records(f"T{number}", "clocks")
        due = datetime.fromisoformat(started["data"]["due"]["first_response"])
        assert datetime.fromisoformat(breached["time"]) - due >= timedelta(0)
        assert tenant.ticket(f"T{number}").agenda.done == ["tell"]


def test_a_breach_that_is_already_on_the_broker_does_nothing_once_the_sla_is_gone_or_the_ticket_solved(deployment):
    tenant = deployment.tenant(LATE)
    with deployment.paused(Role.CLOCK):
        tenant.send(*now(created("removed", "hello"), created("solved", "hello")))
        wait_until(lambda: tenant.count("alarms") == 2 and not tenant.count("work"))
        deployment.signal(Role.ACTIONS, signal.SIGSTOP)
    wait_until(lambda: tenant.sql("SELECT count(*) FROM work WHERE queue = 'actions'") == [(2,)])
    tenant.send(*now(updated("solved", status="solved")))
    wait_until(lambda: tenant.count("work") == 1)
    tenant.publish_policy(changed("slas: [{name: quick, first_response: 3s}]", "", LATE))
    deployment.signal(Role.ACTIONS, signal.SIGCONT)
    deployment.at_rest(tenant, 2)

    assert [tenant.ticket(name).agenda.done for name in ("removed", "solved")] == [[], []]


def test_workers_that_race_for_a_cap_and_for_peoples_room_overrun_neither(deployment):
    tenant = deployment.tenant(CAPPED_AND_ASSIGNED)
    tenant.controls.set_caps({}, {"pay": 5})
    tenant.cli("user", "create", "agent", "--capacity", "7")
    deployment.workers["spare"] = deployment.workers.pop(Role.ACTIONS)
    deployment.start(Role.ACTIONS)
    for number in range(30):
        tenant.send(created(f"T{number}", "hello"))
    deployment.at_rest(tenant, 30)
    deployment.kill("spare")

    assert (len(deployment.remote.posts()), tenant.sql("SELECT count(holder) FROM tickets")) == (5, [(7,)])


def test_one_message_twice_at_once_and_again_after_a_restart_gets_one_reply(deployment):
    tenant, first = deployment.tenant(), created("T", "#delivery")
    deployment.workers["spare"] = deployment.workers.pop(Role.INGEST)
    deployment.start(Role.INGEST)
    for _ in range(20):
        tenant.send(first)
    deployment.at_rest(tenant, 1)
    deployment.kill("spare")
    deployment.kill(Role.INGEST)
    tenant.send(first, created("after", "hello"))
    deployment.at_rest(tenant, 2)

    assert (len(tenant.records("T", "event")), len(tenant.replies("T"))) == (1, 1)


def test_five_messages_of_a_new_contact_make_one_ticket_although_the_first_commit_is_late(deployment):
    tenant = deployment.tenant()
    desk = UnitOfWorkFactory(tenant.database, tenant.broker, installed_kinds())
    album = [raw(created("T", f"photo {number}")) for number in range(5)]
    blocked = "SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted"
    with ThreadPoolExecutor(5) as pool, deployment.paused(Role.CLOCK):
        desk.publish = lambda _: None  # One broker connection is not for five threads. The sweeper sends the work.
        with tenant.transaction() as transaction:
            tickets.create(transaction, [("shop", "T")])
            sent = [pool.submit(accept, desk, tenant.name, [Arrival(parse_event(one), one)]) for one in album]
            wait_until(lambda: transaction.connection.execute(blocked).fetchone()[0] >= 5)
        assert [len(one.result()) for one in sent] == [1] * 5
    deployment.at_rest(tenant, 1)

    assert tenant.sql("SELECT count(*) FROM messages WHERE role = 'customer'") == [(5,)]
