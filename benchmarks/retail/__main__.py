"""Settles τ²-bench's retail tasks with the retail starter and a scripted customer. docs/starter.md gives the method."""

import argparse
import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.retail import product
from benchmarks.retail.shop import Shop
from benchmarks.retail.trial import run_task
from benchmarks.rig.report import say

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "retail"
_SIDE_BY_SIDE = 8
_COUNTS = ("second_requests", "corrections", "digressions", "forbidden_asked", "confirmations_declined", "asked_again")


def measure(tasks, db_text, seed):
    with Shop() as shop, product.running(shop.url) as client, ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:

        def run(number):
            result = run_task(tasks[number], db_text, shop, partial(product.Ticket, client), seed, number)
            say(f"Task {result.task}: {'passed' if result.passed else 'failed'} in {len(result.transcript)} turns")
            return result

        return list(pool.map(run, range(len(tasks))))


def figures(results):
    counts = sum((result.counts for result in results), Counter())
    smooth = [r for r in results if r.passed and not r.counts["confirmations_declined"] + r.counts["asked_again"]]
    return {
        "tasks": len(results),
        "passed": sum(result.passed for result in results),
        "wrong_writes": sum(result.wrong_writes for result in results),
        "passed_without_repair": len(smooth),
        "handed_off_unasked": sum(result.handed_off for result in results),
        "turns": sum(len(result.transcript) for result in results),
        **{name: counts[name] for name in _COUNTS},
        "failed": [result.task for result in results if not result.passed],
    }


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench retail", description=__doc__)
    parser.add_argument("--tasks", type=Path, default=DATA / "tasks.json", help="tasks in τ²-bench's format")
    parser.add_argument("--db", type=Path, default=DATA / "db.json", help="the shop's database")
    parser.add_argument("--seed", type=int, default=0, help="chooses the customer's words, and the sample")
    parser.add_argument("--sample", type=int, metavar="N", help="run only this many of the tasks")
    parser.add_argument("--transcripts", type=Path, metavar="FILE", help="write the conversations to this file")
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")
    given = parser.parse_args()
    try:
        tasks, db_text = json.loads(given.tasks.read_text()), given.db.read_text()
    except (OSError, ValueError) as error:
        parser.error(f"--tasks and --db must name τ²-bench's tasks.json and db.json for retail: {error}")
    if given.sample:
        tasks = random.Random(given.seed).sample(tasks, min(given.sample, len(tasks)))
    began = time.monotonic()
    results = measure(tasks, db_text, given.seed)
    if given.transcripts:
        given.transcripts.write_text("".join(map(str, results)))
    found = figures(results) | {"seconds": round(time.monotonic() - began)}
    print(json.dumps(found) if given.json else "\n".join(f"{name:24} {value}" for name, value in found.items()))


if __name__ == "__main__":
    main()
