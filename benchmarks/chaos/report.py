"""The results as a table for people."""

from benchmarks.chaos.checker import COUNTS

RESUME_TARGET = 15

_ROWS = {
    "tickets": "Tickets",
    "events": "Events",
    "faults": "Faults",
    "writes": "Outside writes",
    "withdrawn_in_flight": "Withdrawn in the middle of a plan",
    "parked_in_doubt": "Parked with a write in doubt",
    "parked_otherwise": "Parked for another reason",
    "lost": "Lost",
    "doubled": "Doubled",
    "false_preconditions": "Steps on false preconditions",
    "cross_tenant": "Cross-tenant rows",
    "broken_chains": "Broken chains",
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


def _remarks(result: dict) -> list[str]:
    remarks = [
        f"{one['count']}: {one['what']} ({one['times']:,}, such as {one['example']})" for one in result["findings"]
    ]
    remarks += [f"the run got stuck at {missed}" for missed in result["missed"]]
    remarks += [f"a worker ended unasked; --logs keeps {name}" for name in result["crashes"]]
    return remarks + [
        f"after {kind}, work took {seconds} s to resume, and the target is {RESUME_TARGET} s"
        for kind, seconds in result["resume_s"].items()
        if kind.startswith("kill-") and seconds > RESUME_TARGET
    ]
