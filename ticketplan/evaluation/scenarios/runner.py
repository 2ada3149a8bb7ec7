"""Runs a scenario, and compares each turn with what it expects."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from ticketplan.audit.explain.wording import Wording
from ticketplan.domain.fold import changed_fields
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.conversation_checks import Difference, differences
from ticketplan.evaluation.scenarios.format import Expect
from ticketplan.evaluation.scenarios.loader import Script
from ticketplan.evaluation.scenarios.reasons import account, why_missing
from ticketplan.evaluation.scenarios.stage import Happened, Stage, Stuck
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.requests.step_names import are_asked, are_named, names_of
from ticketplan.planner.policy.values import match, same, spell


@dataclass(frozen=True)
class Mismatch:
    line: int
    key: str
    expected: str
    actual: str


@dataclass(frozen=True)
class Verdict:
    """A scenario ends at its first turn that fails, since the later ones build on it."""

    scenario: str
    file: str
    line: int
    turn: int | None = None
    """The turn that failed, counted from 1."""
    error: str | None = None
    mismatches: tuple[Mismatch, ...] = ()
    why: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.turn is None

    def to_json(self) -> dict[str, object]:
        return {"passed": self.passed} | asdict(self)


def judge(script: Script, playbook: Playbook) -> Verdict:
    name, file = script.scenario.name, script.document.name
    stage = Stage(playbook, script.shared, script.scenario, start=script.scenario.start)
    for index, turn in enumerate(script.scenario.turns):
        try:
            stage.play(turn)
        except Stuck as stuck:
            return Verdict(
                name,
                file,
                script.line("turns", index),
                index + 1,
                f"{stuck}.",
                (),
                account(stage.happened, Wording(playbook.policy)),
            )
        mismatches = tuple(
            Mismatch(script.line("turns", index, "expect", *keys), ".".join(keys), expected, actual)
            for keys, expected, actual in (_differences(turn.expect, stage) if turn.expect else ())
        )
        if turn.expect and mismatches:
            done = [name for step in stage.done(turn.expect.actions or ()) for name in names_of(step, playbook.policy)]
            missing = [action for action in dict.fromkeys(turn.expect.actions or ()) if action not in done]
            why = account(stage.happened, Wording(playbook.policy)) + why_missing(missing, stage.happened, playbook)
            return Verdict(name, file, mismatches[0].line, index + 1, None, mismatches, why)
    return Verdict(name, file, script.line())


def _differences(expect: Expect, stage: Stage) -> Iterator[Difference]:
    yield from _course(expect, stage)
    yield from _state(expect, stage)
    yield from differences(expect, stage)
    yield from _output(expect, stage.happened)


def _course(expect: Expect, stage: Stage) -> Iterator[Difference]:
    happened, policy = stage.happened, stage.playbook.policy
    done = stage.done(also=expect.actions or ())
    if expect.actions is not None and not are_named(done, expect.actions, policy):
        yield ("actions",), ", ".join(expect.actions) or "none", ", ".join(done) or "none"
    every = [name for step in stage.done(also=expect.never) for name in names_of(step, policy)]
    for name in expect.never:
        if name in every or name in happened.calls:
            yield ("never",), f"no {name}", f"{name} was {'done' if name in every else 'tried'}"
    if expect.outcome and expect.outcome != stage.ticket.standing:
        yield ("outcome",), expect.outcome, stage.ticket.standing
    reason = next((step["reason"] for step in happened.of_kind("action") if step["action"] == HAND_OFF), None)
    if expect.hand_off and not _is_reason(expect.hand_off, reason):
        yield ("hand_off",), expect.hand_off, reason or "none"
    if expect.asks is not None and not are_asked(stage.asks, expect.asks, policy):
        yield ("asks",), ", ".join(expect.asks) or "nothing", ", ".join(stage.asks) or "nothing"
    # A bar for a `once` key or for people is worked out at each decision, and is not kept on the ticket.
    decisions = happened.of_kind("decision")
    bars = decisions[-1]["barred"] if decisions else {}
    bars = bars | {name: bar.reason for name, bar in stage.ticket.agenda.barred.items()}
    bars = {name: reason for step, reason in bars.items() for name in names_of(step, policy)} | bars
    for name, expected in expect.barred.items():
        if not _is_reason(expected, bars.get(name)):
            yield ("barred", name), expected, bars.get(name, "none")


def _is_reason(expected: str, actual: str | None) -> bool:
    return actual is not None if expected == "any" else expected == (actual or "none")


def _state(expect: Expect, stage: Stage) -> Iterator[Difference]:
    facts = stage.facts() if expect.facts else {}
    for name, written in expect.facts.items():
        value = match(written, stage.playbook.policy.facts[name].values)
        if not same(value, facts.get(name)):
            yield ("facts", name), spell(value), spell(facts.get(name))
    fields = stage.ticket.fields()
    for name, expected in (changed_fields(expect.ticket) if expect.ticket else {}).items():
        actual = fields.get(name)
        if not (set(expected) == set(actual or ()) if name == "tags" else fits(expected, actual)):
            yield ("ticket", *name.split(".", 1)), as_json(expected), as_json(actual)


def _output(expect: Expect, happened: Happened) -> Iterator[Difference]:
    for key, what, expected, written in (
        ("reply", "reply", expect.reply, happened.own_texts()),
        ("sent", "reply", expect.sent, happened.posted(public=True)),
        ("note", "note", expect.note, happened.posted(public=False)),
    ):
        texts = [" ".join(text.split()) for text in written]
        actual = ", ".join(map(as_json, texts)) or "none"
        if isinstance(expected, bool) and expected != bool(texts):
            yield (key,), f"a {what}" if expected else "none", actual
        for phrase in expected if isinstance(expected, tuple) else ():
            if not any(" ".join(phrase.split()) in text for text in texts):
                yield (key,), f"a {what} with {as_json(phrase)}", actual
    for name, wanted in expect.calls.items():
        tries = happened.calls.get(name, [])
        each = [wanted] * max(len(tries), 1) if isinstance(wanted, dict) else list(wanted)
        if not fits(each, tries):
            yield ("calls", name), as_json(wanted), as_json(tries) if tries else "no call"


def fits(expected: Any, actual: Any) -> bool:
    """A map may have more keys than are expected of it."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(fits(value, actual.get(key)) for key, value in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(fits, expected, actual))
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
