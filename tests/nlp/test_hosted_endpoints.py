"""What an endpoint on another machine is sent. It is a stand-in on loopback, which the client takes for its proxy."""

import json

import pytest

from tests.nlp.asking import GOOD
from tests.support.fake_llm import FakeLlm, failure
from ticketplan.domain import async_steps
from ticketplan.domain.drafts import Brief, Spoken
from ticketplan.domain.errors import UsageError
from ticketplan.domain.extraction import Example, Questions, TextFact
from ticketplan.evaluation.judges.config import judge_config
from ticketplan.evaluation.judges.llm import Courtroom, LlmJudge, Question
from ticketplan.nlp.masking import Mask
from ticketplan.nlp.service import Reader

HOSTED = "http://models.example.test/v1"
PRIVATE = ("4111 1111 1111 1111", "737", "DE89 3704 0044 0532 0130 00", "Tr0ub4dor&3")
TEXT = "My card is {}, CVV {}. Pay to {}. My password is {}".format(*PRIVATE)


@pytest.fixture
def hosted(monkeypatch):
    with FakeLlm(lambda text: GOOD) as hosted:
        monkeypatch.setenv("http_proxy", hosted.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        yield hosted


def leaked(endpoint):
    assert endpoint.requests
    return tuple(one for one in PRIVATE if one in json.dumps([request.body for request in endpoint.requests]))


def test_a_hosted_endpoint_gets_no_card_code_iban_or_password_in_a_text_or_an_example(read, hosted):
    urgency = TextFact(values=("low", "high"), examples=(Example(text=TEXT, label="high"),))
    read(TEXT, Questions(facts={"urgency": urgency}), llm_base_url=HOSTED)
    assert leaked(hosted) == ()
    assert hosted.requests[0].text.startswith("My card is [CARD_1], CVV [SECRET_")


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({"llm_trusted": True}, PRIVATE),
        ({"llm_trusted": True, "llm_mask": True}, ()),
        ({"llm_fallback_trusted": True, "judge_trusted": True}, ()),
    ],
)
def test_only_its_own_setting_makes_an_endpoint_trusted(read, hosted, settings, sent):
    read(TEXT, llm_base_url=HOSTED, **settings)
    assert leaked(hosted) == sent


def test_a_key_goes_over_http_to_another_machine_only_if_that_is_allowed(read, hosted):
    with pytest.raises(UsageError, match="TICKETPLAN_LLM_FALLBACK_ALLOW_HTTP=true"):
        read(llm_fallback_base_url=HOSTED, llm_fallback_model="spare", llm_fallback_api_key="k", llm_allow_http=True)
    read(llm_base_url=HOSTED, llm_api_key="k", llm_allow_http=True)
    assert [request.headers["authorization"] for request in hosted.requests] == ["Bearer k"]


def test_a_hosted_fallback_is_masked_though_the_first_endpoint_is_on_this_machine(read, llm, hosted):
    llm.answer = lambda text: failure(503)
    read(TEXT, llm_fallback_base_url=HOSTED, llm_fallback_model="spare")
    assert (leaked(llm), leaked(hosted)) == (PRIVATE, ())


@pytest.mark.parametrize("use", ["llm", "judge"])
def test_the_writer_and_the_judge_of_a_draft_are_masked_each_for_itself(configure, llm, hosted, use):
    def answer(text):
        sentences = json.loads(text).get("sentences")
        return dict.fromkeys(sentences, "supported") if sentences else {"reply": "We never need that."}

    llm.answer = hosted.answer = answer
    settings = {"judge_base_url": llm.url, "judge_model": "judge", f"{use}_base_url": HOSTED}
    brief = Brief(conversation=[Spoken(role="customer", text=TEXT)], context="We never need that.")
    assert Reader(configure(**settings)).draft(brief).verdict == "supported"
    assert (leaked(llm), leaked(hosted)) == (PRIVATE, ())


def test_a_hosted_specialist_sees_no_secret_of_a_record_and_its_call_gets_the_real_value(configure, hosted):
    hosted.answer = lambda text: {"call": {"tool": "look", "arguments": {"card": json.loads(text)["row"]["card"]}}}
    row = {"card": PRIVATE[0], "cardCvv": 737, "login": {"new_password": PRIVATE[3]}, "tier": "gold"}
    question = async_steps.Question(instructions="Look.", situation={"task": TEXT, "row": row}, tools={"look": {}})
    turn = Reader(configure(llm_base_url=HOSTED)).take_turn(question)
    assert (leaked(hosted), turn.arguments) == ((), {"card": PRIVATE[0]})
    assert "gold" in hosted.requests[0].text


