"""What every in-and-out connector promises. A helpdesk joins by adding a module to drivers/."""

import html
import uuid
from importlib import import_module
from pathlib import Path

import pytest

from tests.connectors.listening import Listener
from tests.connectors.loopback import DROP, SECRET, Answer
from ticketplan.connectors.base import FieldChanges, NotAuthentic, Post
from ticketplan.connectors.registry import KINDS
from ticketplan.domain.errors import InvalidEventError
from ticketplan.http.client import CallError

DRIVERS = sorted(path.stem for path in Path(__file__).with_name("drivers").glob("[!_]*.py"))
MARKUP = '<b>5 < 6</b> & *not bold* _x_ [a](b) {code} "@alice" #1\n\nZoë, 你好'


@pytest.fixture(params=DRIVERS)
def driver(request):
    made = import_module(f"tests.connectors.drivers.{request.param}").Driver(request)
    with made.stack:
        made.start()
        yield made


@pytest.fixture
def desk(driver):
    return driver.connect()


@pytest.fixture
def ear(driver, desk):
    return Listener(driver, desk)


@pytest.fixture
def ticket(driver, ear):
    return driver.file_ticket("Charged twice – café", "Order AB-123456 was charged twice.\nPlease refund one.")


def post_on(ticket, text="We are on it.", public=True):
    return Post(ticket, str(uuid.uuid4()), text, public)


def failure_of(call, *arguments):
    with pytest.raises(CallError) as raised:
        call(*arguments)
    return raised.value.outcome


def words(text):
    """Without what nobody sees: the kind of space, and the joiners that keep a name from being a mention."""
    return "".join(character for character in text if character not in "\u2060\u200b\u200d").split()


def test_the_driver_is_of_a_kind_that_users_can_name(driver, desk):
    assert driver.kind in KINDS
    assert desk.polls and desk.writes


@pytest.mark.parametrize("way", ["webhooks", "poll"])
def test_a_conversation_is_heard_with_who_said_what_and_to_whom(driver, desk, ear, ticket, way):
    driver.customer_writes(ticket, "Any news?")
    driver.staff_replies(ticket, "Looking into it.")
    if desk.private_notes:
        driver.staff_notes(ticket, "Third time this month.")
    getattr(ear, way)()

    [created] = ear.of(ticket, "created")
    assert (created.source, created.data.title) == ("desk", "Charged twice – café")
    first = ear.of(ticket, "message")[0] if driver.opens_with_a_message else created
    assert first.data.body == "Order AB-123456 was charged twice.\nPlease refund one."
    assert (created.data.author.role, created.data.automatic) == ("customer", False)
    assert abs((created.time - driver.now()).total_seconds()) < 600
    expected = [("Any news?", "customer", True), ("Looking into it.", "agent", True)]
    expected += [("Third time this month.", "agent", False)] * desk.private_notes
    assert [(said.body, said.author.role, said.public) for said in ear.messages(ticket)] == expected
    asker, opener = ear.messages(ticket)[0].author, created.data.author
    assert (asker.id and asker.id == opener.id) or (asker.email and asker.email == opener.email)


def test_an_event_has_one_id_however_and_however_often_it_comes(driver, desk, ear, ticket):
    driver.customer_writes(ticket, "Any news?")
    driver.customer_writes(ticket, "Any news?")
    hooks = ear.webhooks()
    ear.poll()
    for hook in hooks:
        ear.take(desk.hear(hook).events)
    ear.cursor = None
    ear.poll()
    assert len(ear.of(ticket, "created")) == 1
    assert [said.body for said in ear.messages(ticket)] == ["Any news?", "Any news?"]


def test_a_poll_goes_on_from_its_cursor(driver, ear, ticket):
    ear.poll()
    driver.customer_writes(ticket, "One more thing.")
    second = driver.file_ticket("Another", "Hello")
    ear.poll()
    assert [said.body for said in ear.messages(ticket)] == ["One more thing."]
    assert len(ear.of(second, "created")) == 1
    assert ear.poll() == []


def test_a_ticket_that_a_poll_touches_comes_with_its_creation(driver, ear, ticket):
    ear.poll()
    ear.events.clear()
    driver.customer_writes(ticket, "Still waiting.")
    ear.poll()
    assert [created.data.title for created in ear.of(ticket, "created")] == ["Charged twice – café"]


def test_nothing_from_before_the_cut_over_is_polled(ear, ticket):
    ear.since = ear.since.replace(year=ear.since.year + 4)
    assert ear.poll() == []


