import json
from datetime import date
from pathlib import Path

import pytest

from tests.knowledge.helping import load
from tests.support import shop
from ticketplan.actions.registry import installed_kinds
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.anonymiser import Anonymiser
from ticketplan.evaluation.dataset import parse_dataset
from ticketplan.evaluation.metrics.registry import installed_metrics
from ticketplan.planner.errors import PolicyError

GOOD = "cases:\n  - id: one\n    text: Hello\n  - id: two\n    text: Hello\n"


def parse(text):
    return parse_dataset(
        text, Path("my.yaml"), [Playbook(shop.policy(shop.SHOP), installed_kinds())], installed_metrics()
    )


@pytest.mark.parametrize(
    ("added", "line", "said"),
    [
        ("    ground truth: It is so.", 6, "Did you mean 'ground_truth'?"),
        ("    expect:\n      actions:\n        - refund\n        - refnd", 9, "Did you mean 'refund'?"),
        ("    expect:\n      actions: [refund: now]", 7, "the name with its arguments"),
        ("    expect:\n      facts:\n        intent: refunds", 8, "unknown value 'refunds' for 'intent'"),
        ("    expect: {details: {order_id: AB-1}}", 6, "word for word"),
        ("    transcript: [customer: Hi]", 4, "either a 'text' or a 'transcript'"),
        ("  - id: three\n    transcript: [customer: Hi, agent: Yes]", 6, "begins and ends with the customer"),
        ("  - id: two\n    text: Hi", 6, "two cases have the id 'two'"),
        ("  - text: Hi", 6, "needs the key 'id'"),
        ("    reviewed: 03/04/2026", 6, "the day or the month"),
        ("    calls: {escalate: done}", 6, "unknown action that calls out"),
        ("    channel: fax", 6, "unknown value 'fax'"),
        ("    ground_truth: It: is", 6, "not valid YAML"),
        ("thresholds: {factuality: 90}", 6, "such as 0.9 or 90%"),
        ("floors: {factualty: 90%}", 6, "Did you mean 'factuality'?"),
    ],
)
def test_a_malformed_case_names_its_line_and_the_cause(added, line, said):
    with pytest.raises(PolicyError) as refused:
        parse(GOOD + added)
    assert str(refused.value).startswith(f"my.yaml:{line}: ") and said in str(refused.value)


@pytest.mark.parametrize("day", ["2026-03-27", "27.3.2026", "3/27/26", "27 March 2026", "2026年3月27日"])
def test_dates_and_words_may_be_typed_as_people_do(day):
    dataset = parse(
        f"\ufeffchannel: E-Mail\r\n{GOOD}    reviewed: {day}\n    language: German\nfloors: {{factuality: '0,9'}}"
    )
    case = dataset.cases[1]
    assert (case.reviewed, case.language, case.channel) == (date(2026, 3, 27), ("de",), "plain")
    assert dataset.file.floors == {"factuality": 0.9}


def test_the_command_exits_with_2_on_a_malformed_case_and_stores_nothing(desk):
    desk.change(desk.cases, "[send_tracking]", "[send_traking]")
    assert "cases.yaml:7: unknown action" in desk.cli("--policy", desk.policy, status=2).stderr
    assert desk.bench.count("eval_runs") == 0


def test_only_the_extraction_errors_that_changed_the_plan_are_counted_so(desk):
    cases = {
        "decisive": ("It is late", {"intent": "delivery", "angry": False}),
        "both": ("#angry", {"intent": "delivery", "angry": False}),
        "harmless": ("#refund with no order", {"intent": "other"}),
    }
    listed = [{"id": name, "text": text, "expect": {"facts": facts}} for name, (text, facts) in cases.items()]
    desk.cases.write_text(json.dumps({"cases": listed}))
    desk.scores()

    facts = {one["fact"]: one for one in desk.cli("show", "--json").json[0]["facts"]}

    counted = {name: (one["right"], one["total"], one["errors_that_changed_the_plan"]) for name, one in facts.items()}
    assert counted == {"intent": (0, 3, 2), "angry": (1, 2, 1)}
    assert "3 of 4 extraction errors changed the plan" in desk.cli("show").stdout


