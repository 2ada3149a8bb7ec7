"""Finds what an expression can never compute, from the kinds of value that its names can have.

It keeps no rules of its own for what goes with what. It tries the sandbox's operations on samples of each kind, and
objects only where every sample fails. Of what records and calls hold, it knows nothing.
"""

import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from itertools import product
from typing import Any

from jinja2 import Undefined, nodes

from ticketplan.planner.errors import unknown
from ticketplan.planner.expressions.evaluation import RUN, Evaluation
from ticketplan.planner.expressions.money import read_money
from ticketplan.planner.expressions.names import own_names
from ticketplan.planner.expressions.operators import compare, is_in, negate
from ticketplan.planner.expressions.sandbox import FILTERS, FORGIVING, SANDBOX
from ticketplan.planner.expressions.syntax import parse, path
from ticketplan.planner.expressions.times import UNITS

_NOW = "2026-03-27T09:30:00Z"
_SAMPLES: dict[str, tuple[Any, ...]] = {
    "true or false": (True,),
    "a number": (3, 2.5),
    "text": ("word", "3", _NOW),
    "a time": (_NOW,),
    "a length of time": (timedelta(days=3),),
    "money": ({"value": "3.00"},),
    "a list": ([], ["word"], [3]),
    "a map": ({}, {"key": 3}),
}


@dataclass(frozen=True, eq=False)
class Shape:
    """What a value can be."""

    kinds: frozenset[str]
    fields: Mapping[str, "Shape"] | None = None
    """All its keys, if they are known."""
    advice: str = ""
    """What to say of any other key."""

    def __or__(self, other: "Shape") -> "Shape":
        return Shape(self.kinds | other.kinds)

    def __str__(self) -> str:
        return "any value" if self.kinds == ANY.kinds else " or ".join(kind for kind in _SAMPLES if kind in self.kinds)


ANY = Shape(frozenset(_SAMPLES))
TRUTH, NUMBER, TEXT, TIME, LENGTH, MONEY, LIST, MAP = (Shape(frozenset([kind])) for kind in _SAMPLES)

_FIELDS = {LENGTH.kinds: dict.fromkeys(UNITS, NUMBER), MONEY.kinds: {"value": TEXT, "currency": TEXT}}
_PICKS_AN_ITEM = frozenset({"first", "last", "min", "max", "sum", "get"})
# Which of a filter's arguments is the name of another filter, or of a test.
_NAMES_A_FILTER = {"map": 0}
_NAMES_A_TEST = {"select": 0, "reject": 0, "selectattr": 1, "rejectattr": 1}
_ORDERINGS = {"lt": operator.lt, "lteq": operator.le, "gt": operator.gt, "gteq": operator.ge}
_CONTEXT = SANDBOX.from_string("").new_context()

_Operand = frozenset[str] | tuple[Any]
"""The kinds that it may have, or its one value."""


def record(fields: Mapping[str, Shape]) -> Shape:
    return Shape(MAP.kinds, fields)


def shape_of(values: Iterable[object]) -> Shape:
    return Shape(frozenset(map(_kind, values)))


