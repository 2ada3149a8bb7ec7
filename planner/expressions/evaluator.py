"""Expressions and templates over plain JSON data. Missing data fails closed, and data is never rendered again."""

import enum
import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, Final, NamedTuple

from jinja2 import Template, TemplateSyntaxError, UndefinedError, nodes

from ticketplan.planner.errors import TemplateError
from ticketplan.planner.expressions.evaluation import BINARY_SUMS, RUN, Evaluation, Scope
from ticketplan.planner.expressions.memo import Memo
from ticketplan.planner.expressions.sandbox import SANDBOX, EscapeFailed, limit_text
from ticketplan.planner.expressions.syntax import Checked, is_template, parse
from ticketplan.planner.policy.values import Value

__all__ = ["MISSING", "Scope", "TemplateError", "compile_source", "evaluate", "is_template", "render", "render_tree"]


class _Missing(enum.Enum):
    MISSING = "missing"

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "MISSING"


MISSING: Final = _Missing.MISSING


class _Compiled(NamedTuple):
    template: Template
    is_one_value: bool
    memo: Memo


def evaluate(expr: str, scope: Scope) -> object:
    """The expression's value, or MISSING if it uses a missing value or fails in any other way."""
    try:
        compiled = compile_source(expr, True)
    except TemplateError:
        return MISSING
    inputs = compiled.memo.inputs(scope)
    value = compiled.memo.values.get(inputs)
    if value is None:
        try:
            value = _value(compiled.template, scope)
        except TemplateError:
            value = None
        value = MISSING if value is None else value
        if inputs is not None and isinstance(value, Value | _Missing):
            compiled.memo.keep(inputs, value)
    return value


def traced(expr: str, scope: Scope) -> tuple[object, list[object]]:
    """The expression's value, or None, and how each comparison on the way came out."""
    trace: list[object] = []
    try:
        return _value(compile_source(expr, True).template, scope, trace), trace
    except TemplateError:
        return None, trace


def for_keys(scope: Scope) -> Scope:
    """The scope in which to render what is hashed and stored, such as a fingerprint."""
    return {**scope, BINARY_SUMS: True}


def render(template: str, scope: Scope, escape: Callable[[object], str] = str) -> str:
    """Fills in a template. Each value goes through `escape`; the template's own text does not.

    Raises TemplateError, or whatever `escape` raises.
    """
    if not is_template(template):
        return template
    return _run(compile_source(template, False).template, scope, escape)


def render_tree(value: Any, scope: Scope) -> Any:
    """Fills in every string of a JSON tree. A string that is exactly one `{{ expr }}` keeps the value's type."""
    if isinstance(value, str):
        if not is_template(value):
            return value
        template, is_one_value, _ = compile_source(value, False)
        return _as_json(_value(template, scope)) if is_one_value else _run(template, scope, str)
    if isinstance(value, list | tuple):
        return [render_tree(item, scope) for item in value]
    if isinstance(value, Mapping):
        rendered = {render(key, scope): render_tree(item, scope) for key, item in value.items()}
        if len(rendered) < len(value):
            raise TemplateError("two keys of a map came out the same")
        return rendered
    return value


@lru_cache(maxsize=4096)
def compile_source(source: str, expression: bool) -> _Compiled:
    """Raises TemplateError if the source is not a valid expression, or template."""
    tree = parse(source, expression=expression)
    match tree.body:
        case [nodes.Output(nodes=[only])]:
            is_one_value = not isinstance(only, nodes.TemplateData)
        case _:
            is_one_value = False
    # Jinja tries to work out constants as it compiles. With no work allowed, every attempt ends at once.
    token = RUN.set(Evaluation(escape=_not_while_compiling, work_left=0))
    try:
        memo = Memo(tree)
        Checked(expression=expression).visit(tree)
        tree.set_lineno(1).set_environment(SANDBOX)
        return _Compiled(SANDBOX.from_string(tree), is_one_value, memo)
    except TemplateSyntaxError as error:
        raise TemplateError(str(error.message)) from None
    except (RecursionError, SyntaxError, MemoryError):
        raise TemplateError("it is nested too deeply, or repeats an argument") from None
    finally:
        RUN.reset(token)


def _not_while_compiling(value: object) -> str:
    raise TemplateError("nothing is printed while compiling")


def _value(template: Template, scope: Scope, trace: list[object] | None = None) -> object:
    seen = []

    def keep(value: object) -> str:
        seen.append(value)
        return ""

    _run(template, scope, keep, trace)
    return seen[0]


def _run(template: Template, scope: Scope, escape: Callable[[object], str], trace: list[object] | None = None) -> str:
    token = RUN.set(Evaluation(escape, scope, trace=trace))
    pieces, length = [], 0
    try:
        for piece in template.root_render_func(template.new_context(dict(scope), shared=True)):
            length += len(piece)
            limit_text(length)
            pieces.append(piece)
    except TemplateError:
        raise
    except EscapeFailed as failure:
        raise failure.__cause__ or failure from None
    except UndefinedError:
        raise TemplateError("a value is missing") from None
    except Exception as error:
        # Python's own message may quote the data.
        raise TemplateError(f"a value does not suit what the template does with it ({type(error).__name__})") from None
    finally:
        RUN.reset(token)
    return "".join(pieces)


def _as_json(value: object) -> object:
    """A copy, so that changing a rendered tree cannot change the scope."""
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _as_json(item) for key, item in value.items()}
    if value is None or isinstance(value, Value):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    raise TemplateError("the template gives a value that JSON cannot hold")
