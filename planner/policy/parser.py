"""From the text of a policy file to a Policy, or to a list of what is wrong and where."""

from collections.abc import Callable, Iterable
from itertools import chain, islice

from pydantic import ValidationError

from ticketplan.planner.errors import Finding, PolicyError
from ticketplan.planner.policy.calendar_checks import ambiguous_targets
from ticketplan.planner.policy.document import Document, read_document
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.normalisation import ReadExamples, ReadHolidays, tidy
from ticketplan.planner.policy.requests.checks import request_findings
from ticketplan.planner.policy.requests.compiler import as_written, compile_requests
from ticketplan.planner.policy.shapes import shape_findings
from ticketplan.planner.policy.translations import Origins, ReadFile, join_translations, with_origin
from ticketplan.planner.policy.validation import Kinds, incoherences

MAX_PROBLEMS = 100


def parse_policy(
    text: str,
    name: str,
    *,
    read_examples: ReadExamples | None = None,
    read_holidays: ReadHolidays | None = None,
    read_file: ReadFile | None = None,
    kinds: Kinds | None = None,
    refuse: Callable[[Policy], Iterable[Finding]] | None = None,
) -> Policy:
    """Raises PolicyError, in which `name` stands for the file.

    `read_examples(path)` gives the (text, label) rows of a CSV file, and `read_holidays(path)` the (date, name)
    pairs of an .ics file, and `read_file(path)` the text of the translations.
    Each may raise ValueError; without it, a policy may name no such file. `kinds` has the
    model of each kind's arguments; without it no `do` is checked.
    `refuse` adds the caller's own problems, and is asked only about a policy that
    has no others.
    """
    document = read_document(text, name)
    if not isinstance(document.data, dict):
        raise _error(document, [((), "a policy is a YAML map that starts with 'version: 1' and 'name: ...'")])
    origins: Origins = {}
    tidying = chain(
        tidy(document.data, read_examples, read_holidays), join_translations(document.data, read_file, origins)
    )
    findings = list(islice(tidying, MAX_PROBLEMS))
    if findings[MAX_PROBLEMS - 1 :]:
        raise _error(document, findings)
    try:
        policy = as_written(Policy.model_validate(document.data))
    except ValidationError as error:
        raise _error(document, findings + shape_findings(error, Policy, document.data), origins) from None
    findings += islice(incoherences(policy, kinds or {}), MAX_PROBLEMS)
    findings += ambiguous_targets(policy, document.data)
    findings = findings or list(islice(request_findings(policy, kinds or {}), MAX_PROBLEMS))
    policy = policy if findings else compile_requests(policy)
    if refuse and not findings:
        findings += refuse(policy)
    if findings:
        raise _error(document, findings, origins)
    return policy


def _error(document: Document, findings: list[Finding], origins: Origins | None = None) -> PolicyError:
    problems = dict.fromkeys(document.problem(*with_origin(finding, origins or {})) for finding in findings)
    return PolicyError(sorted(problems, key=lambda problem: problem.line)[:MAX_PROBLEMS])
