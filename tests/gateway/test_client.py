"""The Python client, against a real gateway."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.api import gateway
from tests.support.shop import APPROVED_BY_A_LEAD, changed, created
from tests.support.stock import WAITING_FOR_STAFF
from ticketplan import Client, GatewayError, UsageError

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.fixture
def key(bench):
    bench.staff("lead", "T", "admin", "lead")
    return bench.key("all", user="lead")


@pytest.fixture
def client(api, key):
    with Client(api.url, key) as made:
        yield made


def refusal(call, *arguments, **more):
    with pytest.raises(GatewayError) as raised:
        list(call(*arguments, **more))
    return raised.value


def test_the_manuals_examples_run_and_print_what_they_say(bench, api, key, remote, monkeypatch, capsys):
    monkeypatch.setenv("KEY", key)
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("R", "#refund AB-123456"))
    names = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        exec(example.replace("http://127.0.0.1:8080", api.url), names)
        assert set(re.findall(r"print\(.*\)  # (.*)", example)) <= set(capsys.readouterr().out.splitlines())
        bench.work()

    assert (remote.refunds, bench.records("T-1", "correction") != []) == (["AB-123456"], True)


def test_lists_and_searches_follow_their_pages(bench, client):
    receipt = client.send(created(f"T{number}", "#delivery parcel" if number else "It rains") for number in range(6))
    bench.work()
    parcels = [f"T{number}" for number in range(1, 6)]

    assert receipt["accepted"] == 6
    assert sorted(one["ticket"] for one in client.tickets(outcome="done", limit=2)) == parcels
    assert sorted(one["ticket"] for one in client.search("parc", limit=2)) == parcels
    assert [one["ticket"] for one in client.search("", outcome="handed_off")] == ["T0"]
    assert "Did you mean 'team'" in str(refusal(client.search, "parcel", taem="sales"))
    assert refusal(client.tickets, taem="sales").status == 422


def test_any_id_names_its_own_ticket(bench, client):
    ids = ["shop/web#1?a=b", "..", ".", "50%2F é", "T/conversation"]
    client.send([created(one, f"Hello {one}") for one in ids] + [created("..", "Other") | {"source": "mail"}])
    bench.work()

    assert [client.ticket(one, source="shop")["ticket"] for one in ids] == ids
    assert [next(client.conversation(one, source="shop"))["body"] for one in ids] == [f"Hello {one}" for one in ids]
    assert sorted(refusal(client.ticket, "..").problem["sources"]) == ["mail", "shop"]


def test_one_call_is_approved_and_another_denied_in_a_users_name(bench, api, client, remote):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("yes", "#refund AB-000001"), created("no", "#refund AB-000002"))
    ids = {one["ticket"]: one["id"] for one in client.approvals()}

    assert client.approve("yes", ids["yes"])["granted"]
    with Client(api.url, bench.key("approve", "act-as")) as relay:
        assert refusal(relay.deny, "no", ids["no"]).status == 403
        assert not relay.deny("no", ids["no"], user="lead", note="Too late")["granted"]
    bench.work()
    assert (remote.refunds, list(client.approvals())) == (["AB-000001"], [])
    assert refusal(client.approve, "no", ids["no"]).status == 409


def test_a_question_is_listed_and_answered(bench, client):
    examples = "examples: {refund: [Money back, Refund me], delivery: [My parcel, It is late], other: [Hello, Thanks]}"
    text = changed("sticky: true}", f"sticky: true, {examples}}}")
    bench.publish_policy(changed("angry: {from: text, default: false}", "angry: {from: record, expr: 'false'}", text))
    bench.read_with_the_embedded_model()
    bench.work(created("T", "Photosynthesis in deep-sea algae"), timeout=120)

    [question] = client.questions()
    client.answer(question["ticket"], {question["fact"]: "delivery"})
    bench.work()
    assert (bench.replies("T"), list(client.questions())) == ([WAITING_FOR_STAFF, "It is on its way."], [])


def test_a_refusal_carries_the_gateways_problem(api, client):
    error = refusal(client.send, [created("T", "Hello"), {"id": "broken"}])

    assert error.status == 422 and error.problem["detail"] in str(error)
    assert [one["outcome"] for one in error.problem["results"]] == ["accepted", "quarantined"]
    assert refusal(client.stream, after="nonsense").status == 422
    with Client(api.url, "wrong") as stranger:
        assert [refusal(call).status for call in (stranger.tickets, stranger.stream)] == [401, 401]


def test_a_stream_goes_on_from_an_events_id(bench, client):
    bench.work(created("T", "#delivery"), created("other", "#delivery"))
    events = list(client.stream("T", follow=False))

    assert len(events) > 3 and {one["ticket"] for one in events} == {"T"}
    assert list(client.stream("T", after=events[1]["id"], follow=False)) == events[2:]


def test_a_stream_outlives_a_restart_of_the_gateway_but_not_its_end(bench, key):
    bench.work(created("before", "#delivery"))
    with ThreadPoolExecutor(1) as reader:
        with gateway(bench) as api:
            client = Client(api.url, key)
            stream = client.stream(after="0")
            heard = [next(stream) for _ in client.stream(after="0", follow=False)]
        waiting = reader.submit(next, stream)
        bench.work(created("meanwhile", "#delivery"))
        with gateway(bench, urlsplit(api.url).port), client, closing(stream):
            heard.append(waiting.result())
            everything = list(client.stream(after="0", follow=False))
            heard += [next(stream) for _ in everything[len(heard) :]]
            impatient = Client(api.url, key, timeout=2)
            next(cut_off := impatient.stream(after="0"))

    assert [one | {"id": None} for one in heard] == [one | {"id": None} for one in everything]
    with impatient:
        assert [refusal(lambda: cut_off).status, refusal(impatient.tickets).status] == [None, None]


@pytest.mark.parametrize(
    ("url", "key", "words"),
    [
        ("localhost:8080", "key", "should look like"),
        ("http://gateway.example.test", "key", "allow_http=True"),
        ("http://127.0.0.1:8080", "", "key is empty"),
        ("http://127.0.0.1:8080", "two\nlines", "damaged"),
    ],
)
def test_an_address_or_key_that_cannot_be_used_is_refused_before_anything_is_sent(url, key, words):
    with pytest.raises(UsageError, match=words):
        Client(url, key)
