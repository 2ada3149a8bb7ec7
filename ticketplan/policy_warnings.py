"""What `policy check` finds wrong in a policy that can be used, each with its file and line."""

from ticketplan.actions.registry import installed_kinds
from ticketplan.engine.context import Playbook
from ticketplan.planner.errors import Finding, Location, Problem
from ticketplan.planner.policy.document import Document, read_document
from ticketplan.planner.policy.mistakes import Mistakes
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.proofs.missing_values import missing_values
from ticketplan.planner.proofs.unchecked_writes import unchecked_writes


def errors_in(policy: Policy, text: str, name: str) -> list[Problem]:
    """What its expressions and templates can never compute. The arguments are those of `warnings_about`."""
    errors = Mistakes(policy).errors
    return _by_line(errors, read_document(text, name)) if errors else []


def warnings_about(policy: Policy, text: str, name: str) -> list[Problem]:
    """`text` is what the policy was read from, and `name` stands for its file."""
    playbook, document = Playbook(policy, installed_kinds()), read_document(text, name)
    findings: list[Finding] = [
        (_place_of(action.name, document), words)
        for action, words in unchecked_writes(playbook.planner, playbook.changes_outside)
    ]
    return _by_line([*findings, *Mistakes(policy).warnings, *missing_values(policy)], document)


def _by_line(findings: list[Finding], document: Document) -> list[Problem]:
    return sorted(dict.fromkeys(document.problem(*finding) for finding in findings), key=lambda problem: problem.line)


def _place_of(action: str, document: Document) -> Location:
    """An action that the file does not list belongs to the request with whose name it begins."""
    for index, written in enumerate(document.data.get("actions") or ()):
        if str(written["name"]) == action:
            return "actions", index
    return "requests", action.partition(".")[0]
