"""Lays a policy out in three columns: facts, the actions that need or give them, and the goals that those serve.

A request is drawn as its author thinks of it: one action, which needs its answers, its requirements and a yes.
"""

from collections.abc import Iterator
from statistics import mean
from typing import Any, NamedTuple

from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.compiler import as_written
from ticketplan.planner.policy.texts import in_language

WIDTH, BOX, HEIGHT, ROW, TOP = 1000, 215, 24, 32, 30
MOST_NODES = 300

_LEFT = {"fact": 1, "action": (WIDTH - BOX) // 2 + 40, "goal": WIDTH - BOX - 1}

Name = tuple[str, str]
About = tuple[str, str, str]
"""A node's label, its note and its hint."""


class Node(NamedTuple):
    id: str
    kind: str
    name: str
    label: str
    note: str
    hint: str
    x: int
    y: int


class Edge(NamedTuple):
    kind: str
    one: str
    other: str
    path: str


def graph_of(policy: Policy) -> dict[str, Any] | None:
    """None if it is too large to be of use."""
    written = as_written(policy)
    about = _about(written) | dict(_about_requests(policy))
    if len(about) > MOST_NODES:
        return None
    links = list(dict.fromkeys((*_links(written), *_links_of_requests(policy))))
    facts, actions, goals = ([name for name in about if name[0] == kind] for kind in _LEFT)
    # Each column is sorted by where its neighbours stand in the next, which uncrosses most lines.
    actions = _beside(actions, goals, links)
    columns = _beside(facts, actions, links), actions, goals
    rows = max(*map(len, columns), 1)
    nodes = {
        name: Node(f"{name[0]}{at}", *name, *about[name], _LEFT[name[0]], TOP + _spread(at, len(column), rows))
        for column in columns
        for at, name in enumerate(column)
    }
    edges = [_edge(kind, nodes[one], nodes[other]) for kind, one, other in links]
    sizes = {"width": WIDTH, "height": TOP + rows * ROW, "box": BOX, "box_height": HEIGHT, "left": _LEFT}
    return sizes | {"nodes": list(nodes.values()), "edges": edges}


def _links(policy: Policy) -> Iterator[tuple[str, Name, Name]]:
    for action in policy.actions:
        yield from (("needs", ("fact", name), ("action", action.name)) for name in action.needs.facts)
        yield from (("gives", ("fact", name), ("action", action.name)) for name in action.gives)
        for goal in policy.goals:
            wanted = (term for clause in goal.want.clauses for term in clause)
            if any(term.accepts(action.gives.get(term.fact)) for term in wanted):
                yield "serves", ("action", action.name), ("goal", goal.name)
    for goal in policy.goals:
        yield from (("activates", ("fact", name), ("goal", goal.name)) for name in goal.when.facts)


def _links_of_requests(policy: Policy) -> Iterator[tuple[str, Name, Name]]:
    for name, cluster in policy.compiled.items():
        yield from (("needs", ("fact", fact), ("action", name)) for fact, _ in _needs_of(policy, name))
        yield from (("serves", ("action", action), ("goal", name)) for action in (*cluster.reads.values(), name))


def _needs_of(policy: Policy, name: str) -> Iterator[tuple[str, About]]:
    request = policy.requests[name]
    for answer, wanted in request.collect.items():
        yield f"{name}.answers.{answer}", (answer, "answer", in_language(wanted.ask, None))
    for number, requirement in enumerate(request.require, 1):
        yield f"{name}.require.{number}", (requirement.that, "require", requirement.that)
    if request.confirm:
        yield f"{name}.confirmed", ("the customer's yes", "confirm", in_language(request.confirm, None))


def _about_requests(policy: Policy) -> Iterator[tuple[Name, About]]:
    for name, request in policy.requests.items():
        cluster, wish = policy.compiled[name], f"The customer wants to {in_language(request.describe, None)}."
        yield from ((("fact", fact), about) for fact, about in _needs_of(policy, name))
        for read in filter(cluster.actions.__contains__, cluster.reads.values()):
            yield ("action", read), (read, "look-up", f"A look-up of {name}.")
        yield ("action", name), (name, "approval" if request.approval else next(iter(request.do or ["reply"])), wish)
        yield ("goal", name), (name, "request", wish)


def _beside(column: list[Name], placed: list[Name], links: list[tuple[str, Name, Name]]) -> list[Name]:
    places = {name: at for at, name in enumerate(placed)}
    near: dict[Name, list[int]] = {name: [] for name in column}
    for _, one, other in links:
        if one in near and other in places:
            near[one].append(places[other])
    return sorted(column, key=lambda name: mean(near[name]) if near[name] else -1)


def _about(policy: Policy) -> dict[Name, About]:
    about = {
        ("fact", name): (str(fact.source), fact.describe or fact.expr or "") for name, fact in policy.facts.items()
    }
    for action in policy.actions:
        about["action", action.name] = "approval" if action.approval else action.kind or "", f"Needs: {action.needs}."
    for number, goal in enumerate(policy.goals, 1):
        about["goal", goal.name] = str(number), f"When: {goal.when}. Wants: {goal.want}."
    return {name: (name[1], *words) for name, words in about.items()}


def _spread(at: int, count: int, rows: int) -> int:
    return round(((at + 0.5) * rows / count - 0.5) * ROW)


def _edge(kind: str, one: Node, other: Node) -> Edge:
    middle = HEIGHT // 2 + {"needs": -3, "gives": 3}.get(kind, 0)
    x1, y1, x2, y2 = one.x + BOX, one.y + middle, other.x, other.y + middle
    return Edge(kind, one.id, other.id, f"M{x1} {y1}C{(x1 + x2) // 2} {y1} {(x1 + x2) // 2} {y2} {x2} {y2}")