class Inference:
    """One source, which must be one that compiles."""

    def __init__(self, source: str, roots: Mapping[str, Shape], *, expression: bool) -> None:
        tree = parse(source, expression=expression)
        self._roots = {**roots, **dict.fromkeys(own_names(tree), ANY)}
        self.errors: list[str] = []
        self.printed: list[tuple[str, Shape]] = []
        """Each value that it prints, as it is written. An expression prints one."""
        self._shape(tree)

    def _shape(self, node: nodes.Node) -> Shape:
        match node:
            case nodes.Const(value=value):
                return ANY if value is None else shape_of([value])
            case nodes.Name(name=name):
                return self._roots.get(name, ANY)
            case nodes.Getattr(node=inner, attr=key) | nodes.Getitem(node=inner, arg=nodes.Const(value=str(key))):
                return self._field(inner, key)
            case nodes.And(left=left, right=right) | nodes.Or(left=left, right=right):
                return self._shape(left) | self._shape(right)
            case nodes.CondExpr(test=test, expr1=first, expr2=second):
                self._shape(test)
                return self._shape(first) | self._shape(second) if second else self._shape(first)
            case nodes.BinExpr():
                return self._arithmetic(node)
            case nodes.Neg(node=inner):
                return self._applied(inner, "a minus sign", ("-",))
            case nodes.Compare():
                return self._comparison(node)
            case nodes.Filter() | nodes.Test() | nodes.Call():
                return self._call(node)
            case nodes.For():
                self._applied(node.iter, "a loop", ("filter", "list", (), ()))
                self._children(node, "iter")
                return ANY
            case nodes.Output(nodes=parts):
                self.printed += [
                    (path(one), self._shape(one)) for one in parts if not isinstance(one, nodes.TemplateData)
                ]
                return ANY
        self._children(node)
        known: dict[type, Shape] = {nodes.Not: TRUTH, nodes.Concat: TEXT, nodes.List: LIST, nodes.Dict: MAP | MONEY}
        return known.get(type(node), ANY)

    def _children(self, node: nodes.Node, *but: str) -> None:
        for child in node.iter_child_nodes(exclude=but):
            self._shape(child)

    def _object(self, message: str) -> Shape:
        self.errors.append(message)
        return ANY

    def _field(self, inner: nodes.Node, key: str) -> Shape:
        shape, where = self._shape(inner), path(inner)
        fields = _FIELDS.get(shape.kinds) if shape.fields is None else shape.fields
        if fields is not None:
            message = f"{unknown('field', key, fields, f'in {where}.{key}')} {shape.advice}".strip()
            return fields[key] if key in fields else self._object(message)
        if shape.kinds & (MAP | MONEY | LENGTH).kinds:
            return ANY
        advice = ". Subtract two times, or use `| days_ago`" if key in UNITS else ""
        advice = f". Write `{where} | {key}`" if key in FILTERS else advice
        return self._object(f"{where} is {shape}, so it has no field '{key}'{advice}")

    def _arithmetic(self, node: nodes.BinExpr) -> Shape:
        left, right = self._shape(node.left), self._shape(node.right)
        if node.operator == "%" and TEXT.kinds <= left.kinds:
            return TEXT if left.kinds == TEXT.kinds else ANY
        if given := _tried(("operator", node.operator), left.kinds, right.kinds):
            return Shape(given)
        advice = _advice(left, right) or (". Join texts with ~" if node.operator == "+" else "")
        pair = f"{_told(node.left, left)} and {_told(node.right, right)}"
        return self._object(f"'{node.operator}' never works on {pair}{advice}")

    def _comparison(self, node: nodes.Compare) -> Shape:
        before, left = node.expr, self._shape(node.expr)
        for side in node.ops:
            right = self._shape(side.expr)
            if side.op in _ORDERINGS and not _tried(("order", side.op), left.kinds, right.kinds):
                self._object(
                    f"{_told(before, left)} never compares with {_told(side.expr, right)}{_advice(left, right)}"
                )
            elif side.op in ("in", "notin") and not _tried(("in",), left.kinds, right.kinds):
                self._object(f"{_told(before, left)} cannot be looked for in {_told(side.expr, right)}")
            before, left = side.expr, right
        return TRUTH

    def _call(self, node: nodes.Filter | nodes.Test | nodes.Call) -> Shape:
        if isinstance(node, nodes.Call):
            assert isinstance(node.node, nodes.Getattr)
            sort, name, operand = "method", node.node.attr, node.node.node
        else:
            assert node.node is not None
            sort, name, operand = type(node).__name__.lower(), node.name, node.node
        if name == "get" and len(node.args) == 1 and isinstance(key := getattr(node.args[0], "value", None), str):
            return self._field(operand, key)
        if name in FORGIVING:
            shapes = [self._shape(child) for child in node.iter_child_nodes()]
            return TRUTH if sort == "test" else shapes[0] | (shapes[1] if node.args else ANY)
        self._children(node, "node")
        if sort == "filter":
            self._check_named(node, name)
        written = [*node.args, *(keyword.value for keyword in node.kwargs)]
        constants = [one.value for one in written if isinstance(one, nodes.Const)]
        # What `format` takes depends on the very text.
        if len(constants) < len(written) or node.dyn_args or node.dyn_kwargs or name == "format":
            self._shape(operand)
            return TRUTH if sort == "test" else ANY
        count = len(node.args)
        keywords = tuple(zip((keyword.key for keyword in node.kwargs), constants[count:], strict=True))
        what = f"the {sort} '{name}'" + (" with these arguments" if written else "")
        given = self._applied(operand, what, (sort, name, tuple(constants[:count]), keywords))
        return ANY if name in _PICKS_AN_ITEM else given

    def _check_named(self, node: nodes.Filter | nodes.Test | nodes.Call, name: str) -> None:
        """An empty list would hide these."""
        for sort, places, valid in (("filter", _NAMES_A_FILTER, FILTERS), ("test", _NAMES_A_TEST, SANDBOX.tests)):
            for named in node.args[places[name] :][:1] if name in places else ():
                if isinstance(named, nodes.Const) and named.value not in valid:
                    self._object(unknown(sort, named.value, valid, f"in {name}"))
        if name == "map" and not (node.args or node.dyn_args or node.dyn_kwargs):
            keys = {keyword.key for keyword in node.kwargs}
            if "attribute" not in keys or keys - {"attribute", "default"}:
                self._object("map takes a filter's name, as in map('lower'), or a field's, as in map(attribute='id')")

    def _applied(self, operand: nodes.Node, what: str, operation: tuple[Any, ...]) -> Shape:
        shape = self._shape(operand)
        constant = operand.value if isinstance(operand, nodes.Const) else None
        given = _tried(operation, shape.kinds if constant is None else (constant,))
        return Shape(given) if given else self._object(f"{what} never works on {_told(operand, shape)}")


