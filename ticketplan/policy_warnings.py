"""What `policy check` finds wrong in a policy that can be used, each with its file and line."""

from collections.abc import Iterator

from ticketplan.actions.registry import installed_kinds
from ticketplan.domain.display import count
from ticketplan.engine.context import Playbook
from ticketplan.engine.conversation.stock_texts import stock_texts
from ticketplan.planner.errors import Finding, Problem, quoted
from ticketplan.planner.explain.phrases import listing
from ticketplan.planner.expressions.names import keys_read, names_in
from ticketplan.planner.policy.document import Document, read_document
from ticketplan.planner.policy.mistakes import Mistakes
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.compiler import as_written
from ticketplan.planner.policy.requests.model import Request
from ticketplan.planner.policy.translations import untranslated
from ticketplan.planner.proofs.missing_values import missing_values
from ticketplan.planner.proofs.unchecked_writes import unchecked_writes

_STOCK_TEXTS_NAMED = 5


def errors_in(policy: Policy, text: str, name: str) -> list[Problem]:
    """What its expressions and templates can never compute. The arguments are those of `warnings_about`."""
    errors = Mistakes(policy).errors
    return _by_line(errors, read_document(text, name)) if errors else []


def warnings_about(policy: Policy, text: str, name: str) -> list[Problem]:
    """`text` is what the policy was read from, and `name` stands for its file."""
    playbook, document = Playbook(policy, installed_kinds()), read_document(text, name)
    findings: list[Finding] = [
        (("actions", [one.name for one in policy.actions].index(action.name)), words)
        for action, words in unchecked_writes(playbook.like(as_written(policy)).planner, playbook.changes_outside)
    ]
    findings += _about_requests(playbook)
    return _by_line([*findings, *Mistakes(policy).warnings, *missing_values(policy)], document)


def untranslated_in(policy: Policy, text: str, name: str) -> list[Problem]:
    """The texts that some customers would get in the fallback language. The arguments are those of `warnings_about`."""
    written = as_written(policy).model_dump(mode="json", by_alias=True, exclude_defaults=True)
    findings: list[Finding] = [
        (place, f"this text has no version in {listing(missing, 'or')}") for place, missing in untranslated(written)
    ]
    for at, language in enumerate(policy.languages if policy.speaks else ()):
        own = {
            key
            for key, one in policy.conversation.texts.items()
            if at == 0 or (isinstance(one, dict) and language in one)
        }
        if lacking := [key for key, one in stock_texts().items() if language not in one and key not in own]:
            some = ", ".join(lacking[:_STOCK_TEXTS_NAMED]) + ", …" * (len(lacking) > _STOCK_TEXTS_NAMED)
            words = f"{count(len(lacking), 'stock text has', 'stock texts have')} no version in {language} ({some})"
            findings.append((("languages", at), f"{words}. Write them under conversation.texts"))
    return _by_line(findings, read_document(text, name))


def _about_requests(playbook: Playbook) -> Iterator[Finding]:
    policy = playbook.policy
    for name, request in policy.requests.items():
        place, cluster = ("requests", name), policy.compiled[name]
        doing = (policy.action(step) for step, duty in cluster.actions.items() if duty.role == "do")
        if not request.confirm and any(playbook.changes_outside(one) and not one.approval for one in doing):
            words = f"{quoted(name)} can write to another system on a model's reading alone"
            yield place, f"{words}. Give it a 'confirm', so that the customer sees what will be done and says yes"
        yield from (((*place, "confirm"), words) for words in _unshown(request))
        if not request.examples:
            words = f"{quoted(name)} has no 'examples', so a model knows it by its description alone"
            yield place, f"{words}. Add a few sentences in which customers ask for it"
        for at, look_up in enumerate(request.look_up):
            if not any(f"results.{look_up.name}" in inputs for inputs in cluster.inputs.values()):
                yield (*place, "look_up", at), f"nothing names results.{look_up.name}, so this look-up never runs"


def _unshown(request: Request) -> Iterator[str]:
    """A yes is worth little to a text that does not say what it is about."""
    texts = request.confirm if isinstance(request.confirm, dict) else {"": request.confirm} if request.confirm else {}
    shown = {language: _answers_in(text, request) for language, text in texts.items()}
    if not shown:
        return
    first = next(iter(shown.values()))
    if not first and (sent := _answers_in(request.do, request)):
        answers = f"the answers that 'do' sends ({', '.join(sent)})"
        yield f"this text shows none of {answers}, so the customer cannot check them"
    for language, own in shown.items():
        if missing := [name for name in first if name not in own]:
            yield f"the version in {language} does not show {listing(missing)}, so the customer cannot check that"


def _answers_in(written: object, request: Request) -> list[str]:
    named = names_in(written)
    return list(
        dict.fromkeys(name for root in ("answers", "labels") for name in keys_read(named, root, list(request.collect)))
    )


def _by_line(findings: list[Finding], document: Document) -> list[Problem]:
    return sorted(dict.fromkeys(document.problem(*finding) for finding in findings), key=lambda problem: problem.line)
