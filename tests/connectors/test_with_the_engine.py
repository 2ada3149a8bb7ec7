"""Each hosted helpdesk's stand-in, with the gateway, the poll and the roles."""

from datetime import UTC, datetime, timedelta
from importlib import import_module
from types import SimpleNamespace

import pytest

from tests.connectors.drivers._stand_in import STAFF
from tests.connectors.loopback import DROP, SECRET, Answer
from tests.knowledge import helping
from tests.support.api import gateway
from tests.support.shop import changed
from tests.support.stock import HANDED_OFF
from tests.support.waiting import wait_until
from ticketplan.connection_file import load_connections
from ticketplan.service.poll import poll, take_turn

POLICY = changed("priority: urgent, team: escalations", "priority: high, team: billing", changed("'urgent'", "'high'"))
HOSTED = ["zendesk", "jira", "zammad", "github", "freshdesk", "chatwoot"]


@pytest.fixture
def desk(request, bench):
    driver = import_module(f"tests.connectors.drivers.{request.param}").Driver(request)
    with driver.stack:
        driver.start()
        # A little ahead of our clock, so that a state from the middle of a write seems to come after it.
        driver.skip(timedelta(minutes=5, seconds=5))
        bench.publish_policy(changed("{team: support}", "{team: billing}", POLICY))
        bench.connect_helpdesk("shop", kind=driver.kind, secret=SECRET, **driver.settings())
        bench.controls.set_mode("live", helpdesk="shop")
        # By our clock, since an event that is dated far ahead counts from its arrival.
        bench.controls.set_cut_over("shop", datetime.now(UTC))
        api = driver.stack.enter_context(gateway(bench))
        helpdesk = load_connections(bench.settings).helpdesks["shop"]

        def poll_now():
            bench.sql("UPDATE polls SET due_at = now(), not_before = now()")
            poll(bench.uow_factory, take_turn(bench.uow_factory, helpdesk))

        def hear(times=1):
            """Until neither side has anything more to say."""
            while hooks := driver.webhooks():
                api.now = driver.now().timestamp()
                receipts = [api.post(None, "/v1/webhooks/shop", one.body, headers=one.headers) for one in hooks * times]
                if any(receipt["poll"] for receipt in receipts):
                    poll_now()
                bench.work()

        yield SimpleNamespace(
            driver=driver, api=api, hear=hear, poll=poll_now, fields=lambda t: helpdesk.fetch(t).fields
        )


def on(*kinds):
    return pytest.mark.parametrize("desk", kinds, indirect=True)


@on(*HOSTED)
def test_a_ticket_is_worked_once_our_echoes_set_nothing_off_and_a_persons_priority_stays(bench, desk):
    driver = desk.driver
    ticket = driver.file_ticket("Where is it", "#angry #delivery")
    desk.hear(times=2)
    desk.poll()
    bench.work()
    notes = [False] * (driver.kind != "github")
    assert ([post.public for post in driver.posted(ticket)], desk.fields(ticket)["priority"]) == (
        [*notes, True],
        "high",
    )
    assert (bench.ticket(ticket).claimed, bench.ticket(ticket).standing) == ({}, "done")

    driver.staff_sets_priority(ticket, "low")
    driver.customer_writes(ticket, "#angry #delivery still nothing")
    desk.hear()
    assert ([post.public for post in driver.posted(ticket)], desk.fields(ticket)["priority"]) == (
        [*notes, True, True],
        "low",
    )
    bench.assert_log_is_sound()


@on(*HOSTED)
def test_with_no_webhook_at_all_the_poll_brings_the_ticket_and_a_lost_answer_is_read_back(bench, desk):
    driver = desk.driver
    ticket = driver.file_ticket("Where is it", "#delivery")
    driver.server.fault = lambda request: driver.is_write(request) and driver.server.serve(request) and DROP
    desk.poll()
    bench.work()

    assert bench.outcomes(ticket) == [("send_tracking", "unknown"), ("send_tracking", "done")]
    assert len(driver.posted(ticket)) == 1


@on("zammad")
def test_a_change_that_we_have_not_heard_of_yet_is_not_written_over(bench, desk):
    ticket = desk.driver.file_ticket("Where is it", "#angry")
    desk.poll()
    desk.driver.staff_sets_priority(ticket, "low")
    bench.work()

    assert (desk.fields(ticket)["priority"], desk.fields(ticket)["team"]) == ("low", "billing")
    assert "Left as shop has it: priority" in bench.cli("audit", "show", ticket).stdout


@on("zendesk")
def test_a_write_waits_as_long_as_retry_after_says(bench, desk):
    ticket = desk.driver.file_ticket("Where is it", "#delivery")
    desk.poll()
    desk.driver.server.fault = lambda _: Answer(429, {}, {"Retry-After": "600"})
    bench.run_until(lambda: bench.outcomes(ticket))

    assert bench.sql("SELECT due_at > now() + interval '590 s' FROM work") == [(True,)]


