"""Remembers an expression's value by the few short values that it reads. Facts are read twice for every step."""

from collections.abc import Iterator, Mapping
from typing import Any

from jinja2 import nodes

_KEPT = 256
_LONGEST = 200

Path = tuple[str, ...]


class Memo:
    def __init__(self, tree: nodes.Node) -> None:
        self.values: dict[str | None, object] = {}
        self._paths = sorted(set(_paths(tree)))

    def inputs(self, scope: Mapping[str, Any]) -> str | None:
        """All that the value depends on, spelt so that 1, 1.0 and True differ. None if that is not short and plain."""
        found = []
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

    def keep(self, inputs: str, value: object) -> None:
        if len(self.values) >= _KEPT:
            self.values.clear()
        self.values[inputs] = value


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
