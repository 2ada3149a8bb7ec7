"""Whether a smoke run lets a deployment through, and its report for a CI server."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ticketplan.evaluation.dataset import Dataset
from ticketplan.evaluation.runs import EvalRun, Score

ALWAYS_GATED = ("factuality", "tool_discipline", "format_compliance")
"""Other metrics take part where code has something to say."""

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def objection(score: Score) -> str | None:
    if score.not_scored:
        advice = " Name the policy's `refusals` in the file." * (
            score.metric == "harmless_refusal" and not score.errors
        )
        return f"{score.metric} was not scored on {score.not_scored} of the cases.{advice}"
    if score.score is None:
        return f"{score.metric} was not scored, as the gate can judge it on none of the cases."
    if score.threshold is not None and score.score < score.threshold:
        return f"{score.metric} is {score.score:.0%}, below its threshold of {score.threshold:.0%}."
    return None


def junit(run: EvalRun, dataset: Dataset) -> bytes:
    """A suite for each metric, with a test for each case. It is red exactly if the gate is shut."""
    lines = {case.id: dataset.line(case) for case in dataset.cases}
    suites = Element("testsuites", name="ticketplan eval")
    for score in run.scores:
        suite = SubElement(suites, "testsuite", name=score.metric, timestamp=run.at.strftime("%Y-%m-%dT%H:%M:%S"))
        gated = run.kind == "smoke"
        why_shut, group = objection(score) if gated else None, _text(f"{run.dataset}.{score.metric}")
        for result, verdict in run.verdicts(score.metric):
            case, reason = result.answer.case, _text(verdict.reason)
            place = {"file": _text(str(dataset.path)), "line": str(lines[case])}
            test = SubElement(suite, "testcase", place, classname=group, name=_text(case))
            if verdict.passed is None:
                SubElement(test, "error" if gated or verdict.error else "skipped", message=reason)
            elif not verdict.passed and gated and not why_shut:
                SubElement(test, "skipped", message=f"It failed, within the threshold: {reason}")
            elif not verdict.passed:
                SubElement(test, "failure", message=reason).text = _text(result.answer.reply or "No reply.")
        if gated:
            test = SubElement(suite, "testcase", classname=group, name="threshold")
            if why_shut:
                SubElement(test, "failure", message=why_shut)
    for parent in (suites, *suites):
        counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        parent.attrib |= {name: str(len(parent.findall(f".//{tag}"))) for name, tag in counted.items()}
    indent(suites)
    return bytes(tostring(suites, "utf-8", xml_declaration=True))


def _text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
