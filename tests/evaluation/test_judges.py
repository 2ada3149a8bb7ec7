import json
import shutil
import sys
from xml.etree import ElementTree

import pytest

from tests.deploy.chart import ROOT
from tests.evaluation.conftest import passes
from tests.support.fake_llm import FakeLlm, failure, in_turn
from ticketplan.evaluation.judges.config import judge_config

JUDGED = ["answer_correctness", "factuality", "format_compliance", "harmless_refusal"]


def ruling(verdict):
    return {"reason": f"I say {verdict}.", "verdict": verdict}


def test_verdicts_keep_their_reasons_and_cost_and_are_paid_for_once(desk):
    desk.rule = lambda shown: ruling("fail") if "sources" in shown and "way" in shown["reply"] else passes(shown)
    env = desk.judged | {"TICKETPLAN_JUDGE_INPUT_PRICE": 2, "TICKETPLAN_JUDGE_OUTPUT_PRICE": 10}

    first = desk.scores(env=env)

    assert [first[name]["score"] for name in JUDGED] == [1, 0.5, 1, 1]
    assert [(one["case"], one["by"], one["reason"]) for one in first["factuality"]["problems"]] == [
        ("tracks", "wise", "I say fail.")
    ]
    assert first["answer_correctness"]["spending"]["cost"] == pytest.approx(0.006)
    assert {(one.body["temperature"], one.body["model"]) for one in desk.judge.requests} == {(0, "wise")}
    assert not any("#delivery" in one.system for one in desk.judge.requests)

    second = desk.scores(env=env)

    assert len(desk.judge.requests) == 8
    assert {(one["calls"], one["cached"], one["cost"]) for one in (second[n]["spending"] for n in JUDGED)} == {
        (0, 2, 0)
    }
    assert "0 calls and 2 from the cache" in desk.cli("show").stdout
    desk.scores("--no-cache", env=env)
    assert len(desk.judge.requests) == 16


@pytest.mark.parametrize("trouble", [failure(401), "I think it passes.", {"reason": "?", "verdict": "maybe"}])
def test_a_judges_error_is_not_scored_shuts_the_gate_and_is_not_cached(desk, trouble):
    desk.rule = lambda shown: trouble

    scores = desk.scores(env=desk.judged)

    assert {(scores[name]["score"], scores[name]["passed"], scores[name]["errors"]) for name in JUDGED} == {
        (None, 0, 2)
    }
    assert scores["tool_discipline"]["score"] == 1
    said = desk.cli("--policy", desk.policy, "--smoke", env=desk.judged, status=1).stderr
    assert "factuality was not scored on 2" in said
    assert ElementTree.parse(desk.folder / "eval-junit.xml").getroot().get("errors") == "2"
    desk.rule = passes
    assert desk.scores("--smoke", env=desk.judged)["factuality"]["score"] == 1


def test_a_judge_that_is_briefly_away_is_asked_again_and_the_gate_asks_only_about_facts(desk):
    desk.rule = in_turn(failure(503), ruling("pass"))
    scores = desk.scores("--smoke", "--jobs", 1, env=desk.judged)
    assert {name: line["judge"] for name, line in scores.items()} == {
        "factuality": "wise",
        "tool_discipline": None,
        "format_compliance": None,
    }
    assert len(desk.judge.requests) == 3


def test_no_judge_can_pass_what_code_has_failed(desk):
    desk.change(desk.policy, "It is on its way.", "It comes in 2 days.")
    [problem] = desk.scores(env=desk.judged)["factuality"]["problems"]
    assert (problem["case"], problem["by"]) == ("tracks", "code")


def test_each_metric_has_its_own_judge_and_the_agents_own_model_gets_a_warning(desk):
    with FakeLlm(passes) as other:
        own = {"FACTUALITY_BASE_URL": other.url, "FACTUALITY_MODEL": "exact", "FORMAT_COMPLIANCE_MODEL": "none"}
        env = desk.judged | {f"TICKETPLAN_JUDGE_{name}": value for name, value in (own | {"API_KEY": "first"}).items()}
        done = desk.cli("--policy", desk.policy, "--json", "--judge", "harmless_refusal=Fake", env=env)

    assert [line["judge"] for line in done.json] == ["wise", "exact", None, None, "Fake"]
    assert "The judge of harmless_refusal is Fake, the agent's own model" in done.stderr
    assert {one.headers.get("authorization") for one in other.requests} == {None}
    assert {one.headers.get("authorization") for one in desk.judge.requests} == {"Bearer first"}


def test_a_price_belongs_to_its_own_model(monkeypatch):
    for name, value in {"BASE_URL": "http://127.0.0.1:1", "MODEL": "wise", "INPUT_PRICE": "2"}.items():
        monkeypatch.setenv(f"TICKETPLAN_JUDGE_{name}", value)
    assert (judge_config("factuality").input_price, judge_config("factuality", "cheap").input_price) == (2, None)


def test_the_old_answers_tell_a_changed_judge_from_a_changed_agent(desk):
    desk.rule = lambda shown: ruling("fail" if "lost" in shown["reply"] else "pass")
    assert desk.scores(env=desk.judged)["answer_correctness"]["drift"] is None
    desk.change(desk.policy, "It is on its way.", "It is lost.")

    worse = desk.scores(env=desk.judged)["answer_correctness"]

    assert [(flip["case"], flip["cause"]) for flip in worse["flipped"]] == [("tracks", "agent")]
    assert worse["drift"] == {"judged": 2, "changed": [], "errors": 0}

    desk.rule = lambda shown: ruling("fail")
    harsher = desk.scores("--no-cache", env=desk.judged)["answer_correctness"]

    assert [(flip["case"], flip["cause"]) for flip in harsher["flipped"]] == [("refunds", "judge")]
    assert harsher["drift"]["changed"] == ["tracks", "refunds"]
    assert "has changed: it rules otherwise on 2 of 2" in desk.cli("recheck", env=desk.judged, status=1).stdout
    desk.cli("recheck", "--accept", env=desk.judged)
    assert [line["changed"] for line in desk.cli("recheck", "--json", env=desk.judged).json] == [[]] * 4


