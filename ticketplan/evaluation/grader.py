"""Gives each answer a verdict for each metric: by code first, and then by the metric's judge."""

from collections.abc import Callable, Mapping, Sequence

from ticketplan.evaluation.answers import Answer, Verdict
from ticketplan.evaluation.judges.base import Judge
from ticketplan.evaluation.metrics.base import Metric

NO_JUDGE = Verdict(passed=None, reason="No judge is set, and code cannot tell.")


def grade(
    metric: Metric, judge: Judge | None, answers: Sequence[Answer], tick: Callable[[], None] = lambda: None
) -> dict[str, Verdict]:
    """By case. One that the metric does not apply to is left out."""
    verdicts: dict[str, Verdict] = {}
    to_judge = []
    for answer in answers:
        if (verdict := by_code(metric, answer, for_a_judge=judge is not None)) is not None:
            verdicts[answer.case] = verdict
        if judge and verdict and verdict.passed is not False and not verdict.error:
            to_judge.append(answer)
        else:
            tick()
    if judge:
        for answer, verdict in zip(to_judge, judge.verdicts(metric, to_judge), strict=True):
            verdicts[answer.case] = verdict
            tick()
    return verdicts


def by_code(metric: Metric, answer: Answer, *, for_a_judge: bool = False) -> Verdict | None:
    if answer.error:
        return Verdict.broken(f"The case could not be played: {answer.error}.")
    try:
        if not metric.applies(answer):
            return None
        verdict = metric.check(answer)
        if for_a_judge:
            metric.evidence(answer)
    except Exception as error:  # A plug-in's fault must not cost the other metrics their run.
        return Verdict.broken(f"The metric failed: {error!r}.")
    if not isinstance(verdict, Verdict | None):
        return Verdict.broken("The metric's `check` must return a ticketplan.Verdict or None.")
    return verdict or (NO_JUDGE if metric.question else None)


def failed_by_code(metrics: Mapping[str, Metric], answer: Answer) -> list[str]:
    verdicts = {name: by_code(metric, answer) for name, metric in metrics.items()}
    return [name for name, verdict in verdicts.items() if verdict and verdict.passed is False]
