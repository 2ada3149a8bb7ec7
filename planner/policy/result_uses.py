"""Which parts of the actions' results a policy reads, and where."""

from collections import defaultdict
from collections.abc import Iterator

from jinja2 import nodes

from ticketplan.planner.expressions.evaluator import is_template
from ticketplan.planner.expressions.memo import Path, lookup_path
from ticketplan.planner.expressions.syntax import parse
from ticketplan.planner.policy.model import Action, Policy


class ResultUses:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._names = [action.name for action in policy.actions]
        self._fields: dict[str, set[Path]] = defaultdict(set)
        self._by_fact = {name: self._note(fact.expr, expression=True) for name, fact in policy.facts.items()}
        self._by_action = {action.name: self._note(templates_of(action)) for action in policy.actions}
        self._note([one.model_dump(mode="json") for one in policy.specialists.values()])

    def fields_of(self, action: str) -> tuple[str, ...] | None:
        """As `keep` would name them. None if the policy uses the answer as a whole."""
        paths = self._fields[action]
        whole = () in paths or any("." in key for path in paths for key in path)
        return None if whole else tuple(sorted(".".join(path) for path in paths))

    def in_templates(self, action: Action) -> set[str]:
        """The actions whose results it writes into what it sends."""
        return self._by_action.get(action.name, set())

    def behind(self, action: Action) -> set[str]:
        """Those too on which its needs, its rules and the goals that want its effect depend."""
        conditions = [action.needs, *(rule.when for rule in self._policy.rules if rule.never == action.name)]
        conditions += [goal.when for goal in self._policy.goals if not action.gives.keys().isdisjoint(goal.want.facts)]
        return self.in_templates(action).union(*(self._by_fact[name] for one in conditions for name in one.facts))

    def _note(self, written: object, *, expression: bool = False) -> set[str]:
        read = set()
        for tree in trees(written, expression=expression):
            for path, whole in lookups(tree):
                for name in (path[1:2] or self._names) if path[0] == "results" else ():
                    read.add(name)
                    self._fields[name].update([path[2:]] if whole or path[2:] else [])
        return read


def templates_of(action: Action) -> list[object]:
    """The parts of an action in which templates may stand."""
    return [action.do, action.once, action.approval and action.approval.person]


def trees(written: object, *, expression: bool = False) -> list[nodes.Template]:
    """Every template in a part of a policy, or every string as an expression, parsed."""
    return [parse(source, expression=expression) for source in _strings(written) if expression or is_template(source)]


def _strings(written: object) -> Iterator[str]:
    if isinstance(written, str):
        yield written
    elif isinstance(written, list | tuple | dict):
        for item in (*written, *written.values()) if isinstance(written, dict) else written:
            yield from _strings(item)


def lookups(node: nodes.Node) -> Iterator[tuple[Path, bool]]:
    """Each lookup, and whether more matters of it than that it is there."""
    match node:
        case nodes.Test(name="defined" | "undefined", node=inner) if path := lookup_path(inner):
            yield path, False
        case nodes.Call(node=nodes.Getattr(node=inner, attr=method), args=arguments):
            key = arguments[0] if method == "get" and arguments else None
            yield from lookups(nodes.Getitem(inner, key, "load") if key else inner)
            for argument in node.iter_child_nodes(exclude=("node",)):
                yield from lookups(argument)
        case _ if path := lookup_path(node):
            yield path, True
        case _:
            for child in node.iter_child_nodes():
                yield from lookups(child)
