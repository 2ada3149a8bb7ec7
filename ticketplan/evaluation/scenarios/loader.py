"""Finds and reads scenario files, and says what is wrong with them and where."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ticketplan.actions.kinds import Call
from ticketplan.domain.extraction import Dialogue
from ticketplan.domain.reasons import BAR_REASONS, HAND_OFF_REASONS
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.conversation_checks import mistakes_in, questions_of
from ticketplan.evaluation.scenarios.format import Expect, Scenario, ScenarioFile, Setting, Turn
from ticketplan.evaluation.scenarios.utterances import NO_REQUEST, lists_named
from ticketplan.evaluation.yaml_files import refuse, shaped
from ticketplan.planner.errors import Finding, Location, quoted, unknown
from ticketplan.planner.policy.document import Document
from ticketplan.planner.policy.model import HAND_OFF, Policy
from ticketplan.planner.policy.requests.step_names import known_names, steps_named
from ticketplan.planner.policy.values import Value, match, spell

_SUFFIXES = (".yaml", ".yml")
_SET_ELSEWHERE = {
    "record": "comes from the records: give what its expression reads under 'requester', 'ticket' or 'calls'",
    "agent": "is the agent's own memory: let an earlier turn run the action that gives it",
}


@dataclass(frozen=True)
class Script:
    """A scenario, with what its file sets for it and where it is written."""

    scenario: Scenario
    shared: Setting
    document: Document
    place: Location

    def line(self, *within: str | int) -> int:
        return self.document.problem((*self.place, *within), "").line


def files_beside(policy_file: Path) -> list[Path]:
    """`scenarios.yaml`, and the YAML files in the folder `scenarios`."""
    named = (policy_file.with_name(f"scenarios{suffix}") for suffix in _SUFFIXES)
    return [*filter(Path.is_file, named), *files_in(policy_file.with_name("scenarios"))]


def files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.suffix.lower() in _SUFFIXES and file.is_file())


def parse_scripts(text: str, name: str, playbook: Playbook) -> list[Script]:
    """Raises PolicyError, naming file and line."""
    advice = "a scenario file has the key 'scenarios', with a list of scenarios beneath it"
    document, file = shaped(text, name, ScenarioFile, advice)
    refuse(document, _mistakes(file, playbook))
    return [Script(scenario, file, document, ("scenarios", index)) for index, scenario in enumerate(file.scenarios)]


def _mistakes(file: ScenarioFile, playbook: Playbook) -> Iterator[Finding]:
    yield from _calls(("calls",), file.calls, playbook)
    names = set()
    for index, scenario in enumerate(file.scenarios):
        place = ("scenarios", index)
        if scenario.name in names:
            yield (*place, "name"), f"two scenarios are named {quoted(scenario.name)}"
        names.add(scenario.name)
        if not any(turn.expect for turn in scenario.turns):
            yield place, f"{quoted(scenario.name)} expects nothing, so it could never fail. Give a turn an 'expect'"
        if scenario.turns[0].message is None:
            yield (*place, "turns", 0), "the first turn opens the ticket, so it needs a 'message'"
        yield from _calls((*place, "calls"), scenario.calls, playbook)
        for number, turn in enumerate(scenario.turns):
            yield from _turn((*place, "turns", number), turn, playbook, opens=number == 0)


def _turn(place: Location, turn: Turn, playbook: Playbook, *, opens: bool) -> Iterator[Finding]:
    policy = playbook.policy
    yield from _calls((*place, "calls"), turn.calls, playbook)
    if turn.expect:
        yield from _expect((*place, "expect"), turn.expect, playbook)
    for name, value in turn.correct.items():
        yield from _values((*place, "correct", name), name, [value], policy)
    approvable = [action.name for action in policy.actions if action.approval]
    for key in ("approve", "deny"):
        for name in [name for name in getattr(turn, key) if not is_approvable(name, policy)]:
            yield (*place, key), unknown("action with an approval", name, approvable)
    if turn.model_fields_set <= {"expect"}:
        yield place, "nothing happens in this turn. Give it a 'message', or move its 'expect' into the turn above"
    if turn.message is None:
        for key in ("facts", "details", "automatic", "unreadable", "attachments", "requests", "values", "language"):
            if getattr(turn, key):
                yield (*place, key), f"'{key}' describes a customer's message, and this turn has no 'message'"
        return
    for name, values in turn.facts.items():
        if name in policy.facts and (source := policy.facts[name].source) != "text":
            yield (*place, "facts", name), f"{quoted(name)} {_SET_ELSEWHERE[source]}"
        else:
            yield from _values((*place, "facts", name), name, values, policy)
    yield from _dialogue(place, turn, playbook.questions.dialogue or Dialogue())
    texts = [turn.message, (opens and turn.ticket and turn.ticket.title) or ""]
    for name, matches in turn.details.items():
        if name not in policy.details:
            yield (*place, "details", name), unknown("detail", name, policy.details)
        for found in matches:
            if not found or not any(found in text for text in texts):
                yield (*place, "details", name), f"{quoted(found)} must stand in the message word for word"


def _dialogue(place: Location, turn: Turn, dialogue: Dialogue) -> Iterator[Finding]:
    stated, known = turn.requests or (), [*dialogue.requests, *NO_REQUEST]
    for key, names in stated.items() if isinstance(stated, dict) else enumerate(stated):
        if isinstance(key, str) and key not in (turn.message or ""):
            yield (*place, "requests", key), f"{quoted(key)} must stand in the message word for word"
        for name in [name for name in names if name not in known]:
            yield (*place, "requests", key), unknown("request", name, known)
    for name, value in turn.values.items():
        listed = [one for key in lists_named(name, dialogue) for one in dialogue.values[key]]
        if not listed:
            lists = dict.fromkeys(key.partition(".")[2] for key in dialogue.values)
            yield (*place, "values", name), unknown("answer with 'values'", name, lists)
        elif spell(value) not in listed:
            yield (*place, "values", name), unknown("value", spell(value), listed, f"for {quoted(name)}")


def is_approvable(name: str, policy: Policy) -> bool:
    return any(policy.action(step).approval for step in steps_named(name, policy))


def _expect(place: Location, expect: Expect, playbook: Playbook) -> Iterator[Finding]:
    policy = playbook.policy
    yield from mistakes_in(place, expect, policy)
    named: dict[Location, str] = {("barred", name): name for name in expect.barred}
    named |= {(key, at): name for key in ("actions", "never") for at, name in enumerate(getattr(expect, key) or ())}
    for within, name in named.items():
        if name == HAND_OFF:
            yield (*place, *within), "a hand-off is not an action. Expect 'hand_off: true' or 'hand_off: false'"
        elif not steps_named(name, policy):
            yield (*place, *within), unknown("action", name, known_names(policy))
    askable = [*(action.name for action in policy.actions if action.approval), *policy.facts, *questions_of(policy)]
    for name in [name for name in expect.asks or () if name not in askable and not is_approvable(name, policy)]:
        what = "answer, fact, or action with an approval," if policy.requests else "fact, or action with an approval,"
        yield (*place, "asks"), unknown(what, name, askable)
    if expect.hand_off not in (*HAND_OFF_REASONS, "any", "none", None):
        yield (*place, "hand_off"), unknown("reason", expect.hand_off, HAND_OFF_REASONS)
    for name, reason in expect.barred.items():
        if reason not in (*BAR_REASONS, "any", "none"):
            yield (*place, "barred", name), unknown("reason", reason, BAR_REASONS)
    for name, value in expect.facts.items():
        yield from _values((*place, "facts", name), name, [] if means_unknown(value) else [value], policy)
    yield from _calls((*place, "calls"), expect.calls, playbook)


def means_unknown(value: Value) -> bool:
    return spell(value).lower() == "unknown"


def _values(place: Location, name: str, values: Iterable[Value], policy: Policy) -> Iterator[Finding]:
    if name not in policy.facts:
        yield place, unknown("fact", name, policy.facts)
        return
    listed = policy.facts[name].values
    for value in values:
        if match(value, listed) is None:
            yield place, unknown("value", spell(value), map(spell, listed), f"for {quoted(name)}")


def _calls(place: Location, names: Iterable[str], playbook: Playbook) -> Iterator[Finding]:
    for name in names:
        if not (steps := steps_named(name, playbook.policy)):
            yield (*place, name), unknown("action", name, known_names(playbook.policy))
        elif not isinstance(playbook.kind(playbook.policy.action(steps[0])), Call):
            yield (*place, name), f"{quoted(name)} makes no call to the outside, so it does not belong under 'calls'"
