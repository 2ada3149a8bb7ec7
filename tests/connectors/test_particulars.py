"""What only one kind of connection does."""

import json
import re
import time
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

import pytest

from tests.connectors.loopback import Answer
from tests.support.tenant import ticketplan
from ticketplan.connection_file import load_connections
from ticketplan.connectors.base import NotAuthentic, Post, Webhook
from ticketplan.connectors.registry import KINDS, connector
from ticketplan.domain.errors import InvalidEventError
from ticketplan.http.client import CallError
from ticketplan.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"
NOW = datetime(2026, 3, 27, 15, tzinfo=UTC)


@pytest.fixture
def stand_in(request):
    def start(name):
        driver = import_module(f"tests.connectors.drivers.{name}").Driver(request)
        request.addfinalizer(driver.stack.close)
        driver.start()
        return driver

    return start


def hook(body, **headers):
    return Webhook(json.dumps(body).encode(), headers, NOW)


def test_githubs_rate_limit_comes_as_403_and_is_a_pause_and_no_refusal(stand_in):
    driver = stand_in("github")
    limit = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 600)}
    driver.server.fault = lambda _: Answer(403, {}, limit)
    with pytest.raises(CallError) as raised:
        driver.connect().fetch("acme/shop#1")

    assert (raised.value.outcome.status, raised.value.outcome.retry_after > 500) == ("retry", True)


@pytest.mark.parametrize("ticket", ["other/repository#1", "acme/..#1", "acme/shop#1/../../x"])
def test_a_ticket_id_cannot_lead_githubs_token_to_another_place(stand_in, ticket):
    driver = stand_in("github")
    with pytest.raises(CallError):
        driver.connect().post(Post(ticket, "key", "Hello", public=True))

    assert driver.server.requests == []


def test_a_jira_project_without_internal_comments_gets_a_note_only_for_a_named_role(stand_in):
    driver = stand_in("jira")
    driver.project_type = "software"
    note = Post(driver.file_ticket("Late", "hello"), "key", "Careful.", public=False)
    with pytest.raises(CallError):
        driver.connect().post(note)
    driver.connect(private_visibility={"type": "role", "value": "Staff"}).post(note)

    assert [post.public for post in driver.posted(note.ticket)] == [False]


@pytest.mark.parametrize("name", ["zendesk", "zammad", "freshdesk", "chatwoot"])
def test_a_customers_words_in_a_reply_cannot_be_a_placeholder_that_the_helpdesk_fills_in(stand_in, name):
    driver = stand_in(name)
    ticket = driver.file_ticket("Late", "hello")
    driver.connect().post(Post(ticket, "key", "You wrote {{ticket.comments}}", public=True))

    assert "{{" not in driver.last_comment_as_stored(ticket)


def test_an_alert_is_one_ticket_however_often_it_is_sent_and_a_new_one_when_it_fires_again():
    desk = connector("alertmanager").model_validate({"kind": "alertmanager", "name": "alerts", "secret": "s3cret"})
    alert = {
        "status": "firing",
        "labels": {"alertname": "Down"},
        "fingerprint": "f",
        "startsAt": "2026-03-27T15:00:00Z",
    }
    sent = [alert, alert, alert | {"status": "resolved"}, alert | {"startsAt": "2026-03-27T16:00:00Z"}]
    events = {one.id: one for one in desk.hear(hook({"alerts": sent})).events}.values()

    assert ([one.type[7:] for one in events], len({one.subject for one in events})) == (
        ["created", "updated", "created"],
        2,
    )
    desk.verify(hook({}, authorization="Bearer s3cret"))
    with pytest.raises(NotAuthentic):
        desk.verify(hook({}, authorization="Bearer other"))


@pytest.fixture
def documented(tmp_path, monkeypatch):
    """The helpdesks of all the manual's examples."""
    found = {}
    for page in DOCS.glob("helpdesks*.md"):
        for example in re.findall(r"```yaml\n(helpdesks:\n.*?)```", page.read_text(), re.DOTALL):
            for name in re.findall(r"\$\{(\w+)\}", example):
                monkeypatch.setenv(name, "s3cret")
            (tmp_path / "connections.yaml").write_text(example)
            found |= load_connections(Settings(home=tmp_path)).helpdesks
    return found


def test_the_manual_has_an_example_that_loads_for_every_kind(documented):
    assert {helpdesk.kind for helpdesk in documented.values()} == set(KINDS)


def test_the_manuals_generic_mapping_reads_a_message_and_names_what_a_body_lacks(documented):
    desk = documented["own"]
    body = {
        "event": "comment",
        "case": {"number": 7},
        "comment": {"id": 1, "text": "<p>Hi</p>", "by_staff": False, "hidden": False},
    }
    [event] = desk.hear(hook(body)).events
    assert (event.subject, event.data.body, event.data.author.role) == ("7", "Hi", "customer")

    with pytest.raises(InvalidEventError, match=r"ticket\.id"):
        desk.hear(hook(body | {"case": {}}))


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{kind: zendsk}", "Did you mean 'zendesk'"),
        ("{kind: jira, tokn: t0ken}", "Did you mean 'token'"),
        ("{kind: zammad, token: t0ken}", "needs a `url`"),
        ("{kind: github, token: '${NOT_SET}'}", "NOT_SET, which is not set"),
        ("{kind: generic, ticket: {id: 'ticket.'}}", "connections.yaml:2"),
    ],
)
def test_connection_test_names_a_mistake_in_the_file_and_no_secret(tmp_path, entry, words):
    (tmp_path / "connections.yaml").write_text(f"helpdesks:\n  desk: {entry}\n")
    said = ticketplan("connection", "test", "desk", env={"TICKETPLAN_HOME": tmp_path}, status=2).stderr

    assert words in said and "t0ken" not in said


def test_connection_test_also_tries_the_connections_that_actions_use(bench, remote, database_url):
    bench.connect(shop={"kind": "http", "url": remote.url}, orders={"kind": "sql", "url": f"{database_url}_missing"})
    remote.fault = lambda _: Answer(404)
    bench.cli("connection", "test", "shop")
    remote.fault = lambda _: Answer(401)

    assert "`headers`" in bench.cli("connection", "test", "shop", status=1).stdout
    assert "does not exist" in bench.cli("connection", "test", "orders", status=1).stdout
