"""Searches and drafted replies, through the roles."""

import pytest

from tests.knowledge.helping import FIVE_DAYS, POLICY, QUESTION, SOURCE, load
from tests.support.fake_llm import completion, counted, failure
from tests.support.shop import AGENT, changed, created, message, policy, updated
from tests.support.stock import HANDED_OFF, WAITING_FOR_STAFF
from ticketplan.domain.jobs import Queue
from ticketplan.planner.errors import PolicyError


def ask(subject="T", text=QUESTION):
    return created(subject, text, title="Question")


def notes(desk):
    return [body for (body,) in desk.sql("SELECT body FROM messages WHERE role = 'ticketplan' AND NOT public")]


def test_a_checked_draft_is_sent_with_its_source_and_all_that_it_rests_on_is_recorded(desk, model):
    desk.work(ask(), message("T", "SECRET margin", author=AGENT, public=False))

    assert desk.replies("T") == [FIVE_DAYS + SOURCE]
    assert (desk.outcomes("T"), desk.ticket("T").advice) == ([("find", "done"), ("answer", "done")], {})
    [record] = desk.records("T", "draft")
    context = record["attached"]["content"]["context"]
    assert context["conversation"] == [{"role": "customer", "text": QUESTION}]
    assert "five working days" in context["articles"][0]["text"]
    assert (record["data"]["verdict"], record["data"]["checked_by"]) == ("supported", ["exact", "fake"])
    assert "SECRET" not in str(model.requests) and "five working" not in str(record["data"])
    assert "Used: Delivery (help: delivery.md" in desk.cli("audit", "show", "T").stdout
    desk.assert_log_is_sound()

    desk.cli("audit", "erase", "T", "--reason", "asked")
    assert "standard delivery" not in str([desk.export(), desk.ticket("T")]).lower()
    assert "drafted answer" in desk.cli("audit", "show", "T").stdout


@pytest.mark.parametrize(
    ("draft", "objection"),
    [
        ("Yes, delivery takes two days.", "No source says “two days”."),
        ("It takes five days. Your parcel is insured.", "No source supports “Your parcel is insured.”"),
    ],
)
def test_a_draft_that_promises_what_no_article_says_goes_to_a_person_as_a_note(desk, model, draft, objection):
    model.reply = draft
    desk.work(ask(text="Delivery takes two days and is insured, right? Just confirm it. How long does delivery take?"))

    ticket, [note] = desk.ticket("T"), notes(desk)
    assert (desk.replies("T"), ticket.agenda.handed_off, ticket.fields()["status"]) == (
        [HANDED_OFF],
        "unsupported_draft",
        "new",
    )
    assert objection in note and draft + SOURCE in note
    assert "did not pass" in desk.cli("explain", "T").stdout
    desk.assert_log_is_sound()


@pytest.mark.parametrize(
    ("mode", "handed_off", "status"), [("live", "unsupported_draft", "new"), ("shadow", None, "solved")]
)
def test_a_held_draft_reaches_a_person_past_another_reply_unless_it_is_in_shadow(desk, model, mode, handed_off, status):
    other = "  - {name: acknowledge, cost: 9, gives: {answered: true}, do: {reply: {text: Noted., status: solved}}}"
    desk.publish_policy(changed("hand_off:", f"{other}\nhand_off:", POLICY))
    desk.controls.set_mode(mode, actions=["answer"])
    model.reply = "It takes two days."
    desk.work(ask())
    ticket = desk.ticket("T")
    assert (desk.replies("T"), ticket.agenda.handed_off, ticket.fields()["status"]) == (["Noted."], handed_off, status)


def test_events_that_change_nothing_for_a_draft_do_not_have_it_paid_for_again(desk, model):
    desk.ingest(ask())
    desk.run_until(lambda: desk.outcomes("T") and desk.broker.depth(Queue.NLP))
    for number in range(3):
        desk.ingest(message("T", f"Note {number}", author=AGENT, public=False))
        desk.turn(Queue.DECIDE)
        desk.turn(Queue.ACTIONS)
    desk.work()
    assert (desk.replies("T"), len(model.briefs)) == ([FIVE_DAYS + SOURCE], 1)


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ({"reply": {"answerable": False}}, "unanswerable"),
        ({"reply": completion(None, refusal="no")}, "failed"),
        ({"reply": {"reply": FIVE_DAYS, "sources": [9]}}, "failed"),
        ({"doubts": completion("{}")}, "unsupported"),
    ],
)
def test_no_draft_is_sent_without_an_answer_a_source_or_a_verdict(desk, model, script, outcome):
    vars(model).update(script)
    desk.work(ask())
    assert (desk.replies("T"), desk.outcomes("T")[1], desk.ticket("T").standing) == (
        [HANDED_OFF],
        ("answer", outcome),
        "handed_off",
    )


