from contextlib import suppress

import pytest

from tests.support.llama import llama_server
from ticketplan.domain.drafts import Brief, Spoken
from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.extraction import Questions, TextDetail, TextFact
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.drafting.claim_check import Checker
from ticketplan.nlp.service import Reader
from ticketplan.nlp.shared_state import SharedState
from ticketplan.nlp.startup import prepare
from ticketplan.nlp.token_budget import TokenBudget

QUESTIONS = Questions(
    facts={"urgency": TextFact(values=("low", "high")), "is_rude": TextFact(values=(False, True))},
    details={"order_id": TextDetail(pattern=r"[A-Z]{2}-\d{6}"), "town": TextDetail(describe="the customer's town")},
)


@pytest.fixture(scope="module")
def server():
    with llama_server(context=2048) as url:
        yield url


@pytest.fixture(scope="module")
def reader(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    config = NlpConfig(llm_base_url=server, llm_model="smollm2", llm_timeout=200, cache_dir=folder, state_dir=folder)
    prepare(config, print)
    reader = Reader(config)
    reader.learn("shop", QUESTIONS)
    return reader


def test_a_real_server_accepts_the_schema_and_fills_it_in(reader):
    text = "Order AB-123456 has not reached Lyon yet."
    (extraction,) = reader.read("shop", QUESTIONS.hash, [text])
    assert extraction.model == "smollm2"
    assert extraction.facts["urgency"].value in ("low", "high")
    assert isinstance(extraction.facts["is_rude"].value, bool)
    assert extraction.details["order_id"] == ("AB-123456",)
    assert all(town in text for town in extraction.details.get("town", ()))


def test_a_text_beyond_the_real_servers_context_is_unreadable(reader):
    with pytest.raises(UnreadableError, match="too long"):
        reader.read("shop", QUESTIONS.hash, ["my parcel is late " * 2000])


def test_a_real_server_accepts_the_schemas_of_a_draft_and_of_its_verdicts(server, tmp_path):
    config = NlpConfig(
        llm_base_url=server, llm_model="smollm2", llm_timeout=200, cache_dir=tmp_path, state_dir=tmp_path
    )
    brief = Brief(conversation=[Spoken(role="customer", text="Are returns free?")], context="Returns are free.")
    token_budget = TokenBudget()
    # So small a model may write something unfit to send, but never something that does not fit the schema.
    try:
        assert Reader(config).draft(brief, token_budget).model == "smollm2"
    except UnreadableError as error:
        assert "the model's reply" in str(error)
    assert token_budget.spent.output_tokens > 0 and not token_budget.spent.estimated
    checked = Checker(config, SharedState()).check("Returns are free.", brief, token_budget)
    assert checked.by == ["exact", "smollm2"]


def test_a_real_server_streams_a_draft_and_counts_its_tokens(server, tmp_path):
    config = NlpConfig(
        llm_base_url=server, llm_model="smollm2", llm_timeout=200, cache_dir=tmp_path, state_dir=tmp_path
    )
    brief = Brief(conversation=[Spoken(role="customer", text="Are returns free?")], context="Returns are free.")
    token_budget, heard = TokenBudget(), []
    with suppress(UnreadableError):
        Reader(config).draft(brief, token_budget, heard.append)
    assert len(set(heard)) > 1 and not token_budget.spent.estimated


def test_a_real_server_judges_an_evaluation_which_shows_the_protocol_and_not_a_judges_quality(server, bench, tmp_path):
    (tmp_path / "cases.yaml").write_text("cases: [{id: one, text: '#delivery', ground_truth: It is on its way.}]")
    judge = {"BASE_URL": server, "MODEL": "smollm2"}
    env = {f"TICKETPLAN_JUDGE_ANSWER_CORRECTNESS_{name}": value for name, value in judge.items()}

    bench.cli("eval", tmp_path, "--published", env=env | {"TICKETPLAN_LLM_TIMEOUT": 200})

    [run] = bench.cli("eval", "show", "--json").json
    verdict, spending = run["results"][0]["verdicts"]["answer_correctness"], run["scores"][0]["spending"]
    assert verdict["passed"] in (True, False) and verdict["reason"] and verdict["by"] == "smollm2"
    assert spending["calls"] == 1 and spending["usage"]["output_tokens"] > 0 and "estimated" not in spending["usage"]
