"""Stored runs, night after night."""

from datetime import UTC, datetime, timedelta

import pytest

from ticketplan.evaluation import history, trends
from ticketplan.evaluation.answers import Answer
from ticketplan.evaluation.runs import EvalRun, Result, Score
from ticketplan.service.gauges import Gauges

LONG_AGO = datetime(2026, 3, 1, 2, tzinfo=UTC)


def night(tenant, at, score, floors=None, kind="nightly", **more):
    about = {"dataset": "desk", "dataset_version": "1", "cases": 40, "policy": "shop", "policy_hash": "h"}
    results = [Result(answer=Answer(case="one", conversation=[]), version="1")]
    run = EvalRun(at=at, kind=kind, scores=[Score(metric="factuality", score=score, **more)], results=results, **about)
    with tenant.transaction() as transaction:
        if kind == "nightly":
            trends.count_bad_nights(run, history.recent(transaction, "desk", ["nightly"], 400), floors or {})
        history.save(transaction, run)
    return run.scores[0].bad_nights


@pytest.mark.parametrize(
    ("scores", "floors", "bad"),
    [
        ([0.9, 0.9, 0.7, 0.9, 0.85, 0.9], {}, [0, 0, 1, 0, 0, 0]),
        ([0.9, *[0.7] * 9, 0.9], {}, [0, *range(1, 10), 0]),
        ([0.9, None, None, None], {}, [0, 1, 2, 3]),
        ([None, None, None], {}, [0, 0, 0]),
        ([0.5, 0.5, 0.5, 0.6], {"factuality": 0.6}, [1, 2, 3, 0]),
    ],
    ids=["noise", "a lasting fault", "no longer scored", "never scored", "a floor"],
)
def test_bad_nights_are_counted_in_a_row_and_never_become_the_usual(bench, scores, floors, bad):
    assert [night(bench, LONG_AGO + timedelta(days=day), score, floors) for day, score in enumerate(scores)] == bad


def test_retries_and_experiments_make_no_bad_night_and_a_new_judge_neither_begins_nor_ends_one(bench):
    night(bench, LONG_AGO, 0.9)
    night(bench, LONG_AGO + timedelta(hours=9), 0.1, kind="full")
    assert [night(bench, LONG_AGO + timedelta(days=1, minutes=n), 0.5) for n in range(3)] == [1, 1, 1]
    later = [(0.5, "second"), (0.9, "second"), (0.5, "third"), (None, None)]
    bad = [night(bench, LONG_AGO + timedelta(days=2 + n), s, judge_version=judge) for n, (s, judge) in enumerate(later)]
    assert bad == [2, 0, 0, 1]


def test_old_runs_keep_their_scores_and_lose_their_answers(bench, monkeypatch):
    monkeypatch.setattr(history, "RUNS_WITH_ANSWERS", 2)
    for day in range(3):
        night(bench, LONG_AGO + timedelta(days=day), 0.9)
    with bench.transaction() as transaction:
        runs = [history.load(transaction, number) for number in (1, 2, 3)]
    assert [(run.scores[0].score, len(run.results)) for run in runs] == [(0.9, 0), (0.9, 1), (0.9, 1)]


def test_three_bad_nights_show_in_the_gauge_and_the_history_and_to_no_other_tenant(bench, neighbour):
    for ago, score in [(3, 0.9), (2, 0.013), (1, 0.013), (0, 0.013)]:
        night(bench, datetime.now(UTC) - timedelta(days=ago), score)

    samples = [sample for gauge in Gauges(bench.database, bench.broker, []).collect() for sample in gauge.samples]

    found = {one.name: one.value for one in samples if one.labels.get("metric") == "factuality"}
    assert (found["ticketplan_eval_bad_nights"], found["ticketplan_eval_score"]) == (3, 0.013)
    assert "3 bad nights in a row. That is an alert." in bench.cli("eval", "show").stdout
    assert bench.cli("eval", "history").stdout.count("1% !") == 3
    assert neighbour.cli("eval", "history", "--json").json == []