@lru_cache(maxsize=4096)
def _tried(operation: tuple[Any, ...], *operands: _Operand) -> frozenset[str]:
    """The kinds that come out, which are none if it always fails."""
    samples = [one if isinstance(one, tuple) else [it for kind in one for it in _SAMPLES[kind]] for one in operands]
    run, given = _runner(operation), set()
    for values in product(*samples):
        token = RUN.set(Evaluation(scope={"now": _NOW}))
        try:
            if (result := run(*values)) is not None and not isinstance(result, Undefined):
                given.add(_kind(result))
            elif operation[1] == "get":
                given.add(_kind({}))
        except Exception:
            continue
        finally:
            RUN.reset(token)
    return frozenset(given)


def _runner(operation: tuple[Any, ...]) -> Callable[..., Any]:
    match operation:
        case ("operator", "//"):
            return operator.floordiv
        case ("operator", sign):
            return lambda left, right: SANDBOX.call_binop(_CONTEXT, sign, left, right)
        case ("order", sign):
            return lambda left, right: compare(_ORDERINGS[sign], left, right)
        case ("in",):
            return is_in
        case ("method", name, args, keywords):
            return lambda value: SANDBOX.filters[" method"](value, name, *args, **dict(keywords))
        case (sort, name, args, keywords):
            call = SANDBOX.call_filter if sort == "filter" else SANDBOX.call_test
            return lambda value: call(name, value, args, dict(keywords), _CONTEXT)
    return negate


def _kind(value: object) -> str:
    types = {bool: TRUTH, int: NUMBER, float: NUMBER, str: TEXT, timedelta: LENGTH, dict: MAP}
    shape = next((shape for type_, shape in types.items() if isinstance(value, type_)), LIST)
    return str(MONEY if read_money(value) else shape)


def _told(node: nodes.Node, shape: Shape) -> str:
    return str(shape) if (written := path(node)).startswith("(") else f"{written} ({shape})"


def _advice(left: Shape, right: Shape) -> str:
    pair = {left.kinds, right.kinds}
    if pair == {LENGTH.kinds, NUMBER.kinds}:
        return ". Name the unit, as in (a - b).days"
    if pair == {TIME.kinds, NUMBER.kinds}:
        return ". Use `| days_ago` or `| add_days(30)`"
    return ". To read text as a number, use `| int` or `| float`" if pair == {TEXT.kinds, NUMBER.kinds} else ""
