"""Scenarios, cases and labelled verdicts are read as a policy is, so that each mistake has its line."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ticketplan.planner.errors import Finding, PolicyError
from ticketplan.planner.policy.document import Document, read_document
from ticketplan.planner.policy.parser import MAX_PROBLEMS
from ticketplan.planner.policy.shapes import shape_findings

M = TypeVar("M", bound=BaseModel)


def shaped(text: str, name: str, model: type[M], advice: str) -> tuple[Document, M]:
    """Raises PolicyError. `advice` is for a file that is no map at all."""
    try:
        document = read_document(text, name)
        refuse(document, [] if isinstance(document.data, dict) else [((), advice)])
        try:
            return document, model.model_validate(document.data)
        except ValidationError as error:
            refuse(document, shape_findings(error, model, document.data))
            raise
    except PolicyError as error:
        raise PolicyError(replace(one, message=_of_any_file(one.message)) for one in error.problems) from None


def refuse(document: Document, findings: Iterable[Finding]) -> None:
    """Raises PolicyError if there are any."""
    if problems := dict.fromkeys(document.problem(*finding) for finding in islice(findings, MAX_PROBLEMS)):
        raise PolicyError(sorted(problems, key=lambda problem: problem.line))


def _of_any_file(message: str) -> str:
    return message.replace("the policy", "the file").replace("Move examples into CSV files.", "Split it.")
