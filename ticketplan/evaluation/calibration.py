"""How often a judge agrees with verdicts that someone has labelled."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ticketplan.domain.drafts import Spoken
from ticketplan.evaluation.answers import Answer, Expected, Step
from ticketplan.evaluation.cases import MAX_CASES, Circumstances, Conversation
from ticketplan.evaluation.judges.base import Judge
from ticketplan.evaluation.metrics.base import Metric
from ticketplan.evaluation.runs import EvalRun
from ticketplan.evaluation.scenarios.format import Names, folded, not_empty
from ticketplan.evaluation.statistics import interval, kappa
from ticketplan.evaluation.yaml_files import refuse, shaped
from ticketplan.planner.errors import Finding, unknown
from ticketplan.planner.policy.sections import Section
from ticketplan.planner.policy.values import match

SHIPPED = Path(__file__).with_name("verdicts.yaml")

_ROLES = {"customer": "customer", "agent": "ticketplan", "staff": "agent"}


def _verdict(written: object) -> object:
    truth = match(written, (False, True))
    return {True: "pass", False: "fail", "passed": "pass", "failed": "fail"}.get(
        truth if truth is not None else str(folded(written)), folded(written)
    )


class Labelled(Circumstances, Conversation):
    id: str | None = None
    reply: str | None = None
    actions: Names = ()
    ground_truth: str | None = None
    refuse: bool = False
    verdicts: dict[str, Annotated[Literal["pass", "fail"], BeforeValidator(_verdict)] | None]
    """By metric. One that is left empty is not labelled yet."""


class LabelledFile(Section):
    labelled_by: str | None = None
    answers: Annotated[tuple[Labelled, ...], Field(max_length=MAX_CASES), AfterValidator(not_empty)]


def parse_labelled(text: str, name: str, metrics: Mapping[str, Metric]) -> list[tuple[Answer, Labelled]]:
    """Raises PolicyError, with file and line."""
    advice = "a file of labelled verdicts is YAML, and has the key 'answers' with a list beneath it"
    document, file = shaped(text, name, LabelledFile, advice)
    refuse(document, _mistakes(file, [name for name, metric in metrics.items() if metric.question]))
    return [
        (_answer(one, one.id or f"line {document.lines['answers', at]}"), one) for at, one in enumerate(file.answers)
    ]


def _mistakes(file: LabelledFile, judged: Sequence[str]) -> Iterator[Finding]:
    for at, one in enumerate(file.answers):
        for metric in [metric for metric in one.verdicts if metric not in judged]:
            yield ("answers", at, "verdicts", metric), unknown("metric with a judge", metric, judged)
        if one.articles:
            yield ("answers", at, "articles"), "put the articles' text under 'context', so that a label stays true"


def _answer(one: Labelled, name: str) -> Answer:
    said = (pair for each in one.messages for pair in each.model_dump(include=set(_ROLES), exclude_none=True).items())
    return Answer(
        case=name,
        conversation=[Spoken(role=_ROLES[speaker], text=text) for speaker, text in said],
        reply=one.reply,
        steps=[Step(action=action) for action in one.actions],
        record=one.record,
        ground_truth=one.ground_truth,
        context=list(one.context),
        expected=Expected(refuse=one.refuse),
        channel=one.channel or "plain",
        languages=list(one.language),
    )


def agreement(
    name: str,
    metric: Metric,
    judge: Judge | None,
    labelled: Sequence[tuple[Answer, Labelled]],
    tick: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """Of the judge alone, without the check by code that comes before it in a run."""
    labels = [(answer, one.verdicts[name] == "pass") for answer, one in labelled if one.verdicts.get(name)]
    pairs, disagreements, errors = [], [], []
    verdicts = judge.verdicts(metric, [answer for answer, _ in labels]) if judge else ()
    for (answer, label), verdict in zip(labels, verdicts, strict=judge is not None):
        if verdict.passed is None:
            errors.append(verdict.reason)
        else:
            pairs.append((label, verdict.passed))
            if verdict.passed != label:
                disagreements.append({"case": answer.case, "label": label} | verdict.model_dump(include={"reason"}))
        tick()
    agreed = len(pairs) - len(disagreements)
    return {
        "metric": name,
        "judge": judge and judge.name,
        "agreement": round(agreed / len(pairs), 4) if pairs else None,
        "interval": interval(agreed, len(pairs)),
        "kappa": kappa(pairs),
        "labelled": len(labels),
        "not_scored": len(labels) - len(pairs),
        "false_passes": pairs.count((False, True)),
        "false_fails": pairs.count((True, False)),
        "disagreements": disagreements,
        "errors": list(dict.fromkeys(errors)),
        "spending": judge and judge.spending.model_dump(),
    }


def to_label(run: EvalRun, metrics: Mapping[str, Metric]) -> dict[str, Any]:
    """A run's answers as such a file. It leaves out the judge's verdicts, which would sway whoever labels."""
    speakers, answers = {role: speaker for speaker, role in _ROLES.items()}, []
    for answer in (result.answer for result in run.results if not result.answer.error):
        shown = {
            "id": answer.case,
            "transcript": [{speakers[said.role]: said.text} for said in answer.conversation],
            "reply": answer.reply,
            "actions": [step.action for step in answer.steps if step.outcome == "done"],
            "ground_truth": answer.ground_truth,
            "context": [source for source in answer.sources if source != answer.ground_truth],
            "record": answer.record | answer.results,
            "channel": answer.channel,
            "language": answer.languages,
            "refuse": answer.expected.refuse,
        }
        judged = [name for name, metric in metrics.items() if metric.question and metric.applies(answer)]
        answers.append({key: value for key, value in shown.items() if value} | {"verdicts": dict.fromkeys(judged)})
    return {"labelled_by": None, "answers": answers}
