"""Computes every recorded decision again, from the log alone."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ticketplan.audit.records import payloads
from ticketplan.audit.records.decisions import recorded_result
from ticketplan.audit.records.reader import Problems, decisions
from ticketplan.domain.rulebook import Rulebook
from ticketplan.planner.search.decisions import decide_on
from ticketplan.planner.search.version import VERSION


@dataclass
class Replay:
    decisions: int = 0
    problems: Problems = field(default_factory=Problems)


def replay(lines: Iterable[str | bytes]) -> Replay:
    result = Replay()
    for number, record, rulebook in decisions(lines, result.problems, to_the_end=True):
        result.decisions += 1
        try:
            difference = difference_in(record["data"], rulebook)
        except (KeyError, TypeError, AttributeError, ValueError):
            difference = "the decision's facts are incomplete, or not those of its policy"
        if difference:
            result.problems.add_about(record, number, difference)
    return result


def difference_in(data: payloads.Decision, rulebook: Rulebook) -> str | None:
    if data["planner"] not in range(1, VERSION + 1):
        return f"planner version {data['planner']} made this decision; upgrade Ticketplan to replay it"
    planner = rulebook.without(data.get("aside", ())).planner
    again = recorded_result(decide_on(planner, data["facts"], data["barred"], data["budget"], data["planner"]))
    for key, value in again.items():
        if (logged := dict(data)[key]) != value:
            return f"the log has {key} {logged!r}, but the planner gives {value!r}"
    return None