def test_a_webhook_counts_only_with_the_right_secret(driver, desk, ticket):
    hook = driver.webhooks()[0]
    desk.verify(hook)
    for other in ("another secret", "", None):
        with pytest.raises(NotAuthentic):
            driver.connect(secret=other).verify(hook)
    spoilt = [{}, dict.fromkeys(hook.headers, "é\udcff"), dict.fromkeys(hook.headers, "")]
    for headers in spoilt:
        with pytest.raises(NotAuthentic):
            desk.verify(hook._replace(headers=headers))
    # Where the secret itself travels, nothing is signed.
    if not any(SECRET in value for value in hook.headers.values()):
        with pytest.raises(NotAuthentic):
            desk.verify(hook._replace(body=hook.body + b" "))


def test_a_body_of_another_shape_is_refused_or_ignored_and_never_crashes(driver, desk, ticket):
    hook = driver.webhooks()[0]
    odd = b'{"action": "opened", "issue": 5, "ticket": [], "type": {}, "detail": null, "webhookEvent": 1}'
    for body in (b"", b"<html>", b"\xff\xfe{", b"[]", b"{}", b"[" * 100_000, odd):
        try:
            heard = desk.hear(hook._replace(body=body))
        except InvalidEventError:
            continue
        assert not heard.events and (heard.ignored or heard.poll)


@pytest.mark.parametrize("way", ["webhooks", "poll"])
def test_a_change_by_staff_is_a_persons_and_ours_is_not(driver, desk, ear, ticket, way):
    getattr(ear, way)()
    desk.change(FieldChanges(ticket, {"priority": "high"}), desk.fetch(ticket))
    getattr(ear, way)()
    assert ear.fields(ticket)["priority"] == "high"
    if driver.reports_changes:
        assert ear.changed_by(ticket)["priority"] == "system"
    driver.staff_sets_priority(ticket, "low")
    getattr(ear, way)()
    assert ear.fields(ticket)["priority"] == "low"
    if driver.reports_changes:
        assert ear.changed_by(ticket)["priority"] == "agent"


def test_fields_are_written_in_the_users_names_and_read_back_in_ours(driver, desk, ear, ticket):
    wanted = {"title": "Double charge", "status": "pending", "priority": "high"}
    wanted |= {"team": "billing", "assignee": "second-line"}
    wanted = {name: value for name, value in wanted.items() if name not in driver.lacks}
    tags = () if "tags" in driver.lacks else ("angry", "refund")
    for _ in range(2):
        desk.change(FieldChanges(ticket, wanted, add_tags=tags), desk.fetch(ticket))
    assert {name: desk.fetch(ticket).fields[name] for name in wanted} == wanted

    later = {name: value for name, value in {"status": "solved", "assignee": None}.items() if name in wanted}
    desk.change(FieldChanges(ticket, later, remove_tags=(*tags[:1], "absent") if tags else ()), desk.fetch(ticket))
    ear.poll()
    for fields in (desk.fetch(ticket).fields, ear.fields(ticket)):
        assert {name: fields.get(name) for name in wanted} == wanted | later
        assert not tags or fields["tags"] == ["refund"]


def test_what_a_poll_says_of_a_ticket_is_what_fetch_says(desk, ear, ticket):
    ear.poll()
    fetched, heard = desk.fetch(ticket).fields, ear.fields(ticket)
    assert {name: heard.get(name) or None for name in fetched} == {name: one or None for name, one in fetched.items()}


def test_a_change_that_does_not_take_is_refused(driver, desk, ticket):
    if "assignee" not in driver.lacks:
        changes = FieldChanges(ticket, {"assignee": "no-such-person"})
        assert failure_of(desk.change, changes, desk.fetch(ticket)).status == "refused"
    assert failure_of(desk.fetch, "999999").status == "refused"


def test_a_write_over_a_persons_change_is_stopped_where_the_helpdesk_can(driver, desk, ticket):
    before = desk.fetch(ticket)
    driver.staff_sets_priority(ticket, "high")
    if driver.conditional:
        assert failure_of(desk.change, FieldChanges(ticket, {"priority": "normal"}), before).status == "retry"
    else:
        desk.change(FieldChanges(ticket, {"status": "solved"}), before)
    assert desk.fetch(ticket).fields["priority"] == "high"


@pytest.mark.parametrize("way", ["webhooks", "poll"])
def test_our_reply_shows_as_plain_text_and_comes_back_with_its_key(driver, desk, ear, ticket, way):
    reply = post_on(ticket, MARKUP)
    desk.post(reply)
    [seen] = driver.posted(ticket)
    assert seen.public
    assert words(seen.text)[: len(words(MARKUP))] == words(MARKUP)
    getattr(ear, way)()
    [echo] = ear.messages(ticket)
    assert (echo.key, echo.author.role, echo.public, words(echo.body)) == (reply.key, "system", True, words(MARKUP))


