"""Remembers an expression's value by the few short values that it reads. Facts are read twice for every step."""

import hashlib
from typing import Any

from jinja2 import nodes

from ticketplan.planner.expressions.evaluation import Scope, today_of
from ticketplan.planner.expressions.names import uses

_KEPT = 256
_LONGEST = 200


class Memo:
    def __init__(self, tree: nodes.Node) -> None:
        self.values: dict[str | None, object] = {}
        # `a.get('b', 1)` tells a missing `a` from one with no `b`.
        read = (use.path[:-1] if use.by_get else use.path for use in uses(tree))
        self._paths = sorted(set(read))
        self.reads_the_clock = any(map(_may_count_days, tree.find_all(nodes.Filter)))

    def inputs(self, scope: Scope) -> str | None:
        """All that the value depends on, spelt so that 1, 1.0 and True differ. None if that is not short and plain."""
        found = self._setting(scope)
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
        found = [*self._setting(scope), *more]
        for path in self._paths:
            value: Any = scope
            for key in path:
                value = value.get(key) if type(value) is dict else value
            found.append(value)
        return hashlib.sha256(ascii(found).encode()).hexdigest()

    def _setting(self, scope: Scope) -> list[object]:
        """What filters read beside their arguments."""
        today = today_of(scope).toordinal() if self.reads_the_clock and scope.get("now") else 0
        return [today, scope.get("timezone"), scope.get("language")]

    def keep(self, inputs: str, value: object) -> None:
        if len(self.values) >= _KEPT:
            self.values.clear()
        self.values[inputs] = value


def _may_count_days(node: nodes.Filter) -> bool:
    if node.name == "map" and (node.args or node.dyn_args):
        return not node.args or getattr(node.args[0], "value", "days_ago") in ("days_ago", "map")
    return node.name == "days_ago"
