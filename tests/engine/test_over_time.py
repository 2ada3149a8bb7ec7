"""Waits, timers, SLAs, approvals and corrections, as scenarios on the workers' decision code."""

from pathlib import Path

import pytest

from ticketplan.actions.registry import installed_kinds
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.runner import judge
from ticketplan.policy_files import load_scripts, load_to_run

FOLDER = Path(__file__).with_name("over_time")
PLAYBOOK = Playbook(load_to_run(FOLDER), installed_kinds())


@pytest.mark.parametrize(
    "script", load_scripts([FOLDER / "scenarios.yaml"], PLAYBOOK), ids=lambda one: one.scenario.name
)
def test_scenario(script):
    verdict = judge(script, PLAYBOOK)
    assert verdict.passed, verdict
