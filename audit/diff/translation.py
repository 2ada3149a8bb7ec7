"""What a recorded decision's facts and bars would have been under another policy, and what the log cannot tell."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from jinja2 import nodes

from ticketplan.audit.diff.gaps import Gap, Recorded
from ticketplan.audit.diff.request_facts import request_facts
from ticketplan.audit.records import payloads
from ticketplan.planner.expressions.changes import reads_the_clock
from ticketplan.planner.expressions.names import keys_read, names_in
from ticketplan.planner.expressions.syntax import parse
from ticketplan.planner.policy.model import Action, Fact, Policy
from ticketplan.planner.policy.values import among, same

PEOPLES_BARS = (
    "with_a_person",
    "no_customer_message",
    "set_by_a_person",
    "closed",
    "solved",
    "needs_a_person",
    "all_is_well",
)


@dataclass
class Past:
    """What a ticket's earlier decisions tell."""

    revision: int | None = None
    steps: set[str] = field(default_factory=set)
    """Whatever was planned, or would have been."""
    handed_off: bool = False
    may_be_request: bool = False
    """A message may have made one of the new policy's new requests."""


class Translation:
    """From one policy to another. `speaks` tells whether an action writes to the customer."""

    def __init__(self, old: Policy, new: Policy, speaks: Callable[[Action], bool]) -> None:
        self._old, self._new = old, new
        self._old_actions = {action.name: action for action in old.actions}
        self._new_actions = {action.name: action for action in new.actions}
        self._speakers = tuple(action.name for action in new.actions if speaks(action))
        self._old_spoke = any(map(speaks, old.actions))
        self._changed = {name for name, action in self._new_actions.items() if self._differs(action, "do")}
        self._twins = {name: self._twin(name, fact) for name, fact in new.facts.items() if fact.source != "agent"}

    def facts(self, decision: payloads.Decision, past: Past) -> tuple[dict[str, Recorded], list[Gap]]:
        facts, gaps = {}, []
        compiled = request_facts(self._old, self._new, decision["facts"]) if self._new.requests else {}
        for name, fact in self._new.facts.items():
            if name in compiled:
                found = compiled[name]
            elif fact.source == "agent":
                found = self._remembered(name, fact, decision, past)
            else:
                found = (self._read if fact.source == "text" else self._computed)(name, fact, decision)
            if isinstance(found, Gap):
                gaps.append(found)
            else:
                facts[name] = found
        return facts, gaps

    def bars(self, decision: payloads.Decision, past: Past) -> tuple[dict[str, str], list[Gap]]:
        barred, gaps = {}, []
        for name, reason in decision["barred"].items():
            action = self._new_actions.get(name)
            if action is None or reason in PEOPLES_BARS[:2] or (reason == "once" and not action.once):
                continue
            if (reason == "waiting" and name in self._new.duties) or self._bar_stands(action, reason):
                barred[name] = reason
            else:
                gaps.append(Gap(f"{name} was barred, and it or its rules have changed", actions=(name,), bar=reason))
        reasons = set(decision["barred"].values())
        if "set_by_a_person" in reasons:
            for name in sorted(self._changed - decision["barred"].keys()):
                if self._new_actions[name].kind == "update":
                    gaps.append(Gap(f"{name} might undo a person's change", actions=(name,), bar="set_by_a_person"))
        for reason in reasons & {"needs_a_person", "all_is_well"}:
            barred |= {name: reason for name in self._new.duties if name not in self._old_actions}
        if "with_a_person" in reasons or (past.handed_off and not self._old_spoke):
            barred |= dict.fromkeys(self._speakers, "with_a_person")
        elif decision["revision"] == 0:
            barred |= dict.fromkeys(self._speakers, "no_customer_message")
        elif not self._old_spoke and past.revision is not None:
            reason = "the decision does not say whether a person had replied"
            gaps.append(Gap(reason, actions=self._speakers, bar="with_a_person"))
        return barred, gaps

    def notes(self) -> Iterator[str]:
        """Changes that planning again cannot show."""
        for name, fact in self._new.facts.items():
            old = self._old.facts.get(name)
            taught_anew = old and (old.examples, old.describe) != (fact.examples, fact.describe)
            if old and fact.source == old.source == "text" and taught_anew:
                yield f"The examples or description of {name} changed. Its recorded readings were used as they are."
        for name in self._new_actions:
            if name in self._changed and name in self._old_actions and name not in self._new.duties:
                yield f"What {name} does has changed. Only the names of steps are compared."

    def _differs(self, action: Action, *keys: str) -> bool:
        old = self._old_actions.get(action.name)
        return old is None or any(getattr(old, key) != getattr(action, key) for key in keys)

    def _bar_stands(self, action: Action, reason: str) -> bool:
        if reason == "blocked":
            old, new = ([r.when for r in policy.rules if r.never == action.name] for policy in (self._old, self._new))
            return old == new
        return not self._differs(action, "once" if reason == "once" else "do")

    def _twin(self, name: str, fact: Fact) -> str | None:
        """The old fact that was found in the same way. A record fact may have had another name."""
        if fact.expr and self._inputs_changed(fact.expr):
            return None
        for other in (name, *(self._old.facts if fact.source == "record" else ())):
            old = self._old.facts.get(other)
            if old and old.source == fact.source and _tree(old.expr) == _tree(fact.expr):
                return other
        return None

    def _inputs_changed(self, expr: str) -> bool:
        old, new = self._old, self._new
        if old.timezone != new.timezone and reads_the_clock(expr):
            return True
        details = _looked_up(expr, "details", new.details)
        if any(name not in old.details or _finder(old, name) != _finder(new, name) for name in details):
            return True
        results = _looked_up(expr, "results", self._new_actions)
        if any(self._differs(self._new_actions[name], "do", "fresh_for") for name in results):
            return True
        clocks = _looked_up(expr, "timers", new.timers) or _looked_up(expr, "sla", ["any"])
        return bool(clocks) and (old.timers, old.slas, old.calendars) != (new.timers, new.slas, new.calendars)

    def _computed(self, name: str, fact: Fact, decision: payloads.Decision) -> Recorded | Gap:
        twin = self._twins[name]
        if twin is None:
            what = "or what it reads has changed" if name in self._old.facts else "is new"
            return Gap(f"the expression of {name} {what}", name, (*fact.values, fact.default))
        recorded = decision["facts"][twin]
        if recorded["origin"] not in ("default", "unknown"):
            return {"value": fact.admit(recorded["value"])}
        if added := [value for value in fact.values if not among(value, self._old.facts[twin].values)]:
            return Gap(f"{name} has new values, and the record may have held one", name, (*added, fact.default))
        return {"value": fact.default}

    def _read(self, name: str, fact: Fact, decision: payloads.Decision) -> Recorded | Gap:
        old = self._old.facts.get(name)
        if decision["revision"] == 0 and fact.expr is None:
            return {"value": fact.default}
        if old is None or old.source != "text":
            return Gap(f"the text fact {name} was never extracted", name, fact.values)
        if self._twins[name] is None:
            return Gap(f"the expression of {name} or what it reads has changed", name, fact.values)
        recorded = decision["facts"][name]
        if recorded["origin"] in ("record", "person") and among(recorded["value"], fact.values):
            return recorded
        if len(old.values) != len(fact.values) or not all(among(value, old.values) for value in fact.values):
            return Gap(f"the values of the text fact {name} have changed", name, fact.values)
        held_otherwise = old.sticky != fact.sticky or (fact.sticky and not same(old.default, fact.default))
        if held_otherwise and decision["revision"] > 1:
            return Gap(f"{name} is carried from message to message in another way", name, fact.values)
        if recorded["origin"] == "default":
            return {"value": fact.default}
        if len(recorded.get("plausible", ())) < 2:
            return recorded
        if fact.assumed is not None:
            return {"value": fact.assumed}
        if fact.when_unsure != "ask" and recorded.get("assumed"):
            return Gap(f"the decision does not say which {name} was likeliest", name, tuple(recorded["plausible"]))
        # What goes ahead under doubt is the same whichever plausible value is the likeliest.
        likeliest = recorded["plausible"][0] if recorded.get("assumed") else recorded["value"]
        return {"value": likeliest, "plausible": recorded["plausible"]}

    def _remembered(self, name: str, fact: Fact, decision: payloads.Decision, past: Past) -> Recorded | Gap:
        ran = [self._new_actions[step] for step in sorted(past.steps) if step in self._new_actions]
        possible = [fact.start, *(action.gives[name] for action in ran if name in action.gives)]
        just_reset = fact.reset is not None and past.revision != decision["revision"]
        old = self._old.facts.get(name)
        if old and old.source == "agent":
            value = decision["facts"][name]["value"]
            gave = [(a, self._old_actions[a.name]) for a in ran if a.name in self._old_actions]
            same_givers = all(same(one.gives.get(name), other.gives.get(name)) for one, other in gave)
            alike = (old.per, old.reset) == (fact.per, fact.reset) and same(old.start, fact.start) and same_givers
            if alike and (value is None or among(value, fact.values)):
                return {"value": value}
            possible += [value] if among(value, fact.values) and not same(value, old.start) else []
        if just_reset or len(possible) == 1:
            return {"value": fact.start}
        how = "is kept in another way" if old else "is new"
        return Gap(f"the agent fact {name} {how}, and earlier steps may have set it", name, tuple(possible))


def _tree(expr: str | None) -> nodes.Node | None:
    """Spacing and the kind of quotes do not change an expression."""
    return None if expr is None else parse(expr, expression=True)


def _finder(policy: Policy, detail: str) -> object:
    found_by = policy.details[detail]
    return found_by.pattern or found_by.describe, found_by.type, found_by.prefer, found_by.many


def _looked_up(expr: str, root: str, keys: Iterable[str]) -> list[str]:
    every = list(keys)
    read = keys_read(names_in(expr, expression=True), root, every)
    return read if set(read) <= set(every) else every
