"""Lays a policy out in three columns: facts, the actions that need or give them, and the goals that those serve."""

from collections.abc import Iterator
from statistics import mean
from typing import Any, NamedTuple

from ticketplan.planner.policy.model import Policy

WIDTH, BOX, HEIGHT, ROW, TOP = 1000, 215, 24, 32, 30
MOST_NODES = 300

_LEFT = {"fact": 1, "action": (WIDTH - BOX) // 2 + 40, "goal": WIDTH - BOX - 1}

Name = tuple[str, str]


class Node(NamedTuple):
    id: str
    kind: str
    name: str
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
    if len(policy.facts) + len(policy.actions) + len(policy.goals) > MOST_NODES:
        return None
    links = list(dict.fromkeys(_links(policy)))
    goals = [("goal", goal.name) for goal in policy.goals]
    # Each column is sorted by where its neighbours stand in the next, which uncrosses most lines.
    actions = _beside([("action", action.name) for action in policy.actions], goals, links)
    columns = _beside([("fact", name) for name in policy.facts], actions, links), actions, goals
    rows, about = max(*map(len, columns), 1), _about(policy)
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


def _beside(column: list[Name], placed: list[Name], links: list[tuple[str, Name, Name]]) -> list[Name]:
    places = {name: at for at, name in enumerate(placed)}
    near: dict[Name, list[int]] = {name: [] for name in column}
    for _, one, other in links:
        if one in near and other in places:
            near[one].append(places[other])
    return sorted(column, key=lambda name: mean(near[name]) if near[name] else -1)


def _about(policy: Policy) -> dict[Name, tuple[str, str]]:
    about = {
        ("fact", name): (str(fact.source), fact.describe or fact.expr or "") for name, fact in policy.facts.items()
    }
    for action in policy.actions:
        about["action", action.name] = "approval" if action.approval else action.kind or "", f"Needs: {action.needs}."
    for number, goal in enumerate(policy.goals, 1):
        about["goal", goal.name] = str(number), f"When: {goal.when}. Wants: {goal.want}."
    return about


def _spread(at: int, count: int, rows: int) -> int:
    return round(((at + 0.5) * rows / count - 0.5) * ROW)


def _edge(kind: str, one: Node, other: Node) -> Edge:
    middle = HEIGHT // 2 + {"needs": -3, "gives": 3}.get(kind, 0)
    x1, y1, x2, y2 = one.x + BOX, one.y + middle, other.x, other.y + middle
    return Edge(kind, one.id, other.id, f"M{x1} {y1}C{(x1 + x2) // 2} {y1} {(x1 + x2) // 2} {y2} {x2} {y2}")
