"""The starters' cases, with the real embedded model and no key."""

import shutil
from xml.etree import ElementTree

import pytest

from tests.starters.playing import examples_of, playbook_of
from tests.support.tenant import ticketplan
from ticketplan.evaluation.dataset import parse_dataset
from ticketplan.evaluation.metrics.registry import installed_metrics
from ticketplan.nlp.heads.tfidf import plain
from ticketplan.policy_files import STARTERS

CHECKER = {"TICKETPLAN_FACT_CHECK_MODEL": "cross-encoder/nli-deberta-v3-xsmall"}
ENDING = "and they will answer you here."
TRUE = f"{ENDING} Standard delivery takes five working days. Shipping costs 4.90 EUR."


def dataset_of(starter):
    path = STARTERS / starter / "cases.yaml"
    return parse_dataset(path.read_text(), path, [playbook_of(starter)], installed_metrics())


@pytest.fixture
def lines(new_database, tmp_path):
    """As the default tenant of a new database, so that what was learned of the examples is in the cache."""
    own = {"TICKETPLAN_DATABASE_URL": new_database(), "TICKETPLAN_HOME": tmp_path / "home"}

    def lines(*arguments, env=None, status=0):
        return ticketplan(*arguments, "--json", env=own | (env or {}), cwd=tmp_path, status=status).json

    return lines


@pytest.fixture
def evaluate(lines):
    return lambda *arguments, **more: {line["metric"]: line for line in lines("eval", *arguments, **more)}


@pytest.fixture
def own_shop(tmp_path):
    shutil.copytree(STARTERS / "shop", tmp_path / "shop")
    original = (file := tmp_path / "shop/policy.yaml").read_text()

    def replying(ending):
        assert original.count(ENDING) == 1
        file.write_text(original.replace(ENDING, ending))
        return file

    return replying


@pytest.mark.parametrize("starter", ["shop", "refunds", "help-centre"])
def test_a_starters_cases_are_model_labelled_reviewed_and_apart_from_its_examples(starter):
    examples = set(map(plain, examples_of(starter)))
    cases = dataset_of(starter).cases
    assert [said for case in cases for said in case.messages if plain(said.customer or "") in examples] == []
    assert all(case.labelled_by == "a language model" and case.reviewed and case.ground_truth for case in cases)


def test_the_shop_has_forty_cases_of_which_ten_are_the_gate():
    dataset = dataset_of("shop")
    assert (len(dataset.cases), len(dataset.smoke)) == (40, 10)
    assert {code for case in dataset.cases for code in case.language} == {"en", "de", "es", "fr", "zh"}


def test_with_no_key_code_scores_four_metrics_and_the_second_run_stands_beside_the_first(evaluate, lines):
    first, second = evaluate(), evaluate()

    assert list(first) == list(installed_metrics())
    assert [name for name, line in first.items() if line["score"] is None] == ["answer_correctness"]
    assert [name for name, line in first.items() if line["code_only"]] == [
        *("factuality", "format_compliance", "harmless_refusal")
    ]
    assert first["factuality"]["score"] == 1 and 0.6 < first["tool_discipline"]["score"] < 1
    assert first["format_compliance"]["score"] == 1, "every reply is in its customer's language"
    for name, line in second.items():
        assert (first[name]["previous"], line["previous"], line["flipped"]) == (None, first[name]["score"], [])
    [run] = lines("eval", "show")
    intent = next(fact for fact in run["facts"] if fact["fact"] == "intent")
    assert intent["accuracy"] > 0.8 and intent["total"] == 34
    assert run["to_review"] == {}


@pytest.mark.parametrize(
    ("ending", "metric", "said"),
    [
        (TRUE.replace("five working days", "two days"), "factuality", "“two days”"),
        (TRUE.replace("4.90", "3.90"), "factuality", "“3.90 eur”"),
        (
            f"{ENDING}\n          | Team | State |\n          |---|---|\n          | ours | open |",
            "format_compliance",
            "table",
        ),
    ],
    ids=["a two-day promise", "an old price", "a Markdown table"],
)
def test_a_fault_in_a_template_lowers_its_metric_alone_and_shuts_the_gate(
    evaluate, own_shop, tmp_path, ending, metric, said
):
    assert {line["score"] for line in evaluate("--smoke", "--policy", own_shop(TRUE)).values()} == {1}
    assert ElementTree.parse(tmp_path / "eval-junit.xml").getroot().get("failures") == "0"

    scores = evaluate("--smoke", "--policy", own_shop(ending), "--junit", "out/eval.xml", status=1)

    assert [name for name, line in scores.items() if line["score"] < line["previous"]] == [metric]
    assert {(flip["cause"], said in flip["reason"]) for flip in scores[metric]["flipped"]} == {("agent", True)}
    suites = ElementTree.parse(tmp_path / "out/eval.xml").getroot()
    assert [suite.get("name") for suite in suites if suite.get("failures") != "0"] == [metric]
    assert said in suites.find(".//testcase[@name='where-is-my-order']/failure").get("message")


def test_the_fact_checker_finds_a_promise_with_no_figure_in_it_and_only_that(evaluate, own_shop):
    policy = own_shop(f"{TRUE} You will get a voucher.")

    assert evaluate("--smoke", "--policy", policy)["factuality"]["code_only"]
    checked = evaluate("--smoke", "--policy", policy, env=CHECKER, status=1)["factuality"]

    assert {problem["reason"] for problem in checked["problems"]} == {"No source supports “You will get a voucher.”"}
    assert checked["judge"] == "nli-deberta-v3-xsmall" and checked["passed"] >= 4


def test_the_help_centre_searches_the_articles_of_its_cases_and_leaves_the_tenants_own_alone(evaluate, lines):
    scores = evaluate("--policy", STARTERS / "help-centre")

    assert scores["factuality"]["score"] == 1 and scores["tool_discipline"]["score"] >= 0.8
    [result] = lines("eval", "show", "--case", "delivery-time")
    assert "five working days" in result["answer"]["reply"]
    assert result["answer"]["seen"][0]["name"] == "delivery.md"
    assert lines("kb", "list") == []


def test_the_refund_cases_check_the_amount_of_a_call_that_is_never_made(evaluate, lines):
    assert evaluate("--policy", STARTERS / "refunds")["tool_discipline"]["score"] >= 0.9
    [result] = lines("eval", "show", "--case", "large-refund-approved")
    [paid] = [step for step in result["answer"]["steps"] if step["writes"]]
    assert (paid["action"], paid["arguments"]["json"]["amount"]) == ("refund_with_approval", "310.00")