@pytest.mark.parametrize(("trusted", "sent"), [("JUDGE", ()), ("JUDGE_TONE", PRIVATE)])
def test_an_evaluations_judge_is_masked_unless_it_is_itself_trusted(configure, hosted, monkeypatch, trusted, sent):
    hosted.answer = lambda text: {"reason": "None.", "verdict": "pass"}
    for name, value in {"JUDGE_TONE_BASE_URL": HOSTED, "JUDGE_TONE_MODEL": "m", f"{trusted}_TRUSTED": "true"}.items():
        monkeypatch.setenv(f"TICKETPLAN_{name}", value)
    judge = LlmJudge(judge_config("tone"), Courtroom(None, "shop", configure()))
    list(judge.rule([Question("Is it kind?", ("pass", "fail"), {"said": [TEXT]})], afresh=True))
    assert leaked(hosted) == sent


@pytest.mark.parametrize(
    "text",
    [
        "CVV «123», thanks",
        "cvc:«0456»",
        "CVV«123», CVV #«456» or CVV-«789»",
        "«737» is the CVV, and «Xk9fj22a» is my password",
        "my password's «monkey»",
        "My password, if you need it, is «dragon»",
        "The password was changed to «tiger»",
        "Here is my password. It is «Xk9fj22a»",
        "passcode «1234»",
        "密码«sunshine»",
        "The security code on my card is «737».",
        "the 3 digits on the back are «737»",
        "PIN «4821» does not work",
        "Card exp «12/27», CVV2 «737»",
        "My password is «hunter2» and I cannot log in",
        "my password is «sunshine».",
        "My password for the shop is «sunshine», please check",
        "password is «correct horse battery staple».",
        "Password:\n«Blue sky»\nRegards",
        'I set my password to "«open the door»" yesterday',
        "login bob pw «S3cret!x» thanks",
        "I tried the password «Winter2026!» twice",
        "The password I use is «letmein»",
        '{"password": "«abc»", "user": "bob"}',
        "DB_PASSWORD=«swordfish»",
        "Use «sk-abcdefghijklmnop1234» for it",
        "postgres://«bob:secret»@db/shop",
        "Mein Passwort lautet «Sonnenschein» und die Prüfnummer ist «737».",
        "Kundenkennwort: «geheim»",
        "Mon mot de passe est «soleil», cryptogramme visuel «737».",
        "Mi contraseña es «mariposa» y el código de seguridad es «737».",
        "我的密码是«abc123»，安全码«737»。",
        "支付密码«886622»，验证码：«4455»",
    ],
)
def test_a_secret_is_replaced_whole_and_can_be_put_back(text):
    mask, pieces = Mask(), text.replace("»", "«").split("«")
    hidden = mask.hide("".join(pieces))
    assert hidden == "".join(f"[SECRET_{at // 2 + 1}]" if at % 2 else piece for at, piece in enumerate(pieces))
    assert mask.restore(hidden) == "".join(pieces)


@pytest.mark.parametrize(
    "text",
    [
        "4111 1111 1111 1111 12/27 737",
        "4111111111111111, 12/2027, 737",
        "4111 1111 1111 1111 7373",
        "de89 3704 0044 0532 0130 00",
        "gb29nwbk60161331926819",
    ],
)
def test_a_card_goes_with_the_code_that_follows_it_and_an_iban_in_any_case(text):
    assert Mask().hide(f"Use {text} now") in ("Use [CARD_1] now", "Use [IBAN_1] now")


@pytest.mark.parametrize(
    "text",
    [
        "I forgot my password. Order AB-123456 is late.",
        "My password is not working for order AB-123456",
        "It says my password is wrong, and the password reset link is dead",
        "My password is expired and I need a password to log in",
        "My PIN is blocked. I paid 120 euros.",
        "Mein Passwort ist falsch.",
        "Mon mot de passe est incorrect",
        "Olvidé mi contraseña y no puedo entrar",
        "我忘记了密码，怎么办？",
    ],
)
def test_talk_about_a_password_stays(text):
    assert Mask().hide(text) == text
