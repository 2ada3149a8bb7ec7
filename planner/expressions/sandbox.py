"""Jinja's immutable sandbox, narrowed to JSON data and to a fixed amount of work."""

import functools
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from typing import Any

from jinja2 import StrictUndefined, Undefined
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ticketplan.planner.errors import TemplateError
from ticketplan.planner.expressions.addresses import recase
from ticketplan.planner.expressions.evaluation import RUN
from ticketplan.planner.expressions.filters import OWN_FILTERS, OWN_TESTS
from ticketplan.planner.expressions.operators import Operand, calculate, negate
from ticketplan.planner.expressions.times import UNITS

MAX_TEXT = 2_000_000
"""Characters in a rendered template, or in any text built on the way."""

_CHARACTERS_PER_UNIT = 256
_MAX_BITS = 1024

FILTERS = (
    *("abs", "capitalize", "count", "d", "default", "dictsort", "first", "float", "format", "int", "items", "join"),
    *("last", "length", "list", "lower", "map", "max", "min", "reject", "rejectattr", "replace", "reverse", "round"),
    *("select", "selectattr", "sort", "string", "sum", "title", "tojson", "trim", "truncate", "unique", "upper"),
    *("urlencode", "wordcount", "add_days", "date", "days_ago", "flatten", "money", "values", "zip"),
)
METHODS = (
    *("capitalize", "casefold", "count", "endswith", "find", "get", "isalnum", "isalpha", "isdigit", "items", "join"),
    *("keys", "lower", "lstrip", "removeprefix", "removesuffix", "replace", "rsplit", "rstrip", "split"),
    *("splitlines", "startswith", "strip", "title", "upper", "values"),
)
FORGIVING = frozenset({"defined", "undefined", "default", "d"})
"""The tests and filters that may be given a missing value."""

_CASES = {"lower": str.lower, "casefold": str.casefold, "upper": str.upper}
_PERIODIC = frozenset({"even", "odd", "divisibleby"})
_LOOP_ATTRIBUTES = frozenset({"index", "index0", "revindex", "revindex0", "first", "last", "length"})
_WIDE_FORMAT = re.compile(r"%[-#+ .\d]{0,20}?(\*|\(|\d{4})|%[-#+ .\d]{20}")


class EscapeFailed(Exception):
    """Carries an error of the caller's own escape function out through Jinja."""


def _spend(units: int) -> None:
    run = RUN.get()
    run.work_left -= units
    if run.work_left < 0:
        raise TemplateError("the template does too much work")


def limit_text(length: int) -> None:
    if length > MAX_TEXT:
        raise TemplateError(f"the template builds more than {MAX_TEXT:,} characters")


