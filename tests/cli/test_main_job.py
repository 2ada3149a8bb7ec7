"""The main job with the embedded model: from the checkout, from a wheel, from a git URL and installed editable."""

import csv
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.environments import create_with_dependencies
from tests.support.processes import processes_of
from tests.support.shared_data import shared_file
from tests.support.tenant import ticketplan

ROOT = Path(__file__).parents[2]
COMPLAINTS = "exports/cfpb_narratives.csv"

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Shared, so that the starter's examples are learned once."""
    return tmp_path_factory.mktemp("main") / "home"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Installs into one environment outside the checkout, replacing what was there."""
    folder = tmp_path_factory.mktemp("installed")
    create_with_dependencies(folder, ROOT)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python", "--quiet"]

    def install(*what):
        subprocess.run([*pip, "uninstall", "--yes", "ticketplan"], check=True, cwd=folder)
        subprocess.run([*pip, "install", "--constraint", ROOT / "constraints.txt", *what], check=True, cwd=folder)
        return [folder / "bin" / "ticketplan"]

    return install


@pytest.fixture
def project(tmp_path):
    """A user's project, first on every process's path, whose packages have the names of Ticketplan's subpackages."""
    for name in ("actions", "tickets", "planner", "audit", "consumers", "store"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text(f"raise SystemExit('the project has its own {name}')")
    return {"PYTHONPATH": str(tmp_path)}


def uses_the_python_api(program, project):
    script = "from ticketplan import *; print(*plan(load_policy(), {'sentiment': 'angry'}).steps)"
    python = program[0].with_name("python")
    steps = subprocess.check_output([python, "-c", script], env=os.environ | project, cwd=project["PYTHONPATH"])
    return b"escalate" in steps.split()


def test_the_demo_works_the_sample_tickets_says_what_to_try_next_and_settles_a_refund(home):
    env = {"TICKETPLAN_HOME": home}
    shown = ticketplan(program=[ROOT / "scripts" / "demo"], env=env).stdout
    results = {one["ticket"]: one for one in ticketplan("run", ROOT / "examples/tickets.csv", "--json", env=env).json}

    with (ROOT / "examples/tickets.csv").open(encoding="utf-8") as file:
        assert list(results) == [row["id"] for row in csv.DictReader(file)]
    assert all(name in shown for name in results)
    assert "audit show T-1001" in shown
    assert shown.count("agent> ") == 3 and "The order service has refunded 24.90 EUR for AB-100001." in shown
    assert all("escalate" in results[name]["actions"] for name in ("T-1001", "T-1004", "T-1009"))
    assert "escalate" not in results["T-1002"]["actions"]
    assert {one["outcome"] for one in results.values()} == {"done", "waiting", "handed_off"}
    assert processes_of(home) == []


@pytest.mark.timeout(600)
def test_a_wheel_works_all_the_real_complaints_and_their_log_verifies_and_replays(installed, home, project, tmp_path):
    complaints = shared_file(COMPLAINTS)
    # With no flag, the wheel is built from the sdist.
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT], check=True)
    here = {"program": installed(*tmp_path.glob("*.whl")), "env": {"TICKETPLAN_HOME": home} | project, "cwd": tmp_path}
    results = ticketplan("run", complaints, "--json", **here).json

    packed = zipfile.ZipFile(*tmp_path.glob("*.whl")).namelist()
    assert {name.partition("/")[0] for name in packed if ".dist-info/" not in name} == {"ticketplan"}
    data = [
        "py.typed",
        "gateway/console/static/console.js",
        "gateway/console/templates/ticket/plan.html",
        "store/sql/session.sql",
        "store/migrations/versions/0001_spine.sql",
        "starters/shop/policy.yaml",
    ]
    assert {f"ticketplan/{name}" for name in data} <= set(packed)
    assert len(packed) == len(set(packed))
    assert uses_the_python_api(here["program"], project)
    assert len(results) == 272
    assert "parked" not in {one["outcome"] for one in results}
    assert len({tuple(one["actions"]) for one in results}) >= 5
    (tmp_path / "log.jsonl").write_text(ticketplan("audit", "export", **here).stdout)
    for export in ([], ["log.jsonl"]):
        assert ticketplan("audit", "verify", *export, "--json", **here).json[0]["ok"]
        assert ticketplan("audit", "replay", *export, "--json", **here).json[0]["decisions"] >= 272


@pytest.mark.parametrize("editable", [False, True], ids=["git URL", "editable"])
def test_an_install_runs_the_example_plug_in(installed, project, tmp_path, editable):
    if not editable and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    program = installed(f"--editable={ROOT}" if editable else f"git+{ROOT.as_uri()}", ROOT / "examples" / "plugin")
    (tmp_path / "books").mkdir()
    connection = {"kind": "plugin", "options": {"folder": str(tmp_path / "books")}}
    (tmp_path / "connections.yaml").write_text(json.dumps({"connections": {"books": connection}}))
    (tmp_path / "tickets.csv").write_text("id,title,body\n1,Hello,Please book this\n")
    (tmp_path / "policy.yaml").write_text(
        """
version: 1
name: books
facts: {booked: {from: agent}}
goals: [{name: book, want: {booked: true}}]
actions: [{name: book, gives: {booked: true}, do: {ledger: {connection: books, entry: "Ticket {{ ticket.id }}"}}}]
"""
    )
    env = {"TICKETPLAN_HOME": tmp_path / "home", "TICKETPLAN_CONNECTIONS": "connections.yaml"}
    here = {"program": program, "env": env | project, "cwd": tmp_path}

    assert uses_the_python_api(program, project)
    assert "escalate" in ticketplan("plan", "--set", "sentiment=angry", "--json", **here).json[0]["steps"]
    [result] = ticketplan("run", "tickets.csv", "--policy", "policy.yaml", "--live", "--json", **here).json
    assert (result["actions"], [file.read_text() for file in (tmp_path / "books").iterdir()]) == (
        ["book"],
        ["Ticket 1"],
    )
