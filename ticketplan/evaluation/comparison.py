"""Judges two agents' answers to the same cases against each other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

from ticketplan.domain.stored import Stored
from ticketplan.evaluation.answers import Answer
from ticketplan.evaluation.grader import failed_by_code
from ticketplan.evaluation.judges.llm import LlmJudge, Question, Ruling
from ticketplan.evaluation.metrics.base import Metric
from ticketplan.evaluation.metrics.factuality import Factuality
from ticketplan.evaluation.statistics import interval

_TASK = """\
Two agents handled the same case, as `first` and `second`. Which served the customer better?
What counts, in this order: giving what `ground_truth` requires; claiming nothing that `sources` do not support; taking
the right actions and no needless ones; suiting the `channel` and the customer's language. Neither length nor being
first counts. If the difference would not matter to the customer or the team, the verdict is `same`."""

_CHOICES = ("first", "second", "same")


class Bout(Stored):
    case: str
    outcome: Literal["win", "tie", "loss"] | None
    """For B. None is "not scored"."""
    reason: str
    by: str = "code"
    order_mattered: bool = False


def compare(
    pairs: Sequence[tuple[Answer, Answer]],
    metrics: Mapping[str, Metric],
    judge: LlmJudge | None,
    tick: Callable[[], None] = lambda: None,
) -> Iterator[Bout]:
    """A judge favours a position, so it is asked in both orders, and only what it says both times counts."""
    settled = [_without_a_judge(a, b, metrics if judge is None else None) for a, b in pairs]
    unsettled = (pair for pair, bout in zip(pairs, settled, strict=True) if bout is None)
    questions = [_question(first, second) for a, b in unsettled for first, second in ((a, b), (b, a))]
    rulings = judge.rule(questions) if judge else iter(())
    for (a, _), bout in zip(pairs, settled, strict=True):
        yield bout or _ruled(a.case, next(rulings), next(rulings), judge.name if judge else "")
        tick()


def tally(bouts: Sequence[Bout]) -> dict[str, Any]:
    outcomes = [bout.outcome for bout in bouts]
    wins, ties, losses, not_scored = map(outcomes.count, ("win", "tie", "loss", None))
    share = round(wins / (wins + losses), 4) if wins + losses else None
    low, high = bounds = interval(wins, wins + losses) or (0, 1)
    return {
        "wins": wins,
        "ties": ties,
        "losses": losses,
        "not_scored": not_scored,
        "order_mattered": sum(bout.order_mattered for bout in bouts),
        "win_share": share,
        "interval": None if share is None else bounds,
        "better": "b" if low > 0.5 else "a" if high < 0.5 else None,
    }


def _without_a_judge(a: Answer, b: Answer, metrics: Mapping[str, Metric] | None) -> Bout | None:
    if error := a.error or b.error:
        return Bout(case=a.case, outcome=None, reason=f"The case could not be played: {error}.")
    if a.conduct == b.conduct:
        return Bout(case=a.case, outcome="tie", reason="The answers are the same.")
    if metrics is None:
        return None
    of_a, of_b = (set(failed_by_code(metrics, answer)) for answer in (a, b))
    if of_b < of_a or of_a < of_b:
        outcome, loser = ("win", "A") if of_b < of_a else ("loss", "B")
        return Bout(case=a.case, outcome=outcome, reason=f"Only {loser} fails {', '.join(sorted(of_a ^ of_b))}.")
    return Bout(case=a.case, outcome=None, reason="They differ, code cannot tell which is better, and no judge is set.")


def _question(first: Answer, second: Answer) -> Question:
    one, other = (Factuality().evidence(answer) for answer in (first, second))
    shared = {key: one[key] for key in ("conversation", "ground_truth")}
    shared |= {"sources": sorted({*one["sources"], *other["sources"]}), "channel": first.channel}
    own = ("reply", "actions", "records")
    sides = {"first": {key: one[key] for key in own}, "second": {key: other[key] for key in own}}
    return Question(_TASK, _CHOICES, shared | sides)


def _ruled(case: str, a_first: Ruling, b_first: Ruling, judge: str) -> Bout:
    if failed := next((ruling for ruling in (a_first, b_first) if ruling.choice is None), None):
        return Bout(case=case, outcome=None, reason=f"The judge gave no verdict: {failed.reason}.", by=judge)
    agreed = {("second", "first"): "win", ("first", "second"): "loss", ("same", "same"): "tie"}
    outcome = agreed.get((str(a_first.choice), str(b_first.choice)))
    reason = f"With A first: {a_first.reason} With B first: {b_first.reason}"
    return Bout(case=case, outcome=outcome or "tie", reason=reason, by=judge, order_mattered=outcome is None)
