"""The whole of Ticketplan, as real processes, on a real Request Tracker."""

import email
import email.policy
from email.message import EmailMessage
from types import SimpleNamespace

import pytest

from tests.connectors.drivers.request_tracker import Driver
from tests.connectors.listening import Listener
from tests.connectors.loopback import DROP, SECRET, Answer, passing_to
from tests.support.deployment import Deployment
from tests.support.shop import changed
from tests.support.waiting import wait_until
from ticketplan.supervisor import Role

POLICY = changed("team: escalations", "team: billing, add_tags: [angry]", changed("{team: support}", "{team: General}"))
POLICY = changed("    gives: {tracked: true}\n", "    gives: {tracked: true}\n    timeout: 8s\n", POLICY)


@pytest.fixture(scope="module")
def world(request, new_database, redis, tmp_path_factory):
    driver = Driver(request)
    with driver.stack:
        driver.start()
        # Only a webhook, or a test, makes the poll due.
        entry = {"kind": driver.kind, "tenant": "rt", "secret": SECRET, "poll_every": 3600} | driver.settings()
        deployment = driver.stack.enter_context(
            Deployment(new_database(), redis, tmp_path_factory.mktemp("rt"), {"rt": entry})
        )
        tenant = deployment.tenant(POLICY, "rt")
        tenant.source = "rt"
        tenant.cli("mode", "set", "live", "--helpdesk", "rt")
        tenant.cli("mode", "cut-over", "rt", driver.now().replace(microsecond=0).isoformat())
        yield SimpleNamespace(driver=driver, deployment=deployment, tenant=tenant, url=deployment.serve())


@pytest.fixture
def desk(world):
    world.driver.rt.receiver.fault = passing_to(f"{world.url}/v1/webhooks/rt")
    world.driver.server.fault = lambda _: None
    yield world
    world.driver.rt.receiver.fault = lambda _: None


def settled(desk, ticket, condition):
    def reached():
        desk.deployment.revive()
        state = desk.tenant.ticket(ticket)
        return state and state.standing != "working" and condition(state) and state

    return wait_until(reached, 120, "the ticket to come to rest")


def in_rt(desk, ticket):
    return desk.driver.connect().fetch(ticket).fields


def test_an_angry_ticket_is_escalated_noted_and_answered_and_a_lowered_priority_stays_lowered(desk):
    driver = desk.driver
    ticket = driver.file_ticket("Where is it", "#angry #delivery")
    settled(desk, ticket, lambda state: len(state.agenda.done) == 3)
    assert {name: in_rt(desk, ticket)[name] for name in ("priority", "team", "tags")} == {
        "priority": "urgent",
        "team": "billing",
        "tags": ["angry"],
    }
    assert driver.posted(ticket) == [("An angry free customer.", False), ("It is on its way.", True)]
    mails = [email.message_from_bytes(raw, policy=email.policy.default) for raw in driver.rt.outbox()]
    to_the_customer = "".join(mail.get_body().get_content() for mail in mails if "pat@" in str(mail["To"]))
    assert ("It is on its way." in to_the_customer, "An angry" in to_the_customer) == (True, False)

    driver.staff_sets_priority(ticket, "low")
    driver.customer_writes(ticket, "#angry #delivery still nothing")
    state = settled(desk, ticket, lambda state: len(state.agenda.done) == 4)
    assert (in_rt(desk, ticket)["priority"], state.taken_over, len(driver.posted(ticket))) == ("low", False, 3)
    assert "Did escalate." in desk.tenant.cli("audit", "show", ticket).stdout
    desk.tenant.assert_log_is_sound()


def test_a_worker_killed_between_the_call_and_its_commit_leaves_exactly_one_reply(desk):
    driver, killed = desk.driver, []

    # No webhook, so that the reply's echo cannot settle it and it has to be read back.
    def kill_after_the_reply(request):
        if request.path.endswith("/correspond") and not killed:
            driver.rt.receiver.fault = lambda _: Answer(503)
            killed.append(driver.server.serve(request))
            desk.deployment.signal(Role.EFFECTS, 9)
            return DROP
        return None

    driver.server.fault = kill_after_the_reply
    ticket = driver.file_ticket("Where is it", "#delivery")
    settled(desk, ticket, lambda state: state.agenda.done)

    assert desk.tenant.outcomes(ticket) == [("send_tracking", "unknown"), ("send_tracking", "done")]
    assert driver.posted(ticket) == [("It is on its way.", True)]


