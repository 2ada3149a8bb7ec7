"""Reads a file of golden cases, and says what is wrong with it and where."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ticketplan.actions.kinds import Call
from ticketplan.domain.keys import canonical, digest
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.cases import Case, CaseFile, Circumstances
from ticketplan.evaluation.scenarios.conversation_checks import mistakes_in, questions_of
from ticketplan.evaluation.yaml_files import refuse, shaped
from ticketplan.planner.errors import Finding, Location, quoted, unknown
from ticketplan.planner.policy.document import Document
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.requests.step_names import known_names, names_of
from ticketplan.planner.policy.values import match, spell

FILE_NAME = "cases.yaml"
SMOKE_CASES = 10

_NOT_SCORED = {"reviewed", "labelled_by", "describe"}


@dataclass(frozen=True)
class Dataset:
    path: Path
    file: CaseFile
    document: Document

    @property
    def name(self) -> str:
        """Runs of one name make a trend."""
        return self.file.name or self.path.stem

    @cached_property
    def cases(self) -> list[Case]:
        """Those that can be scored, each with what the file sets for it."""
        return [self._completed(case) for case in self.file.cases if not case.waits]

    @property
    def waiting(self) -> list[Case]:
        return [case for case in self.file.cases if case.waits]

    @property
    def smoke(self) -> list[Case]:
        """Those marked so, or else ten from all through the file."""
        cases, count = self.cases, min(SMOKE_CASES, len(self.cases))
        return [case for case in cases if case.smoke] or [cases[at * len(cases) // count] for at in range(count)]

    @cached_property
    def version(self) -> str:
        return digest(canonical([self.file.refusals, *map(version_of, self.cases)]))[:12]

    def own_articles(self, case: Case) -> tuple[str, ...]:
        return case.articles[len(self.file.articles) :]

    def line(self, case: Case) -> int:
        return self._lines[case.id]

    @cached_property
    def _lines(self) -> dict[str, int]:
        return {case.id: self.document.lines["cases", at] for at, case in enumerate(self.file.cases)}

    def _completed(self, case: Case) -> Case:
        changes = {}
        for key in Circumstances.model_fields:
            shared, own = getattr(self.file, key), getattr(case, key)
            if isinstance(own, dict):
                changes[key] = shared | own
            elif key in ("context", "articles", "taken"):
                changes[key] = shared + own
            elif key not in case.model_fields_set:
                changes[key] = shared
        return case.model_copy(update=changes)


def version_of(case: Case) -> str:
    """A review that changes nothing makes no new version."""
    unstamped = case.model_copy(update={"articles": tuple(split_hint(hint)[0] for hint in case.articles)})
    return digest(unstamped.model_dump_json(exclude=_NOT_SCORED, exclude_defaults=True))[:12]


def split_hint(hint: str) -> tuple[str, str | None]:
    """An article's name, and the version that `eval review` noted after an @."""
    name, _, version = hint.rpartition("@")
    return (name, version) if name and len(version) == 16 and not version.strip("0123456789abcdef") else (hint, None)


def parse_dataset(text: str, path: Path, playbooks: Sequence[Playbook], metrics: Collection[str]) -> Dataset:
    """Each name must be known to one of the playbooks, if there are any. Raises PolicyError, with file and line."""
    advice = "a file of cases is YAML, and has the key 'cases' with a list beneath it"
    document, file = shaped(text, str(path), CaseFile, advice)
    refuse(document, _mistakes(file, playbooks, metrics))
    return Dataset(path, file, document)


def _mistakes(file: CaseFile, playbooks: Sequence[Playbook], metrics: Collection[str]) -> Iterator[Finding]:
    for key in ("thresholds", "floors"):
        yield from _among((key,), getattr(file, key), "metric", metrics)
    seen = set()
    for at, case in enumerate(file.cases):
        if case.id in seen:
            yield ("cases", at, "id"), f"two cases have the id {quoted(case.id)}"
        seen.add(case.id)
    if not playbooks:
        return
    actions = [name for playbook in playbooks for name in known_names(playbook.policy)]
    calls = [
        name
        for book in playbooks
        for one in book.policy.actions
        if isinstance(book.kind(one), Call)
        for name in names_of(one.name, book.policy)
    ]
    yield from _among(("refusals",), file.refusals, "action", [*actions, HAND_OFF])
    yield from _among(("calls",), file.calls, "action that calls out", calls)
    for at, case in enumerate(file.cases):
        yield from _among(("cases", at, "calls"), case.calls, "action that calls out", calls)
        yield from _among(("cases", at, "approve"), case.approve, "action", actions)
        yield from _expectations(("cases", at, "expect"), case, playbooks, [*actions, HAND_OFF])


def _expectations(place: Location, case: Case, playbooks: Sequence[Playbook], actions: list[str]) -> Iterator[Finding]:
    expect, policies = case.expect, [playbook.policy for playbook in playbooks]
    facts = list(dict.fromkeys(name for policy in policies for name in policy.facts))
    yield from _among((*place, "actions"), [one.action for one in expect.actions or ()], "action", actions)
    yield from _among((*place, "may"), expect.may, "action", actions)
    yield from _among((*place, "never"), expect.never, "action", actions)
    questions = [name for policy in policies for name in questions_of(policy)]
    what = "answer, fact or action" if questions else "fact or action"
    yield from _among((*place, "asks"), expect.asks or (), what, [*questions, *facts, *actions])
    yield from min((list(mistakes_in(place, expect, policy)) for policy in policies), key=len)
    yield from _among((*place, "details"), expect.details, "detail", [name for p in policies for name in p.details])
    yield from _among((*place, "facts"), expect.facts, "fact", facts)
    for name, written in expect.facts.items():
        values = [value for policy in policies if name in policy.facts for value in policy.facts[name].values]
        if values and match(written, values) is None:
            yield (*place, "facts", name), unknown("value", spell(written), map(spell, values), f"for {quoted(name)}")
    said = [case.title or "", *(message.customer or "" for message in case.messages)]
    for name, found in expect.details.items():
        if not found or not any(found in text for text in said):
            yield (*place, "details", name), f"{quoted(found)} must stand in the customer's text word for word"


def _among(place: Location, names: Collection[str], what: str, known: Collection[str]) -> Iterator[Finding]:
    for at, name in enumerate(names):
        if name not in known and re.sub(r"#\d+$", "", name) not in known:
            yield (*place, name if isinstance(names, dict) else at), unknown(what, name, dict.fromkeys(known))