def test_the_gate_takes_thresholds_and_is_shut_by_a_metric_that_nothing_scores(desk):
    desk.change(desk.cases, "[send_tracking]", "[escalate]")
    desk.scores("--smoke", status=1)
    desk.scores("--smoke", "--threshold", "tool_discipline=50%")
    assert "<failure" not in (desk.folder / "eval-junit.xml").read_text()
    desk.cases.write_text("cases: [{id: one, text: '#delivery'}]")
    assert "tool_discipline was not scored" in desk.cli("--policy", desk.policy, "--smoke", status=1).stderr


def test_a_real_ticket_becomes_an_anonymous_case_that_waits_and_then_plays_as_it_went(desk, remote):
    author = shop.CUSTOMER | {"name": "Quilla Vantongeren"}
    first = "#refund for Quilla, please. Ring +44 20 7946 0958 or write to customer@example.test."
    desk.bench.work(
        shop.created("T-77", first + " It is AB-123456.", author=author, requester={"tier": "pro", "ltv": 9})
    )
    desk.cases.write_text(f"# Our own comment\n{desk.cases.read_text()}")
    before = desk.cases.read_text()

    [added] = desk.cli("add", "T-77", "--json").json

    written = desk.cases.read_text()
    assert written.startswith(before) and f"id: {added['case']}" in written.splitlines()[added["line"] - 1]
    new = written.removeprefix(before)
    assert [word for word in ("Quilla", "7946", "AB-123456", "customer@", "T-77", "ltv") if word in new] == []
    assert desk.scores()["tool_discipline"]["passed"] == 2
    assert "waits for its ground_truth" in desk.cli("review", added["case"], "--by", "lead", status=2).stderr

    desk.change(desk.cases, "ground_truth: ''", "ground_truth: It is refunded.")
    desk.cli("review", added["case"], "--by", "lead")

    case = parse(desk.cases.read_text()).cases[-1]
    assert [one.action for one in case.expect.actions] == shop.REFUND
    assert (case.labelled_by, case.record["tier"]) == ("lead", "pro")
    assert desk.scores()["tool_discipline"]["passed"] == 3
    assert remote.refunds == ["AB-123456"]


def test_a_complaint_in_a_mail_or_in_words_starts_a_file_of_cases(desk):
    mail = "From: Quilla Vantongeren <q@example.test>\nSubject: Rude reply\n\nNobody helped.\n\nQuilla\n"
    (desk.folder / "complaint.eml").write_text(mail)
    (desk.folder / "new.yaml").write_text("# Ours\n")
    desk.cli("add", "complaint.eml", "--cases", "new.yaml")
    desk.cli("add", "--text", "yes: *no* # 1\n  {{ x }}", "--cases", "new.yaml")

    first, second = parse((desk.folder / "new.yaml").read_text()).waiting

    assert (first.title, first.text) == ("Rude reply", "Nobody helped.\n\n[NAME]")
    assert second.text == "yes: *no* # 1\n  {{ x }}"
    assert "waits for its ground_truth" in desk.cli("new.yaml", status=2).stderr


def test_one_person_stays_one_person_through_the_text_and_the_records():
    text = "Hi Support, my name is Orla Pennyweather. Order AB-123456, not AB-654321, for O.P@x.test.\nBest,\nOrla"
    record = {"email": "o.p@x.test", "order": "AB-123456", "shipping_address": {"line": "Elm"}, "total": "24.90"}
    hidden = Anonymiser(["AB-123456", "AB-654321"], [text, record])

    said, kept = hidden.text(text), hidden.data(record)

    assert said.startswith(f"Hi Support, my name is [NAME]. Order {kept['order']}, not AB-")
    assert said.endswith(f"for {kept['email']}.\nBest,\n[NAME]") and "654321" not in said
    assert kept["order"] != record["order"] and kept["email"] == "person1@example.test"
    assert (kept["shipping_address"], kept["total"]) == ({"line": "[REMOVED]"}, "24.90")


