"""How long planning and `policy check` take, in CPU time, with langgoap on the same problems in the same run."""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean, median
from typing import Any

from benchmarks.planner_peer import prepare
from benchmarks.planner_problems import busy_tickets, many_requests, shared_prerequisite, support_desk, tangled_desk
from benchmarks.rig.report import report
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.values import Facts
from ticketplan.planner.proofs.policy_check import check
from ticketplan.planner.search.planner import Planner

TICKETS = 40
ROUNDS = 25
PEER_TICKETS = 5

Row = dict[str, Any]


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    result = call()
    return (time.process_time() - started) * 1000, result


def planning(problem: str, policy: Policy, tickets: Sequence[Facts], limit_s: float) -> Iterator[Row]:
    """Costs are given for the first few tickets, which are all that the peer is asked to solve."""
    planner = Planner(policy)
    ours = [timed(partial(planner.plan, facts)) for _ in range(ROUNDS) for facts in tickets]
    theirs = [timed(prepare(policy, facts, limit_s * 1000)) for facts in tickets[:PEER_TICKETS]]
    costs = [(ms, plan.cost if plan.status == "found" else None) for ms, plan in ours]
    for system, results in (("ticketplan", costs), ("langgoap", theirs)):
        compared = [cost for _, cost in results[: len(theirs)]]
        yield {
            "problem": problem,
            "system": system,
            "median_ms": round(median(ms for ms, _ in results), 3),
            "solved": sum(cost is not None for _, cost in results),
            "runs": len(results),
            "mean_cost": None if None in compared else round(fmean(compared), 3),
        }


def checking(problem: str, policy: Policy) -> Row:
    runs = [timed(partial(check, policy)) for _ in range(3)]
    found = runs[0][1]
    return {
        "problem": problem,
        "system": "ticketplan",
        "median_ms": round(median(ms for ms, _ in runs), 1),
        "combinations": found.combinations,
        "proved": found.proved,
        "complete": found.complete,
    }


def measure(limit_s: float) -> Iterator[Row]:
    desks = {"support_desk": support_desk(), "tangled_desk": tangled_desk()}
    for name, policy in desks.items():
        yield from planning(name, policy, busy_tickets(policy, TICKETS), limit_s)
    shared = shared_prerequisite()
    yield from planning("shared_prerequisite", shared, [shared.starting_facts()], limit_s)
    for name, policy in desks.items():
        yield checking(f"check_{name}", policy)
    requests = many_requests(50)
    plan = partial(Planner(requests).plan, requests.starting_facts() | {"verified": True, "request_25.open": True})
    median_ms = median(timed(plan)[0] for _ in range(ROUNDS * TICKETS))
    yield {"problem": "50_requests", "system": "ticketplan", "median_ms": round(median_ms, 3)}
    yield checking("check_50_requests", requests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument("--peer-limit", type=float, default=15, metavar="SECONDS", help="for each of langgoap's plans")
    report(list(measure(parser.parse_args().peer_limit)))


if __name__ == "__main__":
    main()
