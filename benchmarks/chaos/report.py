"""The results, for people."""

import json

from benchmarks.chaos.checker import COUNTS as CHECKED
from benchmarks.chaos.checker.reading import Dossier, moment_of

COUNTS = (*CHECKED, "crashed")
RESUME_TARGET = 15

_ROWS = {
    "tickets": "Tickets",
    "events": "Events",
    "faults": "Faults",
    "writes": "Outside writes",
    "withdrawn_in_flight": "Withdrawn in the middle of a plan",
    "parked_in_doubt": "Parked with a write in doubt",
    "left_to_people": "On a person's list",
    "lost": "Lost",
    "doubled": "Doubled",
    "false_preconditions": "Steps on false preconditions",
    "cross_tenant": "Cross-tenant rows",
    "broken_chains": "Broken chains",
    "forgotten": "Forgotten customers",
    "without_authority": "Writes without authority",
    "not_erased": "Rows that an erasure left",
    "parked_otherwise": "Parked with no cause",
    "crashed": "Crashed workers",
    "worst_resume_s": "Slowest resumption after a kill, s",
    "seconds": "The whole run, s",
}


def has_failed(result: dict) -> bool:
    return any(result[name] for name in (*COUNTS, "missed"))


def table(results: list[dict]) -> str:
    rows = [("", *(result["broker"] for result in results))]
    rows += [(label, *("-" if r[key] is None else f"{r[key]:,}" for r in results)) for key, label in _ROWS.items()]
    lines = [f"{label:36}" + "".join(f"{cell:>10}" for cell in cells) for label, *cells in rows]
    return "\n".join([*lines, *(f"{result['broker']}: {remark}" for result in results for remark in _remarks(result))])


def history(order: Dossier) -> str:
    """All that the checker knows of an order, by time."""
    lines = [(one.accepted_at or 0, f"sent {one.raw.decode()}") for one in order.sent.values()]
    lines += [(one.at, str(one)) for one in order.served] + [(one.began, str(one)) for one in order.acts + order.causes]
    lines += [(moment_of(one), f"{one['ticket']} {one['kind']} {json.dumps(one['data'])}") for one in order.records]
    ends = [f"{one.subject} is {one.standing}{', and listed' * one.listed}\n" for one in order.tickets]
    return "".join([*(f"{at:.3f} {text}\n" for at, text in sorted(lines, key=lambda line: line[0])), *ends])


def _remarks(result: dict) -> list[str]:
    remarks = [
        f"{one['count']}: {one['what']} ({one['times']:,}, such as {one['example']})" for one in result["findings"]
    ]
    remarks += [f"the run got stuck at {missed}" for missed in result["missed"]]
    remarks += [f"a worker crashed; --logs keeps {name}" for name in result["crashes"]]
    return remarks + [
        f"after {kind}, work took {seconds} s to resume, and the target is {RESUME_TARGET} s"
        for kind, seconds in result["resume_s"].items()
        if seconds > RESUME_TARGET
    ]
