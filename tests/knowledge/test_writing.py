"""A draft as it is written, and a person sending it."""

import json

from tests.knowledge.helping import FIVE_DAYS, QUESTION, SOURCE
from tests.support.api import gateway
from tests.support.fake_llm import Raw, failure, in_turn, streamed
from tests.support.shop import created, message
from tests.support.streams import following, so_far
from ticketplan.domain.jobs import Queue

ANSWER = json.dumps({"answerable": True, "sources": [1], "reply": FIVE_DAYS})
HALF = ANSWER.index("takes")


def test_a_draft_is_heard_while_the_model_still_writes_it(desk, model):
    model.reply = streamed([ANSWER[:HALF], ANSWER[HALF:]])
    with gateway(desk) as api, following(api, key := desk.key("read")) as heard:
        desk.work(created("T", QUESTION))
        heard.until(type="CHAT", status="sent")

        chat = [(one["status"], one["text"].strip()) for one in heard if one["type"] == "CHAT"]
        assert chat[0] == ("writing", "Hello! Standard delivery")
        assert chat[-2:] == [("written", FIVE_DAYS + SOURCE), ("sent", FIVE_DAYS + SOURCE)]
        assert desk.records("T", "draft")[0]["data"]["usage"]["input_tokens"] >= 70

        desk.cli("audit", "erase", "T", "--reason", "asked")
        assert "delivery" not in str(so_far(api, key)).lower()


def test_a_stream_that_breaks_off_sends_the_customer_nothing(desk, model):
    model.reply = Raw([next(iter(streamed([ANSWER[:HALF]]).body))], headers={"Content-Type": "text/event-stream"})
    desk.ingest(created("T", QUESTION))
    desk.run_until(lambda: desk.sql("SELECT count(delay_reason) FROM work") == [(1,)])
    assert desk.replies("T") == [] and not desk.broker.depth(Queue.NLP)


def test_an_endpoint_that_refuses_to_stream_is_asked_for_the_whole(desk, model):
    whole, refusal = model.answer, in_turn(failure(400, "'stream_options' is not supported"), None)
    model.answer = lambda text: refusal(text) or whole(text)
    desk.work(created("T", QUESTION))
    assert desk.replies("T") == [FIVE_DAYS + SOURCE]
    assert [bool(request.body.get("stream")) for request in model.requests[:2]] == [True, False]


def test_a_person_mends_a_draft_and_it_is_sent_once_in_their_name(desk):
    desk.controls.set_mode("draft")
    desk.work(created("T", QUESTION), created("U", QUESTION))
    desk.staff("lead", "T", "agent")
    with gateway(desk) as api:
        key = desk.key("all", user="lead")
        api(key, "POST", "/v1/tickets/T/send-draft", {"text": "It takes five days."})
        api(key, "POST", "/v1/tickets/T/send-draft", {}, status=409)
        api(key, "POST", "/v1/tickets/U/send-draft", {})
        desk.work(message("U", "Never mind, it has come."))
        api(key, "POST", "/v1/tickets/T/send-draft", {}, status=409)

    assert (desk.replies("T"), desk.replies("U")) == (["It takes five days."], [])
    assert desk.records("T", "release")[0]["data"]["by"] == "lead"
    assert desk.records("U", "release")[-1]["data"]["void"] == "the customer has written since"
    desk.assert_log_is_sound()
