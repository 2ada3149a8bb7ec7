import json
import re
import shutil
import subprocess

import pytest

from tests.deploy.chart import ROOT
from tests.telemetry.prometheus import ALERTS, RULES

MINUTES = 45
UP = 'up{job="ticketplan-clock"}'


def level(value):
    return f"{value}+0x{MINUTES}"


def rising(by):
    """Each minute."""
    return f"0+{by}x{MINUTES}"


def briefly(value, otherwise=0):
    return f"{otherwise}+0x{MINUTES - 1} {value}"


def once(minutes_ago):
    return f"0+0x{MINUTES - minutes_ago} 1+0x{minutes_ago}"


def age(queue, seconds):
    return {f'backlog_age_seconds{{queue="{queue}"}}': level(seconds)}


def actions(**tries):
    return {f'actions_total{{kind="http",outcome="{name}"}}': rising(by) for name, by in tries.items()}


def readings(**texts):
    return {f'readings_total{{certainty="{name}"}}': rising(by) for name, by in texts.items()}


MODEL_CALLS = {'model_seconds_count{backend="endpoint"}': rising(10)}
MODEL_ERRORS = 'model_errors_total{backend="endpoint",error="outage"}'
INGESTING = {'stage_seconds_count{stage="ingest"}': rising(5)}
# For each alert, what must set it off, and what looks similar and must not.
CASES = {
    "Unwatched": ([{}, {UP: level(0)}], [{UP: level(1), 'reachable{server="broker"}': level(0)}]),
    "ProcessDown": ([{UP: level(0)}], [{UP: briefly(0, 1)}, {'up{job="another"}': level(0)}]),
    "ServerUnreachable": (
        [{'reachable{server="broker"}': level(0), 'reachable{server="database"}': level(1)}],
        [{'reachable{server="broker",instance="a"}': level(0), 'reachable{server="broker",instance="b"}': level(1)}],
    ),
    "QueueStalled": (
        [
            age("actions", 500) | INGESTING,
            age("events", 500),
            age("nlp", 500) | {'queue_wait_seconds_count{queue="nlp"}': level(7)},
        ],
        [
            age("nlp", 500) | {'queue_wait_seconds_count{queue="nlp"}': rising(1)},
            age("events", 500) | INGESTING,
            age("actions", 20),
        ],
    ),
    "BacklogOld": ([age("nlp", 700)], [age("nlp", 500)]),
    "WorkFailing": ([{'work_failures_total{stage="decide"}': once(3)}], [{"work_failures_total": once(30)}]),
    "MessagesGoingMissing": ([{"republished_total": rising(1)}], [{"republished_total": once(3)}]),
    "ChoreFailing": ([{"chore_failures_total": rising(1)}], [{"chore_failures_total": once(3)}]),
    "ModelFailing": ([MODEL_CALLS | {MODEL_ERRORS: rising(3)}], [MODEL_CALLS | {MODEL_ERRORS: rising(1)}]),
    "ModelAccount": ([{MODEL_ERRORS.replace("outage", "account"): once(3)}], [{MODEL_ERRORS: rising(1)}]),
    "TokenBudgetSpent": ([{"over_budget_total": once(3)}], [{"over_budget_total": once(30)}]),
    "ConnectionDown": ([{'in_line{reason="outage"}': level(3)}], [{'in_line{reason="paused"}': level(3)}]),
    "ActionsFailing": ([actions(done=2, refused=1)], [actions(done=9, refused=1), actions(done=0, refused=0.1)]),
    "SourceInTrouble": ([{'sources_in_trouble{trouble="silent"}': level(1)}], [{"sources_in_trouble": briefly(1)}]),
    "WorkParked": ([{'parked{kind="ticket"}': level(1)}], [{"parked": level(0)}, {"parked": briefly(1)}]),
    "CustomerForgotten": ([{"forgotten": level(1)}], [{"forgotten": briefly(1)}, {"unanswered": level(9)}]),
    "CustomerWaiting": ([{"unanswered_age_seconds": level(260_000)}], [{"unanswered_age_seconds": level(250_000)}]),
    "ApprovalWaiting": ([{"approval_age_seconds": level(15_000)}], [{"approval_age_seconds": level(14_000)}]),
    "SlaBreached": (
        [{'sla_alarms_total{state="breached"}': once(3)}],
        [{'sla_alarms_total{state="warning"}': once(3)}],
    ),
    "CapReached": ([{'in_line{reason="helpdesk_cap"}': level(2)}], [{'in_line{reason="capacity"}': level(2)}]),
    "EvalScoreLow": ([{'eval_bad_nights{metric="factuality"}': level(3)}], [{"eval_bad_nights": level(2)}]),
    "EvalJudgeChanged": ([{"eval_judge_drift": level(0.2)}], [{"eval_judge_drift": level(0.1)}]),
    "EvalNotRunning": ([{"eval_age_seconds": level(51 * 3600)}], [{"eval_age_seconds": level(26 * 3600)}, {}]),
    "DoubtHigh": ([readings(sure=1, unsure=2)], [readings(sure=2, unsure=1), readings(sure=0, unsure=0.1)]),
}


def case(alert, series, *, fires):
    inputs = [
        {"series": name if name[:3] == "up{" else f"ticketplan_{name}", "values": v} for name, v in series.items()
    ]
    firing = f'count(ALERTS{{alertname="Ticketplan{alert}",alertstate="firing"}})'
    expected = {"expr": firing, "eval_time": f"{MINUTES}m", "exp_samples": [{"labels": "{}", "value": 1}] * fires}
    return {"name": f"{alert} {series}", "interval": "1m", "input_series": inputs, "promql_expr_test": [expected]}


@pytest.mark.skipif(not shutil.which("promtool"), reason="on Debian, scripts/install-promtool gets promtool")
def test_promtool_finds_that_each_alert_fires_when_it_should_and_only_then(tmp_path):
    assert {f"Ticketplan{name}" for name in CASES} == ALERTS.keys()
    cases = [
        case(alert, series, fires=fires)
        for alert, both in CASES.items()
        for fires, listed in zip((True, False), both, strict=True)
        for series in listed
    ]
    (tmp_path / "tests").write_text(json.dumps({"rule_files": [str(RULES)], "tests": cases}))

    for command in (["check", "rules", RULES], ["test", "rules", tmp_path / "tests"]):
        done = subprocess.run(["promtool", *command], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_points_to_its_own_entry_in_the_runbook():
    entries = re.findall(r"^### (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)

    assert sorted(entries) == sorted(ALERTS)
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"
