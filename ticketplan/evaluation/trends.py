"""Holds a run against the one before it, and a night against the nights before it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date
from statistics import median

from ticketplan.evaluation.runs import EvalRun, Flip, Result, Score

BAD_NIGHTS_FOR_AN_ALERT = 3
NIGHTS_READ = 400
USUAL_NIGHTS = 30
TOLERANCE = 0.05


def hold_against(run: EvalRun, previous: EvalRun) -> None:
    run.previous = previous.number
    for score in run.scores:
        if old := previous.score_of(score.metric):
            score.previous, score.previous_interval = old.score, old.interval
            score.judge_changed = score.judge_version != old.judge_version
            score.flipped = list(_flips(run, previous, score.metric))
    differs = {
        "policy": run.policy_hash != previous.policy_hash,
        "cases": run.dataset_version != previous.dataset_version,
        "models": set(run.models) != set(previous.models),
        "judges": any(score.judge_changed for score in run.scores),
    }
    run.changed = [name for name, has_changed in differs.items() if has_changed]


def _flips(run: EvalRun, previous: EvalRun, metric: str) -> Iterator[Flip]:
    before = {result.answer.case: (result, verdict) for result, verdict in previous.verdicts(metric)}
    for result, verdict in run.verdicts(metric):
        old, was = before.get(result.answer.case, (None, None))
        if old and was and {was.passed, verdict.passed} == {True, False}:
            cause = _cause(old, result)
            yield Flip(case=result.answer.case, passed=bool(verdict.passed), cause=cause, reason=verdict.reason)


def _cause(old: Result, new: Result) -> str:
    if old.version != new.version:
        return "case"
    if old.answer.conduct != new.answer.conduct:
        return "agent"
    return "judge" if old.answer.sources == new.answer.sources else "articles"


def count_bad_nights(run: EvalRun, earlier: Sequence[EvalRun], floors: Mapping[str, float]) -> None:
    """`earlier` are the nightly runs, the newest first. Of several on one day, as after a retry, the last counts."""
    nights: dict[date, EvalRun] = {}
    for night in earlier:
        nights.setdefault(night.at.astimezone(UTC).date(), night)
    nights.pop(run.at.astimezone(UTC).date(), None)
    for score in run.scores:
        past = [old for night in nights.values() if (old := night.score_of(score.metric))]
        score.threshold = floors.get(score.metric, _below_the_usual(score, past))
        if _is_bad(score):
            score.bad_nights = 1 + (past[0].bad_nights if past else 0)


def _below_the_usual(score: Score, past: Sequence[Score]) -> float | None:
    """Bad nights are left out, or a lasting fault would become the usual.

    So are those of another judge, unless that would hide a fault that has begun, or that there is no score any more.
    """
    any_judge = score.score is None or (past and past[0].bad_nights)
    good = [old for old in past if not old.bad_nights and (any_judge or old.judge_version == score.judge_version)]
    scores = [old.score for old in good if old.score is not None][:USUAL_NIGHTS]
    return round(max(median(scores) - TOLERANCE, 0), 4) if scores else None


def _is_bad(score: Score) -> bool:
    if score.score is None:
        return score.errors > 0 or bool(score.threshold)
    return score.threshold is not None and score.score < score.threshold
