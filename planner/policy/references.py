"""Checks the names that an expression or a template uses against those that will exist when it runs."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ticketplan.planner.errors import Finding, Location, TemplateError, unknown
from ticketplan.planner.expressions.evaluator import compile_source, is_template
from ticketplan.planner.expressions.names import Path, own_names, uses
from ticketplan.planner.expressions.syntax import parse
from ticketplan.planner.policy.model import Action, Policy
from ticketplan.planner.policy.specialists import OWN_FIELDS, tasks_of

TICKET_FIELDS = (
    *("id", "source", "title", "body", "status", "priority"),
    *("team", "assignee", "tags", "fields", "created_at"),
    *("recipients", "linked", "duplicate_of", "original_solved"),
)
MESSAGE_FIELDS = ("body", "author", "time", "language", "attachments")
AUTHOR_FIELDS = ("role", "id", "email", "name", "verified")
TASK_FIELDS = ("task", "context", "state", "text", "data")
CONVERSATION_FIELDS = ("language", "open", "done", "covered", "negated")
SLA_TARGETS = ("first_response", "next_response", "resolution")

_ELSEWHERE = {
    "answers": "within a request. Make a read that needs them one of its 'look_up'",
    "option": "in the 'label' and the 'id' of a choice",
    "item": "beside 'for_each'. In a label, what is chosen is 'option'",
    "labels": "in a request's texts for the customer",
}
_NOUNS = {"details": "detail", "results": "action", "facts": "fact", "timers": "timer", "sla": "SLA target"}
_NOUNS |= {"args": "parameter"}

Roots = Mapping[str, Collection[str] | None]
"""The names at the top of a scope, each with its keys, or None where any key may exist. A dict may nest so."""


def expression_roots(policy: Policy) -> Roots:
    return {
        "ticket": TICKET_FIELDS,
        "requester": None,
        "message": MESSAGE_FIELDS,
        "details": policy.details,
        "results": {action.name: _result_keys(policy, action) for action in policy.actions},
        "sla": SLA_TARGETS,
        "timers": policy.timers,
        "conversation": CONVERSATION_FIELDS,
    }


def _result_keys(policy: Policy, action: Action) -> Collection[str] | None:
    if action.kind != "delegate":
        return TASK_FIELDS if action.kind == "a2a" else None
    known = policy.specialists
    keys = {name: (*known[name].returns, *OWN_FIELDS) if name in known else None for name in tasks_of(action.arguments)}
    # A wrong name under `to` is reported there.
    return keys if keys and all(keys.values()) else None


def template_roots(policy: Policy) -> Roots:
    return {**expression_roots(policy), "facts": policy.facts}


def source_problems(source: str, roots: Roots, *, expression: bool) -> Iterator[str]:
    try:
        compile_source(source, expression)
    except TemplateError as error:
        yield f"this {'expression' if expression else 'template'} cannot be read: {error}"
        return
    tree = parse(source, expression=expression)
    own = own_names(tree)
    for use in uses(tree):
        if use.path[0] not in own and (
            problem := _unknown_key(use.path[:-1] if use.by_get else use.path, roots, source)
        ):
            yield problem


def _unknown_key(path: Path, roots: Roots, source: str) -> str | None:
    if path[0] not in roots:
        return _unknown_root(path[0], roots)
    keys: object = roots[path[0]]
    for depth, key in enumerate(path[1:], 2):
        if not isinstance(keys, dict | tuple | list | set | frozenset):
            break
        if key not in keys:
            noun = _NOUNS.get(path[0], "field") if depth == 2 else "field"
            return unknown(noun, key, keys, f"in {'.'.join(path[:depth])}")
        keys = keys[key] if isinstance(keys, dict) else None
        # A policy that has `message.author['x']` loads, and `policy check` speaks of it.
        if path[:depth] == ("message", "author") and ".".join(path[1:3]) in source:
            keys = AUTHOR_FIELDS
    return None


def _unknown_root(name: str, roots: Roots) -> str:
    if name == "facts" and "ticket" in roots:
        return "an expression cannot read 'facts'; only templates can. Repeat that fact's expression instead."
    for root, keys in roots.items():
        if keys and name in keys:
            return f"unknown name '{name}'. Did you mean '{root}.{name}'?"
    if name in _ELSEWHERE:
        return f"unknown name '{name}'. It can be named only {_ELSEWHERE[name]}."
    return unknown("name", name, roots)


def template_findings(place: Location, tree: Any, roots: Roots) -> Iterator[Finding]:
    for within, source in templates_in(place, tree):
        for message in source_problems(source, roots, expression=False):
            yield within, message


def templates_in(place: Location, tree: object) -> Iterator[tuple[Location, str]]:
    if isinstance(tree, str) and is_template(tree):
        yield place, tree
    elif isinstance(tree, list | dict):
        for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from templates_in((*place, key), key)
            yield from templates_in((*place, key), item)
