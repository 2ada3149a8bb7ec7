"""Another agent's task that is no longer wanted. If it writes, the write must not be made twice."""

from datetime import timedelta

import pytest

from tests.actions.clients.asking import POLICY, beside, until_it_waits
from tests.support import shop
from tests.support.agent_clients import A2a, state
from tests.support.remote import Answer
from tests.support.waiting import wait_until
from ticketplan.consumers.roles.effects import Effects
from ticketplan.service.wakeups import fire_due

DIRECT = """\
  - name: direct
    needs: {vip: true}
    gives: {reviewed: true}
    do: {http: {connection: shop, post: /refunds, json: {order: AB-123456}}}
"""
TWO_WAYS = shop.changed("hand_off:", f"    cost: 5\n{DIRECT}hand_off:", POLICY)
TWO_WAYS = shop.changed("facts:\n", "facts:\n  vip: {from: record, expr: \"'vip' in ticket.tags\"}\n", TWO_WAYS)
UNKNOWN = "it is unknown whether review took effect"


def finish_unseen(bench, agent):
    agent.may_finish.set()
    task = {"id": bench.ticket("T-1").missions["review"].remote.id}
    wait_until(lambda: state(A2a(agent.host, "none").get(task)) == "COMPLETED")


def is_inactive(bench, how):
    if how == "cancel":
        bench.staff("lead", "T-1").cancel()
    else:
        bench.ingest(shop.event("merged", "T-1", {"into": "T-2"}))


def test_cancelling_the_plan_is_passed_on(bench, agent):
    until_it_waits(bench, shop.created("T-1", "slow"))
    bench.staff("lead", "T-1").cancel()
    bench.work()

    assert (len(agent.cancelled), bench.outcomes("T-1")) == (1, [("review", "withdrawn")])
    assert (bench.ticket("T-1").missions, bench.count("alarms")) == ({}, 0)


def test_a_write_that_finished_before_its_cancellation_arrived_is_not_made_again(bench, agent):
    until_it_waits(bench, shop.created("T-1", "slow"))
    bench.staff("lead", "T-1").cancel()
    finish_unseen(bench, agent)
    bench.work()
    bench.staff("lead", "T-1").hand_back()
    bench.work()

    # Nobody has answered the customer, so the ticket goes back to people.
    assert (bench.outcomes("T-1"), len(agent.heard)) == ([("review", "done"), ("hand_off", "done")], 1)


def test_a_task_that_takes_too_long_is_cancelled_and_the_step_fails(bench, agent):
    until_it_waits(bench, shop.created("T-1", "slow"))
    bench.uow_factory.ahead += timedelta(hours=1)
    bench.sql("UPDATE alarms SET due_at = now()")
    fire_due(bench.uow_factory, bench.name)
    bench.work()

    assert (len(agent.cancelled), bench.outcomes("T-1")) == (1, [("review", "failed"), ("hand_off", "done")])


def test_a_write_whose_cancellation_goes_unanswered_is_parked(bench, agent):
    until_it_waits(bench, shop.created("T-1", "slow"))
    agent.host.status = 502
    bench.work(shop.message("T-1", "look at this instead"))

    assert (bench.ticket("T-1").parked, len(agent.heard)) == ("it is unknown whether review took effect", 1)


@pytest.mark.parametrize(
    "meanwhile, outcomes",
    [
        ("works", [("review", "withdrawn"), ("direct", "done")]),
        ("finishes", [("review", "done")]),
        ("is away", [("review", "unknown")]),
    ],
)
def test_another_way_is_tried_only_once_the_agent_has_cancelled_its_write(bench, agent, remote, meanwhile, outcomes):
    bench.publish_policy(TWO_WAYS)
    until_it_waits(bench, shop.created("T-1", "slow"))
    if meanwhile == "finishes":
        finish_unseen(bench, agent)
    agent.host.status = 502 if meanwhile == "is away" else None
    bench.work(shop.updated("T-1", tags=["vip"]))

    assert (bench.outcomes("T-1"), len(remote.posts())) == (outcomes, len(outcomes) - 1)


def test_a_write_is_not_made_again_under_the_new_name_of_its_action(bench, agent):
    until_it_waits(bench, shop.created("T-1", "slow"))
    finish_unseen(bench, agent)
    bench.publish_policy(shop.changed("- name: review", "- name: ask", POLICY).replace("results.review", "results.ask"))
    bench.work(shop.updated("T-1", tags=["any"]))

    assert (bench.outcomes("T-1"), len(agent.heard)) == ([("review", "done")], 1)


@pytest.mark.parametrize("how", ["cancel", "merge"])
def test_letting_go_while_the_task_is_on_its_way_cancels_it(bench, agent, monkeypatch, how):
    settle = Effects._settle

    def settle_late(*arguments):
        monkeypatch.setattr(Effects, "_settle", settle)
        is_inactive(bench, how)
        settle(*arguments)

    monkeypatch.setattr(Effects, "_settle", settle_late)
    bench.work(shop.created("T-1", "slow"))

    assert (len(agent.cancelled), bench.outcomes("T-1")) == (1, [("review", "withdrawn")])


@pytest.mark.parametrize("how", ["cancel", "merge"])
@pytest.mark.parametrize("outcome, parked", [("done", None), ("unknown", UNKNOWN)])
def test_a_write_is_settled_though_the_agent_has_let_go_of_its_ticket(bench, agent, how, outcome, parked):
    until_it_waits(bench, shop.created("T-1", "slow"))
    finish_unseen(bench, agent)
    agent.host.status = 502 if parked else None
    is_inactive(bench, how)
    bench.work()

    ticket = bench.ticket("T-1")
    assert (bench.outcomes("T-1"), ticket.parked, ticket.missions) == ([("review", outcome)], parked, {})


def test_the_time_limit_holds_on_a_ticket_that_another_step_has_parked(bench, agent, remote):
    bench.publish_policy(beside("{http: {connection: shop, post: /refunds}}"))
    remote.fault = lambda _: Answer(500)
    bench.ingest(shop.created("T-1", "slow"))
    bench.run_until(lambda: bench.ticket("T-1").parked)
    bench.uow_factory.ahead += timedelta(hours=2)
    bench.work()

    assert len(agent.cancelled) == 1
