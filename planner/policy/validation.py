"""Checks that the parts of a well-shaped policy fit together."""

import re
import warnings
from collections.abc import Iterator, Mapping

from pydantic import BaseModel, ValidationError

from ticketplan.planner.errors import Finding, Location, TemplateError, quoted, unknown
from ticketplan.planner.expressions.names import keys_read, names_in
from ticketplan.planner.policy.calendar_checks import calendar_findings
from ticketplan.planner.policy.conditions import ALWAYS, Condition
from ticketplan.planner.policy.model import HAND_OFF, REPLY, Action, Fact, Policy
from ticketplan.planner.policy.normalisation import CONDITION_KEYS
from ticketplan.planner.policy.references import (
    Roots,
    expression_roots,
    source_problems,
    template_findings,
    template_roots,
)
from ticketplan.planner.policy.shapes import shape_findings
from ticketplan.planner.policy.specialist_checks import specialist_findings, unknown_specialists
from ticketplan.planner.policy.values import Value, among, spell

Kinds = Mapping[str, type[BaseModel]]

MAX_ENTRIES = {"facts": 1000, "goals": 500, "actions": 2000, "rules": 2000}
"""Of what the author wrote. What requests compile to does not count, so the model cannot hold these limits."""
MAX_VALUES = 10_000
"""Of all facts together. The planner gives each a bit in every state."""

_ONLY_FOR = {
    "sticky": ("text",),
    "examples": ("text",),
    "when_unsure": ("text", "record"),
    "expr": ("text", "record"),
    "per": ("agent",),
    "reset": ("agent",),
}


def incoherences(policy: Policy, kinds: Kinds) -> Iterator[Finding]:
    for section in (section for section, most in MAX_ENTRIES.items() if len(getattr(policy, section)) > most):
        yield (section,), f"{quoted(section)} may have at most {MAX_ENTRIES[section]:,} entries"
        return
    if sum(len(fact.values) for fact in policy.facts.values()) > MAX_VALUES:
        yield ("facts",), f"the facts have more than {MAX_VALUES:,} values in all"
        return
    roots = expression_roots(policy)
    for name, fact in policy.facts.items():
        yield from _fact(policy, name, fact, roots)
    for name, detail in policy.details.items():
        yield from pattern_findings(("details", name, "pattern"), detail.pattern)
    for section, keys in CONDITION_KEYS.items():
        seen = set()
        for index, entry in enumerate(getattr(policy, section)):
            if entry.name in seen:
                yield (section, index, "name"), f"two {section} are named {quoted(entry.name)}"
            seen.add(entry.name)
            for key in keys:
                yield from _condition(policy, (section, index, key), getattr(entry, key))
    for index, goal in enumerate(policy.goals):
        if goal.want == ALWAYS:
            yield ("goals", index, "want"), f"the goal {quoted(goal.name)} wants nothing"
    roots = template_roots(policy)
    for index, action in enumerate(policy.actions):
        yield from _action(policy, ("actions", index), action, kinds, roots)
    actions = dict.fromkeys(action.name for action in policy.actions)
    for index, rule in enumerate(policy.rules):
        if rule.never in policy.requests and rule.never not in actions:
            yield (
                ("rules", index, "never"),
                f"{quoted(rule.never)} is a request. Write what must hold under its 'require'",
            )
        elif rule.never not in actions:
            yield ("rules", index, "never"), unknown("action", rule.never, actions)
    for index, sla in enumerate(policy.slas):
        if sla.calendar is not None and sla.calendar not in policy.calendars:
            yield ("slas", index, "calendar"), unknown("calendar", sla.calendar, policy.calendars)
    yield from calendar_findings(policy)
    yield from specialist_findings(policy, kinds)


def _fact(policy: Policy, name: str, fact: Fact, roots: Roots) -> Iterator[Finding]:
    place = ("facts", name)
    spellings = set()
    for index, value in enumerate(fact.values):
        if spell(value).casefold() in spellings:
            yield (*place, "values", index), f"{quoted(name)} lists the value {quoted(spell(value))} twice"
        spellings.add(spell(value).casefold())
    for key, sources in _ONLY_FOR.items():
        given = fact.assumed is not None if key == "when_unsure" else getattr(fact, key)
        if given and fact.source not in sources:
            yield (*place, key), f"'{key}' is for {' and '.join(sources)} facts; {quoted(name)} is from: {fact.source}"
    for key, chosen in (("default", fact.default), ("when_unsure", fact.assumed)):
        if chosen is not None:
            yield from _value(policy, (*place, key), name, chosen)
    if fact.per is not None and fact.per not in policy.details:
        yield (*place, "per"), unknown("detail", fact.per, policy.details)
    elif fact.per and (policy.details[fact.per].many or policy.details[fact.per].type in ("money", "number")):
        yield (*place, "per"), f"{fact.per} must name one thing, so it cannot be 'many', an amount or a number"
    if fact.expr is not None:
        for message in source_problems(fact.expr, roots, expression=True):
            yield (*place, "expr"), message
    elif fact.source == "record":
        yield place, f"the record fact {quoted(name)} needs an 'expr', such as requester.tier"


