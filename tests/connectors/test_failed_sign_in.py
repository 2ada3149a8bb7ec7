"""Helpdesks that answer a bad token as they would a visitor. Jira's way is told in MrRefactoring/jira.js, issue 418."""

# ruff: noqa: F811
import pytest

from tests.connectors.loopback import Answer, Loopback
from tests.connectors.test_particulars import NOW, stand_in  # noqa: F401
from ticketplan.connectors.base import FieldChanges, Post, Snapshot
from ticketplan.connectors.registry import connector
from ticketplan.http.client import CallError

SIGNS = [
    {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"},
    {"X-Seraph-LoginReason": "OUT, AUTHENTICATION_DENIED"},
    {"X-AUSERNAME": "anonymous"},
]


@pytest.mark.parametrize("sign", SIGNS)
def test_an_expired_jira_token_is_a_failed_sign_in_wherever_it_is_used(stand_in, sign):
    driver = stand_in("jira")
    post = Post(driver.file_ticket("Late", "hello"), "key", "Hello", public=True)
    desk = driver.connect()
    desk.poll(None, driver.now())
    empty = {"issues": [], "comments": [], "total": 0}
    driver.server.fault = lambda asked: Answer(200 if asked.path.endswith(("jql", "comment")) else 404, empty, sign)

    for use in (
        lambda: desk.poll(None, driver.now()),
        lambda: desk.post(post),
        lambda: desk.has_post(post),
        lambda: desk.change(FieldChanges(post.ticket, {"priority": "high"}), Snapshot({})),
    ):
        with pytest.raises(CallError) as raised:
            use()
        assert (raised.value.status, raised.value.outcome.status) == (401, "refused")
    assert ["has not expired" in finding.detail for finding in desk.check() if not finding.ok] == [True]


def test_a_write_that_jira_took_from_a_visitor_is_not_said_to_have_failed(stand_in):
    driver = stand_in("jira")
    post = Post(driver.file_ticket("Late", "hello"), "key", "Hello", public=True)
    driver.server.fault = lambda request: driver.is_write(request) and Answer(201, {}, SIGNS[0])
    with pytest.raises(CallError) as raised:
        driver.connect().post(post)

    assert raised.value.outcome.status == "unknown"


@pytest.mark.parametrize(
    ("me", "fails"),
    [(Answer(200, {"id": 7}), False), (Answer(404), False), (Answer(200, {"id": None}), True), (Answer(401), True)],
)
def test_an_empty_list_from_a_generic_helpdesk_is_believed_unless_it_does_not_know_us(me, fails):
    api = {"me": {"get": "/me", "value": "result.id"}, "ticket": {"get": "/t/{{ id }}"}, "changed": {"get": "/t"}}
    entry = {"kind": "generic", "name": "own", "token": "t", "account": 7, "api": api}
    entry["ticket"] = {"id": "ticket.id", "updated_at": "ticket.changed"}
    with Loopback(lambda request: me if request.path == "/me" else Answer(200, [])) as server:
        desk = connector("generic").model_validate(entry | {"url": server.url})
        if fails:
            with pytest.raises(CallError) as raised:
                desk.poll(None, NOW)
            assert raised.value.status == 401
        else:
            assert desk.poll(None, NOW).events == []