@on("zendesk", "github")
@pytest.mark.parametrize("mode", ["shadow", "draft"])
def test_in_shadow_nothing_is_written_and_a_draft_never_becomes_public(bench, desk, mode):
    bench.controls.set_mode(mode, helpdesk="shop")
    ticket = desk.driver.file_ticket("Where is it", "#delivery")
    desk.hear()

    can_post = (mode, desk.driver.kind) == ("draft", "zendesk")
    assert [post.public for post in desk.driver.posted(ticket)] == [False] * can_post
    assert ("has no private notes" in bench.cli("audit", "show", ticket).stdout) == (mode == "draft" and not can_post)


@on("zendesk")
def test_a_webhook_that_is_forged_stale_or_for_nobody_is_refused_and_a_broken_one_is_kept(bench, desk):
    driver, api = desk.driver, desk.api
    driver.file_ticket("Where is it", "#delivery")
    hook, api.now = driver.webhooks()[0], driver.now().timestamp()
    api.post(None, "/v1/webhooks/shop", hook.body + b" ", headers=hook.headers, status=401)
    api.post(None, "/v1/webhooks/other", hook.body, headers=hook.headers, status=401)
    api.post(bench.key("all"), "/v1/webhooks/shop", hook.body, status=401)
    assert api.post(None, "/v1/webhooks/shop", b"<html>", headers=driver.sign(b"<html>"))["quarantined"] == 1
    api.now += 301
    api.post(None, "/v1/webhooks/shop", hook.body, headers=hook.headers, status=401)

    assert (bench.count("events"), bench.count("quarantine")) == (0, 1)


@on("zammad")
def test_a_poll_that_fails_says_why_keeps_its_cursor_and_loses_nothing(bench, desk):
    ticket = desk.driver.file_ticket("Where is it", "#delivery")
    desk.driver.server.fault = lambda _: Answer(401)
    desk.poll()
    assert "The credential is refused" in bench.cli("connection", "list").stdout

    desk.driver.server.fault = lambda _: None
    desk.poll()
    assert bench.ticket(ticket).body == "#delivery"


@on("github")
def test_a_backlog_longer_than_a_page_is_read_whole(bench, desk):
    for number in range(130):
        desk.driver.file_ticket(f"Ticket {number}", "hello")
    for _ in range(7):
        desk.poll()

    assert bench.count("tickets") == 130


@on("zammad", "zendesk")
@pytest.mark.parametrize("way", ["hear", "poll"])
def test_a_ticket_that_staff_open_with_a_private_note_is_not_answered_and_the_note_stays_private(bench, desk, way):
    ticket = desk.driver.file_ticket("Check this", "#delivery We suspect fraud.", STAFF, public=False)
    getattr(desk, way)()
    bench.work()

    assert (desk.driver.posted(ticket), bench.ticket(ticket).body) == ([], "")
    assert bench.sql("SELECT public, body FROM messages") == [(False, "#delivery We suspect fraud.")]


@on("zendesk")
def test_after_a_restore_a_reply_to_an_older_message_waits_for_a_person_and_a_new_one_goes_out(bench, desk):
    old = desk.driver.file_ticket("Where is it", "#delivery")
    bench.controls.note_restore(moment := desk.driver.now() + timedelta(seconds=1))
    desk.hear()
    wait_until(lambda: datetime.now(UTC) > moment + timedelta(seconds=1))
    new = desk.driver.file_ticket("Where is it", "#delivery")
    desk.hear()

    assert "restored" in bench.ticket(old).parked
    assert (bench.replies(old), bench.replies(new)) == ([], ["It is on its way."])


@on("zendesk")
def test_a_drafted_reply_is_posted_once_and_one_that_fails_its_check_only_as_a_note(
    bench, desk, tag_reader, monkeypatch
):
    bench.publish_policy(changed("{team: support}", "{team: billing}", helping.POLICY))
    helping.load(bench)
    script, posted = helping.Scripted(), []
    monkeypatch.setattr(tag_reader, "answer", script.answer)
    for script.reply in (helping.FIVE_DAYS, "It takes two days."):
        ticket = desk.driver.file_ticket("Delivery", helping.QUESTION)
        desk.hear()
        posted += desk.driver.posted(ticket)
    assert [post.public for post in posted] == [True, True, False]
    assert helping.FIVE_DAYS in posted[0].text and "It takes two days." in posted[2].text
    assert posted[1].text.startswith(HANDED_OFF) and "two days" not in posted[1].text


@on("chatwoot")
@pytest.mark.parametrize("how", ["hear", "poll"])
def test_a_reply_that_fails_later_reopens_its_ticket_for_a_person_and_blocks_no_address(bench, desk, how):
    solving = changed('"It is on its way."', '"It is on its way.", status: solved', POLICY)
    bench.publish_policy(changed("{team: support}", "{team: billing}", solving))
    ticket = desk.driver.file_ticket("Where is it", "#delivery")
    desk.hear()
    desk.poll()
    assert (bench.ticket(ticket).standing, desk.fields(ticket)["status"]) == ("done", "solved")

    desk.driver.fails_to_deliver(desk.driver.ticket(ticket))
    getattr(desk, how)()
    bench.work()
    desk.hear()
    desk.poll()
    bench.work()

    assert (bench.ticket(ticket).standing, desk.fields(ticket)["status"]) == ("handed_off", "open")
    assert ([post.public for post in desk.driver.posted(ticket)], bench.count("bounces")) == ([True, False], 0)
