"""The part of the Python API that needs no server."""

import json
import subprocess
import sys
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest

import ticketplan
from tests.support import shop, tenant


def test_importing_the_package_loads_nothing_else_and_starts_no_thread():
    script = (
        "import importlib, json, sys, threading, typing; before = set(sys.modules); import ticketplan;"
        "print(json.dumps([sorted(set(sys.modules) - before), threading.active_count()]))"
    )

    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == [["ticketplan"], 1]


def test_every_public_name_and_the_version_are_there():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    for_plug_ins = "Answer Call CallContext Change Connection Edit Metric Outcome Verdict render"

    assert ticketplan.__version__ == project["version"]
    assert set(for_plug_ins.split()) < set(ticketplan.__all__) < set(dir(ticketplan))
    assert [getattr(ticketplan, name).__name__ for name in ticketplan.__all__] == ticketplan.__all__
    assert not hasattr(ticketplan, "Planner")


def test_a_policy_is_loaded_from_a_file_or_a_folder_and_is_otherwise_the_starter(tmp_path):
    (file := tmp_path / "policy.yaml").write_text(shop.SHOP)

    assert {ticketplan.load_policy(path).name for path in (file, str(file), tmp_path, str(tmp_path))} == {"refunds"}
    assert ticketplan.load_policy().name == ticketplan.load_policy(None).name == "shop"
    with pytest.raises(ticketplan.UsageError, match="no such file"):
        ticketplan.load_policy(str(tmp_path / "other.yaml"))
    file.write_text(shop.changed("when: {angry:", "when: {angyr:"))
    with pytest.raises(ticketplan.PolicyError, match=r"policy.yaml:\d+: .*angyr"):
        ticketplan.load_policy(file)


def test_a_plan_is_the_one_that_the_command_prints():
    given = ("--set", "sentiment=angry", "--set", "prioritised=yes", "--set", "tier=unknown")
    result = ticketplan.plan(ticketplan.load_policy(), {"sentiment": "angry", "prioritised": True, "tier": None})

    assert [asdict(result)] == tenant.ticketplan("plan", *given, "--json").json
    assert "escalate" in result.steps and result.facts["tier"] is None


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ({"angyr": True}, "unknown fact 'angyr'. Did you mean 'angry'"),
        ({"intent": "refnud"}, "intent=refnud: unknown value 'refnud'. Did you mean 'refund'"),
        ({"angry": 1}, "angry=1: unknown value"),
        ({"intent": ["refund"]}, "unknown value"),
    ],
)
def test_a_fact_or_value_that_the_policy_lacks_is_refused(facts, words):
    with pytest.raises(ticketplan.UsageError, match=words):
        ticketplan.plan(shop.policy(), facts)