@pytest.mark.parametrize("where", ["beside the cases", "in the knowledge base"])
def test_a_case_is_flagged_from_when_its_article_changes_until_it_is_reviewed(desk, where):
    (folder := desk.folder / "help").mkdir()
    own = "knowledge: help\n" if where == "beside the cases" else ""
    desk.cases.write_text(
        f"{own}labelled_by: a model\ncases:\n"
        "  - {id: stamped, text: '#delivery', articles: [Delivery]}\n"
        "  - {id: by-hand, text: '#delivery', articles: delivery.md, reviewed: 2026-01-01}\n"
        "  - {id: unrelated, text: '#delivery'}\n"
    )

    def write(text):
        (folder / "delivery.md").write_text(f"# Delivery\n\n{text}")
        if not own:
            load(desk.bench, folder, config=desk.bench.settings.nlp.model_copy(update={"embedding_model": "none"}))

    def flagged():
        desk.scores()
        return list(desk.cli("show", "--json").json[0]["to_review"])

    write("It takes five days.")
    desk.cli("review", "stamped")
    assert flagged() == []
    write("It takes six days.")
    assert flagged() == flagged() == ["stamped", "by-hand"]
    desk.cli("review", "--all")
    assert flagged() == []


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (
            "See https://t.test/t?order=AB-123456&who=quilla or www.t.test/quilla",
            "See https://example.test/link or https://example.test/link",
        ),
        ("Write to quilla.AB-123456@t.test", "Write to person1@example.test"),
        ("Yours faithfully,\r\nŁukasz Żółć | Acme\r\n", "Yours faithfully,\r\n[NAME] | Acme\r\n"),
        ("Hello Quilla\nI am quilla, @quilla_85 of SW1A 1AA", "Hello [NAME]\nI am [NAME], [REMOVED] of [REMOVED]"),
        (
            "Dear Customer Service,\nthe Blue Kettle cost 12000 EUR",
            "Dear Customer Service,\nthe Blue Kettle cost 12000 EUR",
        ),
    ],
)
def test_traces_of_a_person_go_whole_and_the_rest_stays(text, left):
    assert Anonymiser(["AB-123456"], [text, {"items": [{"name": "Blue Kettle"}]}]).text(text) == left


def test_a_review_keeps_every_comment_in_its_place_and_the_files_permissions(desk):
    (desk.folder / "a.md").write_text("# A\n\nText.")
    lines = ["knowledge: a.md", "cases:", "  - id: one", "    text: Hi", "    articles:  # why", "      - a.md"]
    lines += ["      # - b.md", "  # The next part", "  - id: two", "    text: Hi"]
    desk.cases.write_text("\n".join(lines) + "\n")
    desk.cases.chmod(0o600)

    desk.cli("review", "one", "--by", "lead")

    after = [line.partition("@")[0] for line in desk.cases.read_text().splitlines()]
    assert [line for line in after if "labelled_by" not in line and "reviewed" not in line] == lines
    assert desk.cases.stat().st_mode & 0o777 == 0o600


def test_a_reply_that_failed_and_a_refusal_that_nothing_checks_both_shut_the_gate(desk):
    desk.change(desk.cases, "[send_tracking]}", "[send_tracking], refuse: true}")
    assert "`refusals`" in desk.cli("--policy", desk.policy, "--smoke", status=1).stderr
    desk.change(desk.policy, "We have refunded", "{{ requester.nickname }}, we have refunded")
    desk.change(desk.cases, "    expect:\n", "    expect:\n      may: [hand_off]\n")
    [problem] = desk.scores()["tool_discipline"]["problems"]
    assert problem["reason"] == "confirm_refund ended as failed."
