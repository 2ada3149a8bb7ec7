from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.remote import Answer
from tests.support.servers import free_ports
from ticketplan.actions.call_runner import perform
from ticketplan.actions.connections import Connection
from ticketplan.actions.http import Http
from ticketplan.actions.kinds import CallContext
from ticketplan.planner.expressions.evaluator import TemplateError

HOSTILE = "../a b?c=d&e#f\r\nX-Evil: 1 {{ 7*7 }} 退款"


def call(url, value="x", *, unknown=False, **arguments):
    kind = Http.model_validate({"connection": "shop", **arguments})
    connection = Connection(kind="http", url=url, headers={"Authorization": "Bearer s3cret"})
    context = CallContext("default", "T", "act", "key-1", 5, connection)
    return perform(kind, kind.arguments({"details": {"v": value}}), context, unknown=unknown)


def test_a_customers_text_stays_text_in_the_path_the_query_a_header_and_the_body(remote):
    remote.fault = lambda _: Answer(200)
    value = "{{ details.v }}"
    call(
        remote.url + "/api/",
        HOSTILE,
        put=f"/o/{value}",
        query={"q": value},
        headers={"X-Note": value},
        json={"v": value},
    )

    [request] = remote.requests
    url = urlsplit(request.path)
    assert url.path.split("/")[:3] == ["", "api", "o"]
    assert url.path.count("/") == 3
    assert (parse_qs(url.query), request.body) == ({"q": [HOSTILE]}, {"v": HOSTILE})
    assert "X-Evil" not in request.headers


@pytest.mark.parametrize("value", ["..", ".", ""])
def test_a_value_that_would_name_another_resource_fails_the_step(remote, value):
    with pytest.raises(TemplateError):
        call(remote.url, value, delete="/orders/{{ details.v }}")


def test_the_connections_headers_win_and_only_writes_carry_the_key(remote):
    remote.fault = lambda _: Answer(200)
    call(remote.url, get="/a", headers={"authorization": "mine"})
    call(remote.url, post="/a")

    assert [request.headers.get_all("Authorization") for request in remote.requests] == [["Bearer s3cret"]] * 2
    assert [request.headers["Idempotency-Key"] for request in remote.requests] == [None, "key-1"]


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (Answer(201), "done"),
        (Answer(404), "refused"),
        (Answer(307, None, {"Location": "/elsewhere"}), "refused"),
        (Answer(429), "retry"),
        (Answer(503, None, {"Retry-After": "2"}), "retry"),
        (Answer(503), "unknown"),
        (Answer(500), "unknown"),
        (Answer(200, "cut", {"Content-Length": "99"}), "unknown"),
    ],
)
def test_an_answer_to_a_write_is_certain_only_when_it_can_be(remote, answer, status):
    remote.fault = lambda _: answer

    assert (call(remote.url, post="/a").status, len(remote.requests)) == (status, 1)


def test_a_write_that_could_not_connect_certainly_did_not_happen():
    assert call(f"http://127.0.0.1:{free_ports(1)[0]}", post="/a").status == "retry"


def test_keep_trims_nested_objects_and_lists_and_the_answer_is_cleaned(remote):
    remote.fault = lambda _: Answer(
        200, {"who": {"email": "a\0\ud800", "card": 1}, "items": [{"sku": 1, "x": 2}], "y": 3}
    )

    assert call(remote.url, get="/a", keep=["who.email", "items.sku"]).result == {
        "who": {"email": "a\ufffd"},
        "items": [{"sku": 1}],
    }


def test_an_oversized_answer_fails_a_read_but_not_a_write(remote):
    remote.fault = lambda _: Answer(200, {"text": "x" * 300_000})

    assert "under `keep`" in call(remote.url, get="/a").reason
    assert [call(remote.url, **{method: "/a"}).status for method in ("get", "post")] == ["refused", "done"]


@pytest.mark.parametrize(
    ("body", "found", "status"),
    [
        ([], None, "refused"),
        ([1], None, "done"),
        ({"refunds": []}, "result.refunds", "refused"),
        ({}, "result.a", "refused"),
    ],
)
def test_a_check_finds_a_write_only_in_an_answer_that_shows_it(remote, body, found, status):
    remote.fault = lambda _: Answer(200, body)

    assert call(remote.url, unknown=True, post="/a", check={"get": "/a", "found": found}).status == status
    assert remote.posts() == []


@pytest.mark.parametrize("arguments", [{}, {"get": "/a", "post": "/a"}, {"get": "http://a.test/"}, {"get": "//a.test"}])
def test_a_policy_gives_one_path_and_never_an_address(arguments):
    with pytest.raises(ValueError, match="path"):
        Http.model_validate({"connection": "shop", **arguments})
