"""Which facts the actions' templates name, by themselves or through results and the facts that are read from those."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from jinja2 import nodes

from ticketplan.planner.expressions.evaluator import evaluate
from ticketplan.planner.expressions.names import Use, keys_read, lookup_path, names_in, sources, uses
from ticketplan.planner.expressions.syntax import parse
from ticketplan.planner.policy.model import Action, Policy
from ticketplan.planner.policy.result_uses import templates_of
from ticketplan.planner.policy.specialists import tasks_of
from ticketplan.planner.policy.values import Value

Input = tuple[str, str]
"""A root of the scope and a name under it, such as `("results", "look_up")`."""

_Rendering = Callable[[Value | None], object]
"""As much of a fact's value as gets into a template at one place."""


_DESCRIBING = {"notify": ("text", "subject"), "note": ("text",), "update": ("fields",), "link": ("same",)}


class FactUses:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._names = {"facts": [*policy.facts], "details": [*policy.details]}
        self._names["results"] = [action.name for action in policy.actions]
        self._renderings: dict[str, list[tuple[str, _Rendering]]] = defaultdict(list)
        self.inputs: dict[Input, list[Input]] = {}
        """What each fact's expression names, and what the templates behind each result do."""

        for name, fact in policy.facts.items():
            self.inputs["facts", name] = self._named(names_in(fact.expr, expression=True))
        paged = {
            name
            for action in policy.actions
            if action.kind == "notify"
            for name in keys_read(names_in(_for_staff(action)[0]), "facts", self._names["facts"])
        }
        for action in policy.actions:
            written = [templates_of(action), self._specialists(action)]
            self.inputs["results", action.name] = self._named(names_in(written))
            told, rest = _for_staff(action)
            # A page must not wait for an answer about what it tells, and whoever it calls will see the ticket.
            for part, harmless in ((told, paged), ([rest, templates_of(action)[1:], written[1]], set())):
                for source in sources(part):
                    for name, rendering in self._rendered(parse(source, expression=False)):
                        if name not in harmless:
                            self._renderings[name].append((action.name, rendering))
        self._users: dict[Input, list[Input]] = defaultdict(list)
        for user, inputs in self.inputs.items():
            for one in inputs:
                self._users[one].append(user)

    def changed_by(self, fact: str, one: Value | None, other: Value | None) -> set[Input]:
        """The calls that would differ with the other value, and the facts and calls that rest on their results."""
        found = {("results", action) for action, shown in self._renderings.get(fact, ()) if shown(one) != shown(other)}
        waiting = list(found)
        while waiting:
            users = set(self._users.get(waiting.pop(), ())) - found
            found |= users
            waiting += users
        return found

    def without_results(self, name: str) -> Value | None:
        """A fact's value before any call has answered, as far as the policy alone tells."""
        fact = self._policy.facts[name]
        return fact.admit(evaluate(fact.expr or "", {"results": {}}))

    def builds_on(self, action: str, earlier: str) -> bool:
        """Whether its templates name the result of the earlier action, or a fact that it gives."""
        for root, name in self.inputs["results", action]:
            if (root, name) == ("results", earlier) or (root == "facts" and name in self._policy.action(earlier).gives):
                return True
        return False

    def _specialists(self, action: Action) -> list[object]:
        known, asked = self._policy.specialists, tasks_of(action.arguments) if action.kind == "delegate" else ()
        return [known[name].model_dump(mode="json") for name in asked if name in known]

    def _named(self, read: list[Use]) -> list[Input]:
        return [(root, name) for root, every in self._names.items() for name in keys_read(read, root, every)]

    def _rendered(self, node: nodes.Node) -> Iterator[tuple[str, _Rendering]]:
        """A comparison with constants, or a table of them, shows less of a fact than its value."""
        match node:
            case nodes.Compare(expr=fact, ops=[nodes.Operand(op="eq" | "ne", expr=nodes.Const() as value)]) if (
                name := _fact_name(fact)
            ):
                yield name, [value.value].__contains__
            case nodes.Compare(expr=fact, ops=[nodes.Operand(op="in" | "notin", expr=nodes.List(items=items))]) if (
                name := _fact_name(fact)
            ) and (values := _constants(items)):
                yield name, values.__contains__
            case nodes.Getitem(node=nodes.Dict(items=pairs), arg=fact) if (name := _fact_name(fact)) and (
                cells := _constants(cell for pair in pairs for cell in (pair.key, pair.value))
            ):
                yield name, dict(zip(cells[::2], map(repr, cells[1::2]), strict=True)).get
            case _ if isinstance(node, nodes.Call) or lookup_path(node):
                yield from ((name, repr) for name in keys_read([*uses(node)], "facts", self._names["facts"]))
            case _:
                for child in node.iter_child_nodes():
                    yield from self._rendered(child)


def _for_staff(action: Action) -> tuple[list[object], object]:
    """The arguments that only describe the ticket to staff, and the others."""
    keys, arguments = _DESCRIBING.get(action.kind or ""), action.arguments
    if keys is None:
        return [], action.do
    if not isinstance(arguments, dict):
        return [arguments], None
    return [arguments.get(key) for key in keys], {key: one for key, one in arguments.items() if key not in keys}


def _fact_name(node: nodes.Node) -> str | None:
    path = lookup_path(node)
    return path[1] if path and len(path) == 2 and path[0] == "facts" else None


def _constants(written: Iterable[nodes.Node]) -> list[object]:
    """Empty unless all are constants."""
    listed = list(written)
    values = [node.value for node in listed if isinstance(node, nodes.Const)]
    return values if len(values) == len(listed) else []