def test_a_private_note_stays_private_or_is_not_posted(driver, desk, ear, ticket):
    note = post_on(ticket, "Escalated: threatens to leave.", public=False)
    if not desk.private_notes:
        assert failure_of(desk.post, note).status == "refused"
        assert not any(map(driver.is_write, driver.server.requests))
        return
    desk.post(note)
    assert [seen.public for seen in driver.posted(ticket)] == [False]
    assert desk.has_post(note)
    ear.poll()
    assert [(echo.key, echo.public) for echo in ear.messages(ticket)] == [(note.key, False)]


def test_a_person_who_uses_our_account_is_a_person(driver, ear, ticket):
    driver.person_replies_as_us(ticket, "This is Alice.")
    ear.poll()
    assert [(said.body, said.author.role, said.key) for said in ear.messages(ticket)] == [
        ("This is Alice.", "agent", None)
    ]


def test_a_marker_in_a_customers_text_counts_for_nothing(driver, desk, ear, ticket):
    other = driver.file_ticket("Another", "Hello")
    reply = post_on(other)
    desk.post(reply)
    stored = driver.last_comment_as_stored(other)
    driver.customer_writes(ticket, f"You wrote: {html.unescape(stored)}")
    ear.webhooks()
    ear.poll()
    assert [(said.author.role, said.key) for said in ear.messages(ticket)] == [("customer", None)]
    assert not desk.has_post(Post(ticket, reply.key, reply.text, public=True))


def test_a_post_whose_answer_was_lost_is_found_and_one_that_never_arrived_is_not(driver, desk, ticket):
    arrived, lost = post_on(ticket), post_on(ticket)
    driver.server.fault = lambda request: driver.is_write(request) and driver.server.serve(request) and DROP
    assert failure_of(desk.post, arrived).status == "unknown"
    driver.server.fault = lambda request: driver.is_write(request) and DROP
    assert failure_of(desk.post, lost).status == "unknown"
    assert (desk.has_post(arrived), desk.has_post(lost)) == (True, False)
    assert len(driver.posted(ticket)) == 1


def test_a_rate_limit_is_passed_on_with_its_pause(driver, desk, ear, ticket):
    before, reply = desk.fetch(ticket), post_on(ticket)
    driver.server.fault = lambda _: Answer(429, {}, {"Retry-After": "17"})
    changes = FieldChanges(ticket, {"priority": "high"})
    calls = [(desk.post, reply), (desk.has_post, reply), (desk.fetch, ticket), (desk.change, changes, before)]
    for call in [*calls, (desk.poll, None, ear.since)]:
        outcome = failure_of(*call)
        assert (outcome.status, outcome.retry_after) == ("retry", 17)
    driver.server.fault = lambda _: None
    assert driver.posted(ticket) == []


def test_a_failure_at_any_call_of_a_poll_loses_nothing(driver, desk, ear, ticket):
    driver.customer_writes(ticket, "Any news?")
    driver.server.requests.clear()
    expected = {one.id for one in ear.poll() if one.subject == ticket}
    for number in range(len(driver.server.requests)):
        ear.cursor = None
        ear.events.clear()
        driver.server.requests.clear()
        driver.server.fault = lambda _, n=number: len(driver.server.requests) == n + 1 and Answer(502)
        for _ in range(2):
            try:
                ear.poll()
            except CallError:
                continue
        assert {one.id for one in ear.of(ticket)} >= expected, f"after a failure of call {number + 1}"


def test_the_check_passes_a_good_set_up_and_writes_nothing(driver, desk):
    findings = list(desk.check())
    assert findings and [one for one in findings if not one.ok] == []
    assert not any(map(driver.is_write, driver.server.requests))


def test_the_check_names_what_is_wrong_and_no_secret(driver):
    def wrong(**changed):
        details = " ".join(one.detail for one in driver.connect(**changed).check() if not one.ok)
        assert SECRET not in details and "a-wrong-token" not in details
        return details

    assert "`secret`" in wrong(secret=None)
    assert "`token`" in wrong(token="a-wrong-token")
    assert "`account" in wrong(account="somebody-else")
    if driver.teams_must_exist:
        assert "Nowhere" in wrong(names={"team": {"billing": "Nowhere"}})
    driver.server.fault = lambda _: Answer(200, b"<html>Sign in</html>")
    assert "`url`" in wrong()


def test_a_first_text_is_not_cut_and_its_customers_id_is_this_connections_own(driver, ear):
    ticket = driver.file_ticket("Error", "It says\n\nFrom: shop\nTo: me\nSubject: failed\n\nRefund AB-123456.")
    ear.poll()
    [created] = ear.of(ticket, "created")
    assert created.data.author.id.startswith("desk:")
    assert driver.opens_with_a_message or "AB-123456" in created.data.body
