"""Pauses, the second endpoint and token budgets. The slate's clock is the test's."""

import json
import os
from datetime import date
from types import SimpleNamespace

import pytest

from tests.nlp.asking import GOOD, QUESTIONS
from tests.support.fake_llm import FakeLlm, Raw, completion, counted, failure, in_turn
from ticketplan.domain.errors import AccountError, OutageError, TokenBudgetError, UnreadableError
from ticketplan.domain.jobs import Allowance
from ticketplan.nlp.service import Reader
from ticketplan.nlp.shared_state import SharedState
from ticketplan.nlp.startup import prepare
from ticketplan.nlp.token_budget import TokenBudget


@pytest.fixture
def clock():
    return SimpleNamespace(now=0.0)


@pytest.fixture
def service(configure, clock):
    def service(**settings):
        reader = Reader(configure(**settings), SharedState(lambda: clock.now))
        reader.learn("shop", QUESTIONS)
        return lambda token_budget=None: reader.read("shop", QUESTIONS.hash, ["Hello"], token_budget=token_budget)[0]

    return service


@pytest.fixture
def second():
    with FakeLlm(lambda text: GOOD) as second:
        second.settings = {"llm_fallback_base_url": second.url, "llm_fallback_model": "spare"}
        yield second


def outage_of(read):
    with pytest.raises(OutageError) as caught:
        read()
    return caught.value


