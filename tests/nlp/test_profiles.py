"""Each kind of server, as a loopback stand-in that turns down what its documentation says it does."""

import pytest

from tests.nlp.asking import GOOD, GOOD_JSON, QUESTIONS
from tests.support.fake_llm import completion, failure
from ticketplan.domain.errors import UnreadableError
from ticketplan.nlp.chat.profiles import PROFILES, profile_for
from ticketplan.nlp.service import Reader


def mode(body):
    return body.get("response_format", {}).get("type")


def openai_reasoning(request):
    if "max_tokens" in request.body:
        words = (
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
        )
        return failure(400, words, param="max_tokens", code="unsupported_parameter")
    if "temperature" in request.body:
        return failure(400, "Only the default (1) value is supported.", param="temperature", code="unsupported_value")
    return GOOD


def azure(request):
    if "maxLength" in str(request.body.get("response_format")):
        return failure(400, "Invalid schema: 'maxLength' is not permitted.", param="response_format")
    return GOOD


def deepseek(request):
    if mode(request.body) == "json_schema":
        return failure(400, "This response_format type is unavailable now", type="invalid_request_error")
    return GOOD if "json" in request.system.lower() else failure(400, "Prompt must contain the word 'json'")


def qwen(request):
    if mode(request.body) == "json_schema":
        return failure(400, "'response_format.type' json_schema is not supported by this model")
    if mode(request.body) and request.body.get("enable_thinking") is not False:
        return failure(400, "Json mode response is not supported when enable_thinking is true")
    return GOOD


def thinking_aloud(request):
    """A server whose grammar or template failed open."""
    return completion(f"The customer is in a hurry.\n</think>\n\n```json\n{GOOD_JSON}\n```")


@pytest.mark.parametrize(
    ("server", "profile", "first_text", "ends_with"),
    [
        (openai_reasoning, "openai", 2, "json_schema"),
        (openai_reasoning, None, 3, "json_schema"),
        (azure, "Azure", 1, "json_schema"),
        (azure, None, 2, "json_schema"),
        (deepseek, "deepseek", 1, "json_object"),
        (deepseek, None, 2, "json_object"),
        (qwen, "qwen", 1, "json_object"),
        (qwen, None, 3, None),
        (thinking_aloud, "llama.cpp", 1, "json_schema"),
        (thinking_aloud, "vllm", 1, "json_schema"),
    ],
)
def test_a_server_is_served_by_its_profile_and_what_it_turns_down_is_left_out_from_then_on(
    configure, llm, server, profile, first_text, ends_with
):
    llm.answer = lambda text: server(llm.requests[-1])
    reader = Reader(configure(llm_profile=profile))
    reader.learn("shop", QUESTIONS)
    assert [one.facts["urgency"].value for one in reader.read("shop", QUESTIONS.hash, ["a", "b"])] == ["high", "high"]
    assert [request.text for request in llm.requests] == ["a"] * first_text + ["b"]
    last = llm.requests[-1].body
    assert mode(last) == ends_with and None not in last.values()
    assert len({"max_tokens", "max_completion_tokens"} & last.keys()) == 1


def test_a_complaint_about_one_text_does_not_change_how_the_next_is_asked(configure, llm):
    llm.answer = lambda text: failure(400, f"cannot take: {text}") if "temperature" in text else GOOD
    reader = Reader(configure())
    reader.learn("shop", QUESTIONS)
    with pytest.raises(UnreadableError, match="HTTP 400"):
        reader.read("shop", QUESTIONS.hash, ["the temperature of my fridge"])
    reader.read("shop", QUESTIONS.hash, ["hello"])
    assert llm.requests[-1].body["temperature"] == 0


def test_azure_gets_its_own_header_and_the_query_of_its_address(read, llm):
    read(llm_base_url=f"{llm.url}?api-version=2024-10-21", llm_profile="azure", llm_api_key="ours")
    [request] = llm.requests
    assert (request.headers["api-key"], request.query) == ("ours", "api-version=2024-10-21")
    assert "authorization" not in request.headers


def test_openai_is_told_not_to_store_the_ticket(read, llm):
    read(llm_profile="openai")
    assert llm.requests[0].body["store"] is False


def test_a_text_that_ollama_would_cut_without_a_word_is_not_sent_unless_its_context_is_larger(read, llm):
    with pytest.raises(UnreadableError, match="max_input_tokens in TICKETPLAN_LLM_PROFILE"):
        read("my parcel is late " * 1000, llm_profile="ollama")
    assert llm.requests == []
    read(
        "my parcel is late " * 1000,
        llm_profile='{"like": "ollama", "max_input_tokens": 30000, "extra_body": {"seed": 1}}',
    )
    assert llm.requests[0].body["seed"] == 1


@pytest.mark.parametrize(
    ("place", "name"),
    [
        ("api.openai.com", "openai"),
        ("shop.openai.azure.com:443", "azure"),
        ("api.deepseek.com", "deepseek"),
        ("dashscope-intl.aliyuncs.com", "qwen"),
        ("localhost:11434", "ollama"),
        ("api.openai.com.example.test", "generic"),
    ],
)
def test_the_host_chooses_the_profile(place, name):
    assert profile_for(place, None, "PROFILE") == PROFILES[name]
