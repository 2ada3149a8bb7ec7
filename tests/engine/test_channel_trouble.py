"""Messages to staff through a channel that throttles or is down. The bench's clock is moved on, and nothing sleeps.

The throttle is Slack's, by docs.slack.dev/apis/web-api/rate-limits: one a second, short bursts, then 429.
"""

from datetime import timedelta

import pytest

from tests.engine.test_notices import NOTE
from tests.support.remote import DROP, Answer
from tests.support.shop import SHOP, changed, created


def clock(bench):
    return bench.sql("SELECT extract(epoch FROM now())::float")[0][0] + bench.uow_factory.ahead.total_seconds()


def work_until(bench, condition):
    """Skips to the next work that is due whenever nothing is."""

    def reached():
        [(ahead,)] = bench.sql("SELECT CASE WHEN count(alive_at) = 0 THEN min(due_at) - now() END FROM work")
        waiting = timedelta(seconds=0.5) * bool(not bench.count("work") and bench.count("places"))
        bench.uow_factory.ahead = max(bench.uow_factory.ahead + waiting, ahead or timedelta())
        return condition()

    bench.run_until(reached, timeout=120)


def throttle(bench, chat):
    arrived, room, since = [], 3.0, clock(bench)

    def answer(request):
        nonlocal room, since
        now = clock(bench)
        room, since = min(3, room + now - since), now
        if room < 1:
            return Answer(429, "rate_limited", {"Retry-After": "1"})
        room -= 1
        arrived.append(request.body["text"].split(":")[0])
        return Answer(200, "ok")

    chat.fault = answer
    return arrived


def with_a_notify_step(connection):
    step = (
        f'retry: {{attempts: 2}}\n    do: {{notify: {{connection: {connection}, text: "Ticket {{{{ ticket.id }}}}"}}}}'
    )
    return changed(NOTE, step)


def test_eighty_hand_offs_at_once_all_reach_a_chat_that_throttles_and_few_are_turned_away(bench, channels):
    arrived = throttle(bench, channels[1])
    bench.publish_policy(SHOP + "notify: chat")
    bench.ingest(*(created(f"T{number}", "It rains") for number in range(80)))
    work_until(bench, lambda: not bench.count("work"))

    assert sorted(arrived) == sorted(f"Ticket T{number}" for number in range(80))
    assert len(channels[1].requests) < 90
    assert {bench.records(f"T{number}", "notice")[0]["data"]["try"] for number in range(80)} == {1}


def test_notify_steps_all_reach_a_chat_that_throttles(bench, channels):
    arrived = throttle(bench, channels[1])
    bench.publish_policy(with_a_notify_step("chat").replace("attempts: 2", "attempts: 1"))
    bench.ingest(*(created(f"T{number}", "#angry") for number in range(12)))
    work_until(bench, lambda: not bench.count("work") and not bench.count("places"))

    assert sorted(arrived) == sorted(f"Ticket T{number}" for number in range(12))


@pytest.mark.parametrize("policy", [SHOP + "notify: mail", with_a_notify_step("mail")], ids=["notice", "step"])
def test_a_mail_that_the_server_defers_again_and_again_arrives_once(bench, channels, policy):
    channels[0].answers = ["451 4.7.1 Slow down"] * 8
    bench.publish_policy(policy)
    bench.ingest(created("T", "It rains" if "notify: mail" in policy else "#angry"))
    work_until(bench, lambda: not bench.count("work"))

    assert len(channels[0].mails) == 1


@pytest.mark.parametrize(("trouble", "lost"), [(Answer(502), 0), (DROP, 1)])
def test_notices_outlast_an_outage_but_for_a_first_one_that_may_have_gone_out(bench, channels, trouble, lost):
    chat = channels[1]
    chat.fault = lambda _: trouble
    bench.publish_policy(SHOP + "notify: chat")
    bench.ingest(*(created(name, "It rains") for name in "ABC"))
    work_until(bench, lambda: bench.uow_factory.ahead > timedelta(minutes=10) or not bench.count("work"))
    arrived = throttle(bench, chat)
    work_until(bench, lambda: not bench.count("work"))

    assert (len(arrived), len(set(arrived))) == (3 - lost, 3 - lost)
    assert len(chat.requests) < 60


def test_a_run_does_not_wait_for_the_end_of_an_outage(bench, channels):
    def awaited():
        key = bench.ticket("T").key
        with bench.transaction() as transaction:
            return len(transaction.rows("tickets.at_work", ids=[key]))

    channels[1].fault = lambda _: Answer(503, None, {"Retry-After": "600"})
    bench.publish_policy(SHOP + "notify: chat")
    bench.ingest(created("T", "It rains"))
    bench.run_until(lambda: bench.count("breakers"))
    at_first = awaited()
    bench.sql("UPDATE breakers SET state = state::jsonb || jsonb_build_object('failing_since', now() - interval '1m')")

    assert (at_first, awaited(), len(bench.ticket("T").notices)) == (1, 0, 1)