def test_a_lost_webhook_is_caught_by_the_poll(desk):
    wait_until(lambda: desk.tenant.sql("SELECT name FROM polls WHERE NOT hurried AND lease IS NULL AND due_at > now()"))
    desk.driver.rt.receiver.fault = lambda _: DROP
    ticket = desk.driver.file_ticket("Where is it", "#delivery")
    assert desk.tenant.ticket(ticket) is None

    desk.tenant.sql("UPDATE polls SET due_at = now()")
    settled(desk, ticket, lambda state: state.agenda.done)
    assert desk.driver.posted(ticket) == [("It is on its way.", True)]
    [listed] = [one for one in desk.tenant.cli("connection", "list", "--json").json if one["name"] == "rt"]
    assert (listed["mode"], listed["failure"], bool(listed["polled_at"])) == ("live", None, True)


def test_connection_test_passes_it_and_names_a_token_that_is_refused(desk):
    assert "Nothing is wrong" in desk.tenant.cli("connection", "test", "rt").stdout
    desk.driver.server.fault = lambda _: Answer(401)
    assert "Check `token`" in desk.tenant.cli("connection", "test", "rt", status=1).stdout


@pytest.fixture
def ear(world):
    world.driver.server.fault = world.driver.rt.receiver.fault = lambda _: None
    return Listener(world.driver, world.driver.connect())


def mail(text, **headers):
    made = EmailMessage()
    for name, value in (
        {"From": "pat@example.test", "To": "support@example.test", "Subject": "Café"} | headers
    ).items():
        made[name.replace("_", "-")] = value
    made.set_content(text)
    return made


def test_mail_is_read_without_its_quotes_and_files_and_its_sender_is_not_verified(world, ear):
    first = mail("Héllo", X_RT_Interface="Web")
    first.add_alternative("<p>Héllo</p>", subtype="html")
    first.add_attachment(b"\x89PNG\xff", maintype="image", subtype="png", filename="a.png")
    ticket = world.driver.rt.mail(first)
    world.driver.rt.mail(
        mail(
            "Away.\n\nOn 2 Mar 2026 at 09:00, Support wrote:\n> Old words",
            Subject=f"[example.test #{ticket}] Away",
            Auto_Submitted="auto-replied",
        )
    )
    world.driver.customer_writes(ticket, "Signed in.")
    ear.poll()

    opened, away, signed_in = (one.data for one in ear.of(ticket) if hasattr(one.data, "body"))
    assert (opened.body, opened.author.verified) == ("Héllo", False)
    assert (away.body, "Old words" in away.original) == ("Away.", True)
    assert (away.automatic, signed_in.author.verified) == (True, True)


def test_a_merge_is_heard_and_each_ticket_keeps_its_own_history(world, ear):
    rt = world.driver.rt
    gone, target = (world.driver.file_ticket(title, title) for title in ("One", "Two"))
    answer = rt.client.post(f"/REST/1.0/ticket/{gone}/merge/{target}", data={"user": "root", "pass": "password"})
    assert "Merge completed" in answer.text
    ear.poll()

    assert [one.data.into for one in ear.of(gone, "merged")] == [target]
    assert [one.data.body for name in (gone, target) for one in ear.of(name, "created")] == ["One", "Two"]


def test_a_whole_page_of_changes_that_we_may_not_see_does_not_stall_the_poll(world, ear):
    rt, first = world.driver.rt, world.driver.file_ticket("One", "hello")
    ear.poll()
    hidden = rt.call("alice", "POST", "/ticket", {"Queue": "Board", "Subject": "Secret"})["id"]
    rt.call("alice", "PUT", f"/ticket/{hidden}", {"CustomFields": {"Tags": [f"t{number}" for number in range(210)]}})
    world.driver.customer_writes(first, "Still there?")
    ear.poll()

    assert ([said.body for said in ear.messages(first)], ear.of(str(hidden))) == (["Still there?"], [])
