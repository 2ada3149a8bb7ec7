"""A run, as a person reads it."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ticketplan.cli.output import (
    command,
    console,
    count,
    excerpt,
    first_few,
    heading,
    paragraph,
    printable,
    show,
    table,
)
from ticketplan.planner.policy.values import spell

if TYPE_CHECKING:
    from ticketplan.evaluation.judges.base import Spending
    from ticketplan.evaluation.runs import Drift, EvalRun, Result, Score

_LISTED = 12
_CAUSES = {
    "agent": "the agent's answer changed",
    "judge": "same answer, other verdict",
    "case": "the case was edited",
    "articles": "its articles changed",
}


def share(value: float | None, bounds: Sequence[float] | None = None) -> str:
    if value is None:
        return "not scored"
    return f"{value:.0%}" + (f" ({bounds[0] * 100:.0f}–{bounds[1] * 100:.0f})" if bounds else "")


def show_run(run: "EvalRun", *, reasons: bool = True) -> None:
    show(f"Run {run.number}: the policy {run.policy} on {count(run.cases, 'case')} of {run.dataset}", "bold")
    versions = [f"policy {run.policy_hash[:12]}", f"cases {run.dataset_version}", *run.models]
    show(f"{run.at:%Y-%m-%d %H:%M} UTC; {', '.join(versions)}", "dim")
    show()
    rows = table("Metric", "Score (95%)", f"Run {run.previous}" if run.previous else "Previous", "Passed", "Judged by")
    for score in run.scores:
        passed = f"{score.passed} of {score.passed + score.failed}" * (score.score is not None)
        passed += f"{', ' * bool(passed)}{score.not_scored} not scored" * bool(score.not_scored)
        previous = share(score.previous, score.previous_interval) if run.previous else ""
        cells = score.metric, share(score.score, score.interval), previous, passed, _judged_by(score)
        rows.add_row(*map(printable, cells), style=_style(score))
    console().print(rows)
    if run.changed:
        show(f"Changed since run {run.previous}: {', '.join(run.changed)}.", "dim")
    _show_flips(run)
    if reasons:
        _show_problems(run)
    _show_facts(run)
    show()
    for remark in remarks(run):
        paragraph(remark, "yellow")
    for line in _costs(run):
        paragraph(line, "dim")
    if any(score.failed for score in run.scores):
        show(f"One case in full: {command('eval', 'show', str(run.number), '--case', 'ID')}", "dim")


def _style(score: "Score") -> str | None:
    if score.score is None:
        return "yellow" if score.errors else "dim"
    is_below = any(mark is not None and score.score < mark for mark in (score.previous, score.threshold))
    return "red" if is_below else None


def _judged_by(score: "Score") -> str:
    if score.judge:
        return f"{score.judge} ({score.judge_version})"
    return "code, with no judge" if score.code_only else "no judge is set" if score.score is None else "code"


def _show_flips(run: "EvalRun") -> None:
    flips = [(score.metric, flip) for score in run.scores for flip in score.flipped]
    if flips:
        heading(f"Flipped since run {run.previous}", "bold")
    for metric, flip in first_few(sorted(flips, key=lambda pair: pair[1].passed), _LISTED):
        line = f"{flip.case} now {'passes' if flip.passed else 'fails'} {metric}: {_CAUSES[flip.cause]}."
        paragraph(line, "green" if flip.passed else "red", indent=2)


def _show_problems(run: "EvalRun") -> None:
    for score in run.scores:
        by_reason: dict[str, list[str]] = {}
        for result, verdict in run.verdicts(score.metric):
            if verdict.passed is False or verdict.error or (verdict.passed is None and score.judge):
                by_reason.setdefault(verdict.reason, []).append(result.answer.case)
        if by_reason:
            heading(score.metric, "bold")
        for reason, cases in first_few(list(by_reason.items()), _LISTED):
            paragraph(f"{_some(cases)}: {excerpt(reason, 400)}", indent=2, lead="- ")


def _show_facts(run: "EvalRun") -> None:
    if not run.facts:
        return
    show()
    rows = table("Fact", "Read rightly", "Unsure", "Errors that changed the plan")
    for fact in run.facts:
        decisive = f"{fact.errors_that_changed_the_plan} of {fact.total - fact.right}" * (fact.right < fact.total)
        rows.add_row(
            printable(fact.fact), f"{fact.accuracy:.0%} ({fact.right} of {fact.total})", str(fact.unsure), decisive
        )
    console().print(rows)
    wrong = sum(fact.total - fact.right for fact in run.facts)
    errors, doubts = (
        sum(getattr(fact, f"{kind}_that_changed_the_plan") for fact in run.facts) for kind in ("errors", "doubts")
    )
    if wrong:
        paragraph(f"{errors} of {count(wrong, 'extraction error')} changed the plan.")
    if doubts:
        paragraph(f"Doubt about a value that was right changed the plan {count(doubts, 'time')}.")


def remarks(run: "EvalRun") -> Iterator[str]:
    """What someone should act on."""
    from ticketplan.evaluation.trends import BAD_NIGHTS_FOR_AN_ALERT

    for score in run.scores:
        if score.drift:
            yield drift_in_words(score.metric, score.drift)
        if score.bad_nights:
            is_alert = score.bad_nights >= BAD_NIGHTS_FOR_AN_ALERT
            how = "not scored" if score.score is None else f"below {share(score.threshold)}"
            weight = "That is an alert." if is_alert else f"{BAD_NIGHTS_FOR_AN_ALERT} are an alert."
            yield f"{score.metric} is {how}: {count(score.bad_nights, 'bad night')} in a row. {weight}"
    by_change: dict[str, list[str]] = {}
    for case, change in run.to_review.items():
        by_change.setdefault(change, []).append(case)
    for change, cases in by_change.items():
        yield f"Review {_some(cases)}: {change}. Then note it with `ticketplan eval review`."
    if run.waiting:
        yield f"Left out until they have a ground_truth: {_some(run.waiting)}."
    if run.kind != "smoke" and not any(score.judge for score in run.scores):
        yield "With no judge, only what code can tell is scored. Set TICKETPLAN_JUDGE_BASE_URL and _MODEL for the rest."


def drift_in_words(metric: str, drift: "Drift") -> str:
    if not drift.judged:
        return f"The judge of {metric} gave no verdict on the fixed old answers."
    if not drift.changed:
        return (
            f"The judge of {metric} rules on {count(drift.judged, 'fixed old answer')} as before: it has not changed."
        )
    return (
        f"The judge of {metric} has changed: it rules otherwise on {len(drift.changed)} of "
        f"{count(drift.judged, 'fixed old answer')} ({_some(drift.changed)})."
    )


def _costs(run: "EvalRun") -> Iterator[str]:
    if tokens := run.agent_usage.tokens:
        yield f"The agent spent {count(tokens, 'token')}."
    for score in run.scores:
        if score.spending.calls or score.spending.cached:
            yield f"Judging {score.metric}: {spending_in_words(score.spending)}"
    if len(costs := [score.spending.cost for score in run.scores if score.spending.cost is not None]) > 1:
        yield f"The judges cost {sum(costs):.4f} in all."


def spending_in_words(spending: "Spending") -> str:
    usage = spending.usage
    tokens = f"{'about ' * usage.estimated}{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    cost = "" if spending.cost is None else f", cost {spending.cost:.4f}"
    return f"{count(spending.calls, 'call')} and {spending.cached:,} from the cache, {tokens}{cost}."


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + f" and {len(names) - 6:,} more" * (len(names) > 6)


def show_case(result: "Result") -> None:

    answer = result.answer
    heading(answer.case, "bold")
    speakers = {"customer": "Customer", "agent": "Staff", "ticketplan": "Agent"}
    lines = [(speakers[said.role], said.text) for said in answer.conversation]
    lines += [("Reply", answer.reply or "none"), ("Truth", answer.ground_truth or "none")]
    lines += [("Step", f"{step.action} {step.outcome} {_data(step.arguments)}") for step in answer.steps]
    lines += [("Result", f"{action} {_data(result)}") for action, result in answer.results.items()]
    lines += [("Found", f"{source.name} ({source.version})") for source in answer.seen]
    lines += [("Asked", name) for name in answer.asks]
    for read in result.reads:
        if read.changed_plan or not read.right:
            how = f"{spell(read.value)}, {'but unsure' if read.right else f'not {spell(read.expected)}'}"
            lines.append(("Read", f"{read.fact} as {how}{', which changed the plan' * read.changed_plan}"))
    for lead, text in lines:
        paragraph(text, indent=2, lead=f"{lead:10}")
    for metric, verdict in result.verdicts.items():
        word, style = {True: ("pass", "green"), False: ("FAIL", "red"), None: ("no score", "dim")}[verdict.passed]
        by = f" ({verdict.by})" * (verdict.by != "code" or verdict.passed is not None)
        paragraph(f"{metric}{by}: {verdict.reason}", style, indent=2, lead=f"{word:10}")


def _data(data: object) -> str:
    return json.dumps(data, ensure_ascii=False) if data else ""
