"""Why a turn went as it did, in a few lines."""

from collections.abc import Iterator, Sequence
from typing import cast

from ticketplan.audit.explain.phrases import bars, hand_off_reason, obstacles, step_outcome
from ticketplan.audit.explain.story.requests import change
from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records import payloads
from ticketplan.domain.rulebook import Rulebook
from ticketplan.evaluation.scenarios.stage import Happened
from ticketplan.planner.explain.counterfactuals import why_not
from ticketplan.planner.explain.phrases import listing
from ticketplan.planner.policy.model import HAND_OFF

_LINES_AT_MOST = 40
_ACTIONS_AT_MOST = 3


def account(happened: Happened, wording: Wording) -> tuple[str, ...]:
    lines: list[str] = []
    for entry in happened.entries:
        data = entry.data
        if entry.kind == "decision":
            lines += _decision(data, wording)
        elif entry.kind == "action" and data["action"] == HAND_OFF:
            lines.append(f"Handed off: {hand_off_reason(data['reason'])}.")
        elif entry.kind == "action" and (data["outcome"] != "done" or "gives_false" in data):
            cause = (entry.attached or {}).get("error") if "try" not in data else None
            lines.append(f"{data['action']} {step_outcome(data)}" + (f": {cause}." if cause else "."))
        elif entry.kind == "request":
            lines.append(f"{change(cast(payloads.Request, data), entry.attached or {}, wording)} ({data['request']}).")
        elif entry.kind == "parked":
            lines.append(f"Parked: {data['reason']}.")
        elif "unreadable" in data:
            lines.append(f"The message could not be read: {data['unreadable']}.")
    if len(lines) > _LINES_AT_MOST:
        lines[_LINES_AT_MOST - 2 : -1] = ["..."]
    return tuple(lines) or ("Nothing was planned in this turn.",)


def why_missing(actions: Sequence[str], happened: Happened, rulebook: Rulebook) -> tuple[str, ...]:
    """The account already tells what became of an action that was planned."""
    decisions = happened.of_kind("decision")
    if not decisions:
        return ()
    values = {name: fact["value"] for name, fact in decisions[0]["facts"].items()}
    # The account also tells how each request stands.
    planner = rulebook.with_requests(()).planner
    unplanned = [
        one
        for one in actions
        if one not in rulebook.policy.shared_reads and not any(one in data["plan"] for data in decisions)
    ]
    unplanned = [one for one in unplanned if any(one == action.name for action in planner.policy.actions)]
    return tuple(why_not(planner, name, values, decisions[0]["barred"]).words for name in unplanned[:_ACTIONS_AT_MOST])


def _decision(data: payloads.Decision, wording: Wording) -> Iterator[str]:
    own, is_idle = wording.own_goals(data["goals"]), not (data["unmet"] or data.get("requests"))
    goals = f" Goals: {listing(own)}." if own else " No goal was active." * is_idle
    yield (f"Planned {wording.plan(data['steps'])}." if data["steps"] else "Found no step to take.") + goals
    yield from obstacles(data, wording)
    yield from bars(data, wording)
