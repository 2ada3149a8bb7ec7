"""Peak memory and speed of the real audit commands, on a real Postgres, as the log grows tenfold."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.rig.report import report
from tests.support import servers
from ticketplan.audit.chain import files
from ticketplan.audit.records.decisions import recorded_facts, recorded_result
from ticketplan.audit.records.entries import Entry, append
from ticketplan.domain.facts import Belief
from ticketplan.domain.keys import key_of, timestamp
from ticketplan.domain.rulebook import Rulebook
from ticketplan.planner.policy.model import Fact
from ticketplan.planner.search.decisions import decide_on
from ticketplan.planner.search.planner import DEFAULT_BUDGET
from ticketplan.planner.search.version import VERSION
from ticketplan.policy_files import load_policy
from ticketplan.store import tenants, tickets
from ticketplan.store.database import Database, connect
from ticketplan.store.migrator import migrate

TENANT = "default"
BATCH = 500
UNSURE = 0.15
"""The share of text facts with two plausible values. Each makes a decision plan several times."""

# A child's peak memory starts at its parent's, so a process that is nearly empty starts and measures each command.
_METER = """
import json, os, sys, time
began = time.monotonic()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(json.dumps([status, time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss]), file=sys.stderr)
"""
_RSS_PER_MB = 1024 * 1024 if sys.platform == "darwin" else 1024

Row = dict[str, Any]


def belief(fact: Fact, dice: random.Random) -> Belief:
    value = dice.choice(fact.values)
    if fact.source == "record":
        return Belief(value, "record")
    if fact.source == "agent":
        return Belief(value if dice.random() < 0.2 else fact.start, "agent")
    if dice.random() >= UNSURE:
        return Belief(value, "model", dice.uniform(0.8, 1))
    plausible = value, dice.choice([other for other in fact.values if other != value])
    if fact.assumed is None:
        return Belief(value, "model", dice.uniform(0.4, 0.8), plausible)
    return Belief(fact.assumed, "model", dice.uniform(0.4, 0.8), plausible, assumed=True)


def fill(database: Database, rulebook: Rulebook, numbers: range, dice: random.Random) -> None:
    """One ticket for each decision, which gives the most heads to sign and to check."""
    inputs = {"policy": rulebook.hash, "planner": VERSION, "budget": DEFAULT_BUDGET, "barred": {}}
    for start in range(0, len(numbers), BATCH):
        names = [("bench", f"T-{number}") for number in numbers[start : start + BATCH]]
        now = datetime.now(UTC)
        with database.transaction(TENANT) as transaction:
            tickets.create(transaction, names)
            locked = tickets.lock(transaction, [key_of(*name) for name in names])
            for one in locked:
                event = {"event": one.key, "type": "ticket.created", "at": timestamp(now), "role": "customer"}
                append(one, TENANT, Entry("event", event, {"body": dice.randbytes(200).hex()}), now)
                facts = recorded_facts({name: belief(fact, dice) for name, fact in rulebook.policy.facts.items()})
                result = recorded_result(decide_on(rulebook.planner, facts, (), DEFAULT_BUDGET))
                append(one, TENANT, Entry("decision", inputs | {"facts": facts} | result), now)
            tickets.save(transaction, locked)


def measured(arguments: list[str | Path], environment: dict[str, str], output: Path) -> Row:
    command = [sys.executable, "-S", "-c", _METER, sys.executable, "-m", "ticketplan", "audit", *arguments, "--json"]
    with output.open("wb") as stream:
        done = subprocess.run(command, env=environment, stdout=stream, stderr=subprocess.PIPE, text=True, check=True)
    status, wall, cpu, peak = json.loads(done.stderr.splitlines()[-1])
    if status:
        raise SystemExit(f"audit {arguments[0]} failed: {done.stderr}{output.read_text()[:2000]}")
    return {"peak_mb": round(peak / _RSS_PER_MB, 1), "wall_s": round(wall, 2), "cpu_s": round(cpu, 2)}


def rows(url: str, folder: Path, sizes: list[int]) -> Iterator[Row]:
    key, public, export, answer = (folder / name for name in ("key.pem", "public.pem", "log.jsonl", "answer.json"))
    files.create_key(key)
    public.write_text(files.public_pem(files.private_key(key).public_key()))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TICKETPLAN_")}
    environment |= {"TICKETPLAN_DATABASE_URL": url, "TICKETPLAN_HOME": str(folder), "TICKETPLAN_SIGNING_KEY": str(key)}
    commands: list[list[str | Path]] = [
        ["checkpoint"],
        ["export"],
        ["verify", export, "--public-key", public, "--checkpoints", folder / "checkpoints"],
        ["replay", export],
    ]
    rulebook, dice = Rulebook(load_policy(None)), random.Random(1)
    migrate(url)
    with closing(Database(url)) as database:
        tenants.create(database, TENANT, rulebook.policy)
        for before, size in zip([0, *sizes], sizes, strict=False):
            fill(database, rulebook, range(before, size), dice)
            with connect(url) as connection:
                connection.execute("ANALYZE")
            expected = {
                "checkpoint": {"heads": size - before},
                "verify": {"records": 2 * size, "unsigned_records": 0},
                "replay": {"decisions": size},
            }
            for arguments in commands:
                name = str(arguments[0])
                row = measured(arguments, environment, export if name == "export" else answer)
                if name in expected and not expected[name].items() <= json.loads(answer.read_text()).items():
                    raise SystemExit(f"audit {name} did not do all the work: {answer.read_text()}")
                done = size - before if name == "checkpoint" else size
                rates = {"decisions_per_s": round(done / row["wall_s"]), "per_cpu_s": round(done / row["cpu_s"])}
                yield {"command": name, "decisions": size} | row | rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000], help="numbers of decisions")
    options = parser.parse_args()
    with servers.postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        report(list(rows(postgres.url, Path(folder), sorted(set(options.sizes)))))


if __name__ == "__main__":
    main()
