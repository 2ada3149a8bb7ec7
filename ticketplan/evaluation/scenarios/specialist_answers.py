"""Keeps a scenario from passing on an answer that no specialist could give."""

from collections.abc import Iterator

from ticketplan.evaluation.scenarios.format import CannedAnswer
from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.model import Action, Policy
from ticketplan.planner.policy.specialists import OWN_FIELDS, tasks_of


def impossibilities(policy: Policy, action: Action, answer: CannedAnswer) -> Iterator[str]:
    if answer.outcome not in ("done", "refused"):
        yield "specialists are not tried again. For a step that fails, write `refused`"
    asked = tasks_of(action.arguments)
    for name, report in answer.result.items() if isinstance(answer.result, dict) else ():
        if name not in asked:
            yield unknown("specialist", name, asked, "in its result")
            continue
        returns = policy.specialists[name].returns
        for field, value in report.items() if isinstance(report, dict) else ():
            if field not in (*returns, *OWN_FIELDS):
                yield unknown("field", field, returns, f"in the result of {name}")
            elif field in returns and not returns[field].admits(value):
                yield f"{name}.{field} must be {returns[field].in_words}"