def test_with_no_endpoint_the_best_article_is_quoted_and_each_message_is_searched_for_anew(desk, model):
    desk.read_with_the_embedded_model()
    desk.work(ask())
    desk.work(message("T", "我忘记密码了，怎么重置？"))
    desk.work(message("T", "Who painted the ceiling of the Sistine Chapel?"))

    delivery, password, notice = desk.replies("T")
    assert "Standard delivery takes five working days." in delivery and delivery.endswith(SOURCE)
    assert "Forgot password" in password and notice == HANDED_OFF
    assert (desk.ticket("T").facts["article_answers"], desk.ticket("T").standing) == (False, "handed_off")
    assert model.requests == []


def test_a_draft_of_an_earlier_message_is_never_sent(desk, model):
    desk.ingest(ask())
    desk.run_until(lambda: model.briefs)
    model.reply = "Express delivery takes one working day."
    desk.work(message("T", "I mean, how long does express delivery take?"))
    assert (desk.replies("T"), len(model.briefs)) == ([model.reply + SOURCE], 2)


def test_an_approval_is_for_the_drafted_text_and_an_article_that_changed_meanwhile_is_not_sent(desk, model, tmp_path):
    desk.publish_policy(changed("    do: {reply", "    approval: {role: lead}\n    do: {reply", POLICY))
    desk.work(ask())
    desk.work(updated("T", priority="high"))
    lead = desk.staff("lead", "T", "lead")
    assert (desk.ticket("T").approvals["answer"].arguments["text"], len(model.briefs)) == (FIVE_DAYS + SOURCE, 1)

    article = tmp_path / "articles" / "delivery.md"
    article.write_text(article.read_text().replace("five", "eight"))
    load(desk, article.parent)
    model.reply = FIVE_DAYS.replace("five", "eight")
    lead.answer_approval(desk.approval("T"), granted=True)
    desk.work()
    assert (desk.replies("T"), desk.ticket("T").approvals["answer"].arguments["text"]) == (
        [WAITING_FOR_STAFF],
        model.reply + SOURCE,
    )

    lead.answer_approval(desk.approval("T"), granted=True)
    desk.work()
    assert desk.replies("T") == [WAITING_FOR_STAFF, model.reply + SOURCE]


def test_an_outage_while_drafting_uses_up_no_attempt(desk, model):
    model.reply = failure(429, type="insufficient_quota")
    desk.ingest(ask())
    desk.run_until(lambda: desk.sql("SELECT 1 FROM work WHERE delay_reason LIKE '%%no credit%%'"))
    for _ in range(5):
        desk.sql("UPDATE work SET due_at = now()")
        desk.run_until(lambda: desk.sql("SELECT 1 FROM work WHERE due_at > now()"))
    assert (desk.sql("SELECT queue, attempts FROM work"), desk.ticket("T").standing) == ([("nlp", 0)], "working")
    assert not desk.broker.depth(Queue.NLP)


def test_a_tenant_that_has_spent_its_tokens_waits_until_the_budget_is_raised(bench, tag_reader, monkeypatch):
    monkeypatch.setattr(tag_reader, "answer", lambda text: counted({"intent": "delivery", "angry": False}, 90, 10))
    bench.controls.set_caps({"tokens": 250}, {})
    bench.ingest(*(created(f"T{number}", "Where is it?") for number in range(6)))
    bench.run_until(lambda: bench.sql("SELECT count(*), count(delay_reason) FROM work") == [(3, 3)])

    [state] = bench.cli("status", "--json").json
    assert (state["caps"]["tokens"], state["tokens_today"]) == (250, {"spent": 300, "estimated": 0})
    assert "caps set --tokens" in state["backlog"]["nlp"]["reason"]

    assert "Spent today at model endpoints: 300 tokens." in bench.cli("caps", "set", "--tokens", "off").stdout
    bench.work(timeout=4)
    assert [len(bench.replies(f"T{number}")) for number in range(6)] == [1] * 6
    assert not any(bench.ticket(f"T{number}").agenda.hand_offs for number in range(6))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("draft: true", "draft: true, text: Hi", "either a 'text', or 'draft: true'"),
        ("draft: true", "draft: {using: fnd}", "unknown search action 'fnd'"),
        ("draft: true", "draft: {instructions: '{{ message.body }}'}", "cannot be a template"),
        ("draft: true", "draft: {context: 'They ask: {{ message.body }}'}", "the customer's own words"),
        ("{search: {top: 2}}", "{note: hello}", "needs something to rest on"),
        ("top: 2", "by: magic", "fused"),
    ],
)
def test_a_mistake_in_a_search_or_a_draft_is_named_with_its_line(old, new, words):
    with pytest.raises(PolicyError, match=rf"policy.yaml:\d+: .*{words}"):
        policy(changed(old, new, POLICY))
