"""Remembers an expression's value by the few short values that it reads. Facts are read twice for every step."""

import hashlib
from collections.abc import Iterator
from typing import Any

from jinja2 import nodes

from ticketplan.planner.expressions.evaluation import Scope, today_of

_KEPT = 256
_LONGEST = 200

Path = tuple[str, ...]


class Memo:
    def __init__(self, tree: nodes.Node) -> None:
        self.values: dict[str | None, object] = {}
        self._paths = sorted({*_paths(tree), ("timezone",), ("language",)})
        self.reads_the_clock = any(map(_may_count_days, tree.find_all(nodes.Filter)))

    def inputs(self, scope: Scope) -> str | None:
        """All that the value depends on, spelt so that 1, 1.0 and True differ. None if that is not short and plain."""
        found: list[object] = [self._today(scope)]
        for path in self._paths:
            value: Any = scope
            for key in path:
                if type(value) is not dict:
                    return None
                if (value := value.get(key)) is None:
                    break
            if type(value) is dict or (type(value) in (str, list) and len(value) > _LONGEST):
                return None
            found.append(value)
        spelt = repr(found)
        return spelt if len(spelt) <= _LONGEST else None

    def digest(self, scope: Scope, *more: object) -> str:
        """As `inputs`, however long they are. It is for what costs many evaluations."""
        found = [self._today(scope), *more]
        for path in self._paths:
            value: Any = scope
            for key in path:
                value = value.get(key) if type(value) is dict else value
            found.append(value)
        return hashlib.sha256(ascii(found).encode()).hexdigest()

    def _today(self, scope: Scope) -> int:
        return today_of(scope).toordinal() if self.reads_the_clock and scope.get("now") else 0

    def keep(self, inputs: str, value: object) -> None:
        if len(self.values) >= _KEPT:
            self.values.clear()
        self.values[inputs] = value


def _may_count_days(node: nodes.Filter) -> bool:
    if node.name == "map" and (node.args or node.dyn_args):
        return not node.args or getattr(node.args[0], "value", "days_ago") in ("days_ago", "map")
    return node.name == "days_ago"


def _paths(node: nodes.Node) -> Iterator[Path]:
    if path := lookup_path(node):
        yield path
        return
    for child in node.iter_child_nodes():
        # In `title.lower()`, the last name is no key.
        is_method = isinstance(node, nodes.Call) and child is node.node and isinstance(child, nodes.Getattr)
        yield from _paths(next(child.iter_child_nodes()) if is_method else child)


def lookup_path(node: nodes.Node) -> Path | None:
    match node:
        case nodes.Name(name=name):
            return (name,)
        case nodes.Getattr(node=inner, attr=key) | nodes.Getitem(node=inner, arg=nodes.Const(value=str(key))):
            return (start := lookup_path(inner)) and (*start, key)
    return None