def _use(value: Any, name: str = "a value") -> Any:
    """Every value that an expression uses passes through here, and is paid for by its size."""
    if value is None or isinstance(value, Undefined):
        raise TemplateError(f"{name} is missing")
    if isinstance(value, str):
        limit_text(len(value))
        _spend(1 + len(value) // _CHARACTERS_PER_UNIT)
    elif isinstance(value, list | tuple | dict):
        _weigh(value)
    else:
        _spend(1)
    return value


def _weigh(value: Any) -> None:
    # A list may hold another many times over, so its cost is what it would take to print.
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            _spend(len(item) // _CHARACTERS_PER_UNIT)
        elif isinstance(item, list | tuple | dict):
            _spend(1 + len(item))
            waiting.extend([*item, *item.values()] if isinstance(item, dict) else item)


def _found(value: Any) -> Any:
    return StrictUndefined() if value is None else value


def _emit(value: object) -> str:
    try:
        return RUN.get().escape(value)
    except Exception as error:
        raise EscapeFailed from error


def _each(items: Any, body_size: int) -> list[Any]:
    listed = list(items)
    _spend(len(listed) * body_size)
    return listed


def _call_method(target: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if name not in METHODS or not isinstance(target, str | list | Mapping):
        raise TemplateError(f"there is no method '{name}' here")
    if name in _CASES and isinstance(target, str):
        return _with_case(name, target, *args, **kwargs)
    if name == "replace":
        _limit_replace(target, *args, **kwargs)
    elif name == "join":
        _limit_join(args[0], target)
    result = getattr(target, name)(*args, **kwargs)
    return list(result) if name in ("items", "keys", "values") else result


def _with_case(name: str, value: object) -> str:
    """Policies compare addresses through these. Prose keeps Unicode's rules, by which Straße becomes STRASSE."""
    text = str(value)
    return recase(text, _CASES[name]) if name == "lower" or "@" in text else _CASES[name](text)


def _limit_replace(text: Any, old: Any, new: Any, count: Any = None) -> None:
    limit_text(str(text).count(str(old)) * len(str(new)))


def _limit_join(items: Any, d: Any = "", attribute: Any = None) -> None:
    limit_text(len(items) * len(str(d)))


def _limit_format(text: Any, /, *args: Any, **kwargs: Any) -> None:
    if _WIDE_FORMAT.search(str(text)):
        raise TemplateError("a format may not name its values or be wider than 999 characters")


def _limit_round(value: Any, precision: Any = 0, method: Any = None) -> None:
    if abs(precision) > 100:
        raise TemplateError("round takes at most 100 digits")


def _limit_json(value: Any, indent: Any = None) -> None:
    if indent is not None and not (isinstance(indent, int) and indent <= 8):
        raise TemplateError("tojson indents by at most 8")


_LIMITS: dict[str, Callable[..., None]] = {
    "replace": _limit_replace,
    "join": _limit_join,
    "format": _limit_format,
    "round": _limit_round,
    "tojson": _limit_json,
}


def _guarded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """`map` and `select` call filters and tests by name, so the limits have to sit in the functions themselves."""
    first = 1 if hasattr(function, "jinja_pass_arg") else 0
    limit = _LIMITS.get(name)

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        if name in FORGIVING:
            return function(_found(args[0]), *args[1:], **kwargs)
        for argument in (*args[first:], *kwargs.values()):
            _use(argument)
        if limit:
            limit(*args[first:], **kwargs)
        if name in ("int", "float") and len(args) == 1:
            # Jinja reads "n/a" as 0, which would pass `total|int < 100`.
            kwargs.setdefault("default", None)
        if name in _PERIODIC:
            RUN.get().note(args[0])
        result = function(*args, **kwargs)
        if isinstance(result, Iterator):
            return [_use(item) for item in result]
        # Markup would escape whatever is added to it.
        return str(result) if isinstance(result, str) else result

    return guarded


def _multiply(left: Any, right: Any) -> Any:
    for repeated, times in ((left, right), (right, left)):
        if isinstance(repeated, str) and isinstance(times, int):
            limit_text(len(repeated) * times)
        elif isinstance(repeated, list | tuple):
            raise TemplateError("a list cannot be multiplied")
    if isinstance(left, int) and isinstance(right, int):
        _limit_bits(left.bit_length() + right.bit_length())
    return calculate("*", left, right)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int):
        _limit_bits(base.bit_length() * exponent)
    return operator.pow(base, exponent)


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        _limit_format(left)
    else:
        # A remainder comes back to what it was, and the quotient does not.
        RUN.get().note(left // right)
    return left % right


def _limit_bits(bits: int) -> None:
    if bits > _MAX_BITS:
        raise TemplateError("the template builds a number that is too large")


_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {"*": _multiply, "**": _power, "%": _remainder}
_OPERATORS |= {sign: functools.partial(calculate, sign) for sign in "+-/"}


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(_OPERATORS)
    intercepted_unops = frozenset("-")

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Reads data and nothing else: an attribute would make `requester.items is defined` true."""
        if isinstance(obj, dict | list | tuple | str | Mapping):
            try:
                return _found(obj[argument])
            except (LookupError, TypeError):
                pass
        elif isinstance(obj, LoopContext) and argument in _LOOP_ATTRIBUTES:
            return getattr(obj, argument)
        elif isinstance(obj, timedelta) and argument in UNITS:
            return obj // UNITS[argument]
        return StrictUndefined()

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)

    def is_safe_callable(self, obj: Any) -> bool:
        return False

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return _OPERATORS[operator](left, right)

    def call_unop(self, context: Context, operator: str, arg: Any) -> Any:
        return negate(arg)


def _build() -> _Sandbox:
    sandbox = _Sandbox(undefined=StrictUndefined, keep_trailing_newline=True, optimized=False)
    sandbox.globals.clear()
    sandbox.filters.update({name: functools.partial(_with_case, name) for name in ("lower", "upper")} | OWN_FILTERS)
    sandbox.filters = {name: _guarded(name, sandbox.filters[name]) for name in FILTERS}
    tests: dict[str, Any] = sandbox.tests | OWN_TESTS
    sandbox.tests = {name: _guarded(name, test) for name, test in tests.items()}
    # A space keeps these out of a policy's reach.
    sandbox.filters.update({" use": _use, " emit": _emit, " each": _each, " method": _call_method, " side": Operand})
    return sandbox


SANDBOX = _build()
