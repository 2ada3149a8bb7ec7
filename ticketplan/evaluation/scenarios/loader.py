"""Finds and reads scenario files, and says what is wrong with them and where."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ticketplan.actions.kinds import Call
from ticketplan.domain.reasons import BAR_REASONS, HAND_OFF_REASONS
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.format import Expect, Scenario, ScenarioFile, Setting, Turn
from ticketplan.evaluation.yaml_files import refuse, shaped
from ticketplan.planner.errors import Finding, Location, quoted, unknown
from ticketplan.planner.policy.document import Document
from ticketplan.planner.policy.model import HAND_OFF, Policy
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
        for name in [name for name in getattr(turn, key) if name not in approvable]:
            yield (*place, key), unknown("action with an approval", name, approvable)
    if turn.model_fields_set <= {"expect"}:
        yield place, "nothing happens in this turn. Give it a 'message', or move its 'expect' into the turn above"
    if turn.message is None:
        for key in ("facts", "details", "automatic", "unreadable"):
            if getattr(turn, key):
                yield (*place, key), f"'{key}' describes a customer's message, and this turn has no 'message'"
        return
    for name, values in turn.facts.items():
        if name in policy.facts and (source := policy.facts[name].source) != "text":
            yield (*place, "facts", name), f"{quoted(name)} {_SET_ELSEWHERE[source]}"
        else:
            yield from _values((*place, "facts", name), name, values, policy)
    texts = [turn.message, (opens and turn.ticket and turn.ticket.title) or ""]
    for name, matches in turn.details.items():
        if name not in policy.details:
            yield (*place, "details", name), unknown("detail", name, policy.details)
        for found in matches:
            if not found or not any(found in text for text in texts):
                yield (*place, "details", name), f"{quoted(found)} must stand in the message word for word"


def _expect(place: Location, expect: Expect, playbook: Playbook) -> Iterator[Finding]:
    policy = playbook.policy
    actions = [action.name for action in policy.actions]
    named: dict[Location, str] = {("barred", name): name for name in expect.barred}
    named |= {(key, at): name for key in ("actions", "never") for at, name in enumerate(getattr(expect, key) or ())}
    for within, name in named.items():
        if name == HAND_OFF:
            yield (*place, *within), "a hand-off is not an action. Expect 'hand_off: true' or 'hand_off: false'"
        elif name not in actions:
            yield (*place, *within), unknown("action", name, actions)
    askable = [*(action.name for action in policy.actions if action.approval), *policy.facts]
    for name in [name for name in expect.asks or () if name not in askable]:
        yield (*place, "asks"), unknown("fact, or action with an approval,", name, askable)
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
    actions = {action.name: action for action in playbook.policy.actions}
    for name in names:
        if name not in actions:
            yield (*place, name), unknown("action", name, actions)
        elif not isinstance(playbook.kind(actions[name]), Call):
            yield (*place, name), f"{quoted(name)} makes no call to the outside, so it does not belong under 'calls'"