def limited(**headers):
    return Raw(failure(429, type="requests", code="rate_limit_exceeded").body, 429, headers)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (failure(429, type="insufficient_quota", code="insufficient_quota"), "no credit"),
        (failure(429, type="insufficient_quota", code="credit_balance_exhausted"), "no credit"),
        (failure(429, type="insufficient_quota"), "no credit"),
        (failure(429, code="insufficient_quota"), "no credit"),
        (failure(200, type="insufficient_quota"), "no credit"),
        (failure(402), "no credit"),
        (failure(400, code="Arrearage"), "no credit"),
        (failure(401), "TICKETPLAN_LLM_API_KEY"),
        (failure(403), "may use this model"),
        (failure(404), "TICKETPLAN_LLM_MODEL"),
    ],
)
def test_an_empty_account_or_a_wrong_setting_is_told_from_a_rate_limit(service, llm, reply, words):
    llm.answer = lambda text: reply
    outage = outage_of(service())
    assert isinstance(outage, AccountError) and words in str(outage) and outage.retry_after == 5


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (limited(), 1),
        (limited(**{"Retry-After": "20"}), 20),
        (limited(**{"Retry-After": "999999"}), 600),
        (limited(**{"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 600),
        (limited(**{"Retry-After": "soon"}), 1),
        (failure(408), 1),
        (failure(409), 1),
        (failure(500), 1),
        (completion("{", finish_reason="insufficient_system_resource"), 1),
    ],
)
def test_a_passing_fault_pauses_the_endpoint_for_as_long_as_it_asks(service, llm, clock, reply, seconds):
    llm.answer, read = in_turn(reply, GOOD), service()
    outage = outage_of(read)
    assert not isinstance(outage, AccountError) and outage.retry_after == seconds
    clock.now = seconds - 0.5
    assert (outage_of(read).retry_after, len(llm.requests)) == (0.5, 1)
    clock.now = seconds
    assert read().model == "fake"


def test_the_pause_doubles_up_to_a_limit_and_starts_afresh_after_an_answer(service, llm, clock):
    llm.answer, read, pauses = in_turn(*[failure(503)] * 7, GOOD, failure(503)), service(), []
    for _ in range(7):
        pauses.append(outage_of(read).retry_after)
        clock.now += pauses[-1]
    read()
    assert [*pauses, outage_of(read).retry_after] == [1, 2, 4, 8, 16, 30, 30, 1]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_workers_children_share_their_notes():
    shared_state = SharedState()
    if (child := os.fork()) == 0:
        with shared_state.notes() as notes:
            notes["llm"] = "paused"
        os._exit(0)
    os.waitpid(child, 0)
    with shared_state.notes() as notes:
        assert notes == {"llm": "paused"}


def test_the_second_endpoint_serves_with_its_own_key_until_the_first_is_back(service, llm, second, clock):
    llm.answer = in_turn(failure(402), GOOD)
    read = service(**second.settings, llm_api_key="first-key", llm_fallback_api_key="second-key")
    assert [read().model, read().model, len(llm.requests)] == ["spare", "spare", 1]
    assert {request.headers["authorization"] for request in second.requests} == {"Bearer second-key"}
    clock.now = 5
    assert read().model == "fake"


def test_a_proxys_page_falls_to_the_second_endpoint_and_a_refusal_does_not(service, llm, second):
    llm.answer = in_turn(Raw(b"<html>"), completion(None, refusal="no"))
    read = service(**second.settings)
    assert read().model == "spare"
    with pytest.raises(UnreadableError, match="refused"):
        read()
    assert len(second.requests) == 1


def test_with_both_away_the_work_waits_for_the_sooner_and_both_are_named(service, llm, second):
    llm.answer, second.answer = in_turn(failure(401)), in_turn(limited(**{"Retry-After": "3"}))
    outage = outage_of(service(**second.settings))
    assert outage.retry_after == 3 and f":{llm.port}" in str(outage) and f":{second.port}" in str(outage)


def test_the_service_starts_while_only_the_second_endpoint_answers(configure, second, closed_port):
    said = []
    prepare(configure(llm_base_url=f"http://127.0.0.1:{closed_port}/v1", **second.settings), said.append)
    assert [f":{closed_port}" in line for line in said] == [True]


def test_a_budget_holds_although_every_waiting_request_carries_the_same_count(service, llm):
    llm.answer, read = lambda text: counted(GOOD, 90, 10), service()

    def token_budget(tenant="shop", day=1, limit=250):
        return TokenBudget(tenant, Allowance(day=date(2026, 1, day), limit=limit, spent=0))

    for _ in range(3):
        read(token_budget())
    with pytest.raises(TokenBudgetError, match="caps set --tokens"):
        read(token_budget())
    assert len(llm.requests) == 3
    for other in (token_budget(tenant="other"), token_budget(limit=1000), token_budget(day=2)):
        read(other)
        assert other.spent.tokens == 100


def test_a_text_that_alone_makes_the_server_fail_goes_to_a_person_and_one_in_an_outage_never_does(
    configure, llm, clock
):
    reader = Reader(configure(), SharedState(lambda: clock.now))
    reader.learn("shop", QUESTIONS)

    def tries(*texts):
        for number in range(1, 21):
            clock.now += 60
            with pytest.raises((OutageError, UnreadableError)) as caught:
                reader.read("shop", QUESTIONS.hash, texts)
            if isinstance(caught.value, UnreadableError):
                return number
        return None

    llm.answer = lambda text: failure(500) if text != "fine" else GOOD
    assert (tries("in an outage"), tries("fine", "poison")) == (None, 8)


def test_a_common_text_is_not_blamed_for_an_endpoint_that_fails_now_and_then(service, llm, clock):
    llm.answer, read = in_turn(*[failure(500), GOOD] * 10), service()
    for _ in range(10):
        clock.now += outage_of(read).retry_after
        assert read().model == "fake"


# As their users report them: continuedev/continue#10748 (Gemini) and anthropics/claude-code#4684 (Anthropic).
BAD_KEY = {"code": 400, "message": "API key not valid. Please pass a valid API key.", "status": "INVALID_ARGUMENT"}
PLAIN_400 = [
    (Raw(json.dumps([{"error": BAD_KEY}]).encode(), 400), "LLM_API_KEY"),
    (Raw({"error": BAD_KEY}, 400), "LLM_API_KEY"),
    (Raw({"error": "Incorrect API key provided: ab***yz."}, 400), "LLM_API_KEY"),
    (
        failure(400, "Your credit balance is too low to access the Anthropic API.", type="invalid_request_error"),
        "no credit",
    ),
    (failure(400, "Model Not Exist", type="invalid_request_error", code="invalid_request_error"), "LLM_MODEL"),
]


@pytest.mark.parametrize(("reply", "advice"), PLAIN_400)
def test_account_trouble_in_a_plain_400_is_an_outage_and_the_second_endpoint_serves(
    service, llm, second, reply, advice
):
    llm.answer = lambda text: reply
    outage = outage_of(service())
    assert isinstance(outage, AccountError) and advice in str(outage)
    assert service(**second.settings)().model == "spare"


def test_a_400_that_only_quotes_such_words_from_a_ticket_pauses_nothing(service, llm):
    llm.answer = in_turn(failure(400, "Bad input: 'API key not valid. Your credit balance is too low'"), GOOD)
    read = service()
    with pytest.raises(UnreadableError):
        read()
    assert read().model == "fake"


def test_the_same_unexplained_400_for_three_texts_in_a_row_is_an_outage(configure, llm, second):
    llm.answer = lambda text: GOOD if text == "fine" else failure(400, "Contact your account manager.")
    reader = Reader(configure(**second.settings))
    reader.learn("shop", QUESTIONS)

    def reader_of(text):
        try:
            return reader.read("shop", QUESTIONS.hash, [text])[0].model
        except UnreadableError:
            return None

    texts = ["a", "a", "a", "b", "fine", "c", "d", "e"]
    assert list(map(reader_of, texts)) == [None, None, None, None, "fake", None, None, "spare"]
