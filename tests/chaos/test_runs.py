"""Short runs with real processes. They wait more than they work, so they all start at once."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.chaos.checker import COUNTS
from benchmarks.chaos.faults import KINDS
from benchmarks.chaos.safeguards import SAFEGUARDS
from ticketplan.embedded.process import die_with_parent

ROOT = Path(__file__).parents[2]
TICKETS = 128
RUNS = {
    "redis": ["--broker=redis", f"--tickets={TICKETS}"],
    "rabbitmq": ["--broker=rabbitmq", f"--tickets={TICKETS}"],
    "unguarded": ["--broker=redis", "--tickets=90", "--only=kill-ingest", "--only=drop-answers"]
    + [f"--without={name}" for name in SAFEGUARDS],
}
# No other safeguard's removal leads to the same finding.
FOUND_WITHOUT = {
    "commit-before-ack": ("lost", "a ticket.created event is not stored"),
    "no-blind-retry": ("doubled", "the shop applied a voucher again"),
    "read-before-step": ("false_preconditions", "started on false preconditions"),
    "tenant-from-queue": ("cross_tenant", "a row of events has another tenant's mark"),
    "head-under-lock": ("broken_chains", "a record does not follow the one before it"),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """Waits for a run, and gives its exit status, its result and what it told people."""
    folder, started = tmp_path_factory.mktemp("chaos"), {}
    for name, arguments in RUNS.items():
        with (folder / f"{name}.out").open("w") as out, (folder / f"{name}.err").open("w") as err:
            command = [sys.executable, "-m", "benchmarks.chaos", "--quick", "--json", f"--logs={folder / name}"]
            how = {"cwd": ROOT, "stdout": out, "stderr": err, "preexec_fn": die_with_parent(signal.SIGTERM)}
            started[name] = subprocess.Popen([*command, *arguments], **how)

    def of(name):
        status, told = started[name].wait(), (folder / f"{name}.err").read_text()
        lines = (folder / f"{name}.out").read_text().splitlines()
        assert len(lines) == 1, told
        return status, json.loads(lines[0]), told

    yield of
    for process in started.values():
        process.terminate()
        process.wait()


@pytest.mark.parametrize("broker", ["redis", "rabbitmq"])
def test_every_kind_of_fault_strikes_and_no_promise_is_broken(outcome, broker):
    status, result, told = outcome(broker)

    assert {name: result[name] for name in COUNTS} == dict.fromkeys(COUNTS, 0), told
    assert (status, result["tickets"], result["faults"]) == (0, TICKETS, len(KINDS)), told
    assert result["struck"].keys() == KINDS.keys()
    assert result["crashes"] == []
    # Zeros mean little if nothing was at stake, or if all was parked.
    assert min(result[name] for name in ("withdrawn_in_flight", "parked_in_doubt", "resent_after_wipe")) > 0
    assert result["parked_in_doubt"] + result["parked_otherwise"] < TICKETS / 4 < result["writes"]


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_the_checker_fails_the_run_when_a_safeguard_is_removed(outcome, safeguard):
    status, result, told = outcome("unguarded")
    count, what = FOUND_WITHOUT[safeguard]

    assert (status, result["missed"]) == (1, []), told
    assert result[count] > 0
    assert any(one["count"] == count and what in one["what"] for one in result["findings"]), told


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)


def test_a_patch_whose_target_is_gone_stops_the_worker():
    script = "import audit.records as r; del r.append; from benchmarks.chaos.safeguards import main; main()"
    done = python("-c", script, "head-under-lock", "--version")

    assert (done.returncode, done.stdout) == (1, "")
    assert "audit.records:append is gone" in done.stderr


def test_the_checker_loads_nothing_of_the_product():
    done = python("-c", "import sys, benchmarks.chaos.checker; print(*sys.modules)")
    loaded = {name.partition(".")[0] for name in done.stdout.split()}

    assert loaded & {folder.name for folder in ROOT.iterdir()} == {"benchmarks"}