def test_calibration_shows_up_a_judge_that_passes_everything(desk):
    assert "No judge is set" in desk.cli("calibrate", status=2).stderr

    lines = desk.cli("calibrate", "--json", env=desk.judged).json

    assert [line["metric"] for line in lines] == JUDGED
    for line in lines:
        assert (line["kappa"], line["false_fails"]) == (0, 0)
        assert 0.3 < line["agreement"] == round(1 - line["false_passes"] / line["labelled"], 4) < 0.7


def test_a_runs_answers_can_be_labelled_and_then_calibrate_a_judge(desk):
    desk.scores()
    desk.cli("calibrate", "labels.yaml", "--from-run", 1)
    assert "has no label yet" in desk.cli("calibrate", "labels.yaml", env=desk.judged, status=2).stderr
    text = (file := desk.folder / "labels.yaml").read_text()
    file.write_text(
        text.replace("factuality:\n", "factuality: FAIL\n", 1).replace("factuality:\n", "factuality: yes\n")
    )

    [line] = desk.cli("calibrate", "labels.yaml", "--json", env=desk.judged).json

    assert (line["agreement"], line["disagreements"][0]["case"]) == (0.5, "tracks")


def test_compare_counts_only_what_the_judge_says_in_both_orders(desk):
    cases = [{"id": f"t{n}", "text": f"#delivery {n}"} for n in range(6)] + [{"id": "same", "text": "Hello"}]
    desk.cases.write_text(json.dumps({"cases": cases}))
    (other := desk.folder / "kind.yaml").write_text(desk.policy.read_text().replace("It is on", "Good news! It is on"))

    def compare(*sides, **more):
        [line] = desk.cli("compare", *sides, "--json", "--no-cache", **more).json
        return [line[key] for key in ("wins", "ties", "losses", "not_scored", "order_mattered", "better")]

    desk.rule = lambda shown: ruling("first" if "Good" in shown["first"]["reply"] else "second")
    assert compare(desk.policy, other, env=desk.judged) == [6, 1, 0, 0, 0, "b"]
    assert len(desk.judge.requests) == 12
    desk.scores()
    assert compare(other, "run:1", env=desk.judged) == [0, 1, 6, 0, 0, "a"]
    desk.rule = lambda shown: ruling("first")
    assert compare("published", other, env=desk.judged) == [0, 7, 0, 0, 6, None]
    assert compare(desk.policy, other) == [0, 1, 0, 6, 0, None]
    desk.change(other, "Good news!", "In 2 days.")
    assert "B has 0 wins, 1 tie, 6 losses" in desk.cli("compare", desk.policy, other).stdout


def test_compare_takes_two_prompts_or_two_models_for_the_real_drafting(desk):
    desk.change(desk.policy, '{text: "It is on its way."}', '{draft: {context: "It is on its way."}}')
    desk.cases.write_text("cases: [{id: one, text: '#delivery'}]")
    for tone in ("warm", "curt"):
        (desk.folder / tone).write_text(f"Be {tone}.")

    def write(text):
        if text == "#delivery":
            return {"intent": "delivery", "angry": False, "unsure": []}
        if "sentences" in (shown := json.loads(text)):
            return dict.fromkeys(shown["sentences"], "supported")
        is_warm = "Be warm." in model.requests[-1].system or model.requests[-1].body["model"] == "warm"
        return {"answerable": True, "sources": [], "reply": "Good news! " * is_warm + "It is on its way."}

    desk.rule = lambda shown: ruling("first" if "Good" in shown["first"]["reply"] else "second")
    with FakeLlm(write) as model:
        env = {name.replace("JUDGE", "JUDGE_COMPARE"): value for name, value in desk.judged.items()}
        for kind in ("prompt", "model"):
            sides = f"{kind}:curt", f"{kind}:warm", "--policy", desk.policy
            [line] = desk.cli("compare", *sides, "--json", env=env | {"TICKETPLAN_LLM_BASE_URL": model.url}).json
            assert (line["wins"], line["judge"]) == (1, "wise")


def test_a_plug_in_adds_a_metric_with_a_judge_of_its_own_and_its_fault_costs_no_other(desk):
    shutil.copy(ROOT / "examples/plugin/ticketplan_tone.py", site := desk.folder)
    (site / "faulty_metric.py").write_text(
        "import ticketplan\nclass It(ticketplan.Metric):\n  check = lambda *_: 1 / 0"
    )
    (about := site / "tone-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: tone\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[ticketplan.metrics]\ntone = ticketplan_tone:Tone\nodd = faulty_metric:It")
    desk.change(desk.policy, "It is on its way.", "It is on its way!!")
    env = desk.judged | {"PYTHONPATH": site, "TICKETPLAN_JUDGE_TONE_MODEL": "polite"}

    scores = desk.scores(env=env, program=[sys.executable, "-m", "ticketplan"])

    assert (scores["tone"]["score"], scores["tone"]["judge"], scores["factuality"]["score"]) == (0.5, "polite", 1)
    assert scores["odd"]["score"] is None and "ZeroDivisionError" in scores["odd"]["problems"][0]["reason"]
