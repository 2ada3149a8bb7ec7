"""Short runs with real processes. They wait more than they work, so they all start at once."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.chaos.faults import KINDS
from benchmarks.chaos.report import COUNTS, has_failed
from benchmarks.chaos.safeguards import SAFEGUARDS
from ticketplan.embedded.process import die_with_parent

ROOT = Path(__file__).parents[2]
TICKETS = 200
# For each run with safeguards removed: its faults, and what is found without each safeguard and for no other reason.
UNGUARDED = {
    ("kill-ingest", "drop-answers"): {
        "commit-before-ack": ("lost", "a ticket.created event is not stored"),
        "no-blind-retry": ("doubled", "the shop applied a voucher again$"),
        "read-before-step": ("false_preconditions", "with all events heard"),
        "tenant-from-queue": ("cross_tenant", "a row of events has another tenant's mark"),
        "head-under-lock": ("broken_chains", "a record does not follow the one before it"),
    },
    ("drop-answers", "merge-tickets", "overtake-list", "erase-customer", "restart-postgres", "restore-backup"): {
        "notice-restore": ("doubled", "again after a restore"),
        "once-for-each-order": ("doubled", "again for an heir"),
        "list-before-step": ("false_preconditions", "before an accepted event was heard"),
        "doubt-the-clock": ("false_preconditions", "with a wrong clock"),
        "list-the-unanswered": ("forgotten", "done ticket is on nobody's list"),
        "right-to-correct": ("without_authority", "no lead had allowed"),
        "denial-holds": ("without_authority", "after its denial"),
        "erase-state": ("not_erased", "a row of tickets"),
        "read-back": ("parked_otherwise", "whether pickup took effect"),
        "outlast-outage": ("crashed", None),
    },
}
RUNS = {broker: [f"--broker={broker}", f"--tickets={TICKETS}"] for broker in ("redis", "rabbitmq")} | {
    f"unguarded-{faults[0]}": ["--broker=redis", "--tickets=108"]
    + [f"--only={kind}" for kind in faults]
    + [f"--without={name}" for name in removed]
    for faults, removed in UNGUARDED.items()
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
    assert (status, result["faults"]) == (0, len(KINDS)), told
    assert result["struck"].keys() == KINDS.keys()
    # Zeros mean little if nothing was at stake, or if all was parked or left to people.
    at_stake = ("withdrawn_in_flight", "parked_in_doubt", "resent_after_wipe", "merged", "erased", "rolled_back_writes")
    assert all(result[name] for name in at_stake), result
    assert result["parked_in_doubt"] < TICKETS / 4 < result["writes"] < TICKETS <= result["tickets"]
    assert 0 < result["left_to_people"] < TICKETS / 2
    assert result["steps"].keys() >= {"answer", "report", "credit", "review", "payout", "payout_with_approval"}
    assert result["acts"].keys() >= {"correct accepted", "correct refused", "deny accepted", "hand-back accepted"}


@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_the_checker_fails_the_run_when_a_safeguard_is_removed(outcome, safeguard):
    [(faults, (count, what))] = [
        (faults, found[safeguard]) for faults, found in UNGUARDED.items() if safeguard in found
    ]
    status, result, told = outcome(f"unguarded-{faults[0]}")

    assert (status, result["missed"]) == (1, []), told
    assert result[count] > 0, told
    assert not what or any(one["count"] == count and re.search(what, one["what"]) for one in result["findings"]), told


@pytest.mark.parametrize("count", COUNTS)
def test_each_count_fails_a_run_by_itself_and_has_a_safeguard_that_raises_it(count):
    assert has_failed(dict.fromkeys(COUNTS, 0) | {"missed": [], count: 1})
    assert count in {count for found in UNGUARDED.values() for count, _ in found.values()}


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)


def test_a_patch_whose_target_is_gone_stops_the_worker():
    script = "from ticketplan.audit.records import entries; del entries.append\n"
    script += "from benchmarks.chaos.safeguards import main; main()"
    done = python("-c", script, "head-under-lock", "--version")

    assert (done.returncode, done.stdout) == (1, "")
    assert "ticketplan.audit.records.entries:append is gone" in done.stderr


def test_the_checker_loads_nothing_of_the_product():
    done = python("-c", "import sys, benchmarks.chaos.checker; print(*sys.modules)")
    loaded = {name.partition(".")[0] for name in done.stdout.split()}

    assert loaded & {folder.name for folder in ROOT.iterdir()} == {"benchmarks"}
