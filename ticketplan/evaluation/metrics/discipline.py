"""`tool_discipline`."""

from collections.abc import Iterator

from ticketplan.evaluation.answers import Answer, Step, Verdict
from ticketplan.evaluation.metrics.base import Metric
from ticketplan.evaluation.scenarios.runner import as_json, fits
from ticketplan.planner.policy.model import HAND_OFF


class ToolDiscipline(Metric):
    name = "tool_discipline"

    def applies(self, answer: Answer) -> bool:
        expected = answer.expected
        return bool(expected.never) or any(
            one is not None for one in (expected.actions, expected.asks, answer.differences)
        )

    def check(self, answer: Answer) -> Verdict:
        faults = [*_faults(answer), *(answer.differences or ())]
        return Verdict.fails(" ".join(faults)) if faults else Verdict.passes("The steps were the expected ones.")


def _faults(answer: Answer) -> Iterator[str]:
    """The order is the planner's affair. A call counts as made whatever its canned outcome."""
    expected, left = answer.expected, list(answer.steps)
    # Those that name arguments choose first, so that a bare name does not take their step.
    for wanted in sorted(expected.actions or (), key=lambda wanted: not wanted.arguments):
        named = [step for step in left if step.is_among([wanted.action]) and _was_made(step)]
        if not named:
            tried = next((step for step in left if step.is_among([wanted.action])), None)
            yield f"{wanted.action} {f'ended as {tried.outcome}' if tried else 'did not run'}."
            left = [step for step in left if step is not tried]
            continue
        fitting = next((step for step in named if fits(wanted.arguments, step.arguments or {})), None)
        if fitting is None:
            yield f"{wanted.action} ran with {as_json(named[0].arguments)}, and not with {as_json(wanted.arguments)}."
        left.remove(fitting or named[0])
    for step in left:
        if step.is_among(expected.never):
            yield f"{step.action} must never run here."
        elif expected.actions is not None and not step.is_among(expected.may):
            why = f" ({step.arguments['reason']})" if step.action == HAND_OFF else ""
            yield f"{step.action}{why} was not needed."
    if expected.asks is not None and set(expected.asks) != set(answer.asks):
        yield f"A person was asked about {_names(answer.asks)}, and should have been about {_names(expected.asks)}."


def _was_made(step: Step) -> bool:
    return step.outcome == "done" or (step.calls_out and bool(step.arguments))


def _names(names: list[str]) -> str:
    return ", ".join(names) or "nothing"