def pattern_findings(place: Location, pattern: str | None) -> Iterator[Finding]:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern or "")
    except (re.error, OverflowError, RecursionError) as error:
        yield place, f"this is not a valid regular expression: {error}"


def _condition(policy: Policy, place: Location, condition: Condition) -> Iterator[Finding]:
    for index, clause in enumerate(condition.clauses):
        within = (*place, index) if len(condition.clauses) > 1 else place
        for term in clause:
            for value in term.values:
                yield from _value(policy, (*within, term.fact), term.fact, value)


def _value(policy: Policy, place: Location, name: str, value: Value) -> Iterator[Finding]:
    if name not in policy.facts:
        yield place, unknown("fact", name, policy.facts)
    elif not among(value, policy.facts[name].values):
        yield place, unknown("value", spell(value), map(spell, policy.facts[name].values), f"for {quoted(name)}")


def _action(policy: Policy, place: Location, action: Action, kinds: Kinds, roots: Roots) -> Iterator[Finding]:
    if action.name == REPLY:
        yield (*place, "name"), f"the name '{REPLY}' is kept for the step that sends a turn's texts"
    if action.name == HAND_OFF:
        yield (*place, "name"), f"the name '{HAND_OFF}' is kept for the step that passes a ticket to a person"
    for name, value in action.gives.items():
        if name in policy.facts and policy.facts[name].source == "text":
            yield (*place, "gives", name), f"an action cannot give {quoted(name)}: only the customer's text sets it"
        else:
            yield from _value(policy, (*place, "gives", name), name, value)
    yield from template_findings((*place, "once"), action.once, roots)
    yield from template_findings((*place, "approval", "person"), action.approval and action.approval.person, roots)
    if action.kind is None:
        return
    if action.wait and action.kind in ("delegate", "a2a"):
        yield (*place, "wait"), f"'{action.kind}' asks the customer nothing, so it takes no 'wait'"
    yield from kind_findings(policy, place, action, kinds)
    yield from template_findings((*place, "do", action.kind), action.arguments, roots)


def kind_findings(policy: Policy, place: Location, action: Action, kinds: Kinds) -> Iterator[Finding]:
    if action.kind is None:
        return
    place = (*place, "do", action.kind)
    if action.kind in kinds:
        try:
            kind = kinds[action.kind].model_validate(action.arguments)
            if action.kind == "reply" and (draft := getattr(kind, "draft", None)):
                yield from _draft(policy, (*place, "draft"), draft.using, draft.context)
            if action.kind == "delegate":
                yield from unknown_specialists(policy, (*place, "to"), getattr(kind, "tasks", ()))
        except ValidationError as error:
            yield from shape_findings(error, kinds[action.kind], action.arguments, place)
    elif kinds:
        yield place, unknown("kind of action", action.kind, kinds)


def _quotes_the_customer(policy: Policy, template: str) -> bool:
    try:
        read = names_in(template)
    except TemplateError:
        return False  # That is reported too.
    free_text = [name for name, detail in policy.details.items() if not (detail.pattern or detail.type)]
    for root, quoting in (("ticket", ["body", "title"]), ("details", free_text)):
        if set(keys_read(read, root, quoting)) & set(quoting):
            return True
    return any(use.path[0] == "message" and use.path[1:3] not in (("time",), ("author", "verified")) for use in read)


def _draft(policy: Policy, place: Location, using: tuple[str, ...], context: str) -> Iterator[Finding]:
    searches = [action.name for action in policy.actions if action.kind == "search"]
    if not (searches or context):
        yield place, "a draft needs something to rest on: add an action that does a 'search', or give it a 'context'"
    if _quotes_the_customer(policy, context):
        yield (
            (*place, "context"),
            "a draft may state all that 'context' says, so it cannot hold the customer's own words",
        )
    for name in using:
        if name not in searches:
            yield (*place, "using"), unknown("search action", name, searches)
