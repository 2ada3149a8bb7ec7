"""Parses expressions and templates, and rewrites them so that every use of a value is checked."""

from jinja2 import TemplateSyntaxError, nodes
from jinja2.parser import Parser
from jinja2.visitor import NodeTransformer

from ticketplan.planner.errors import TemplateError, unknown
from ticketplan.planner.expressions.sandbox import FILTERS, FORGIVING, METHODS, SANDBOX

MAX_SOURCE = 50_000

_STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign)
# What these give may be missing, or large.
_CHECKED = (
    *(nodes.Name, nodes.Getattr, nodes.Getitem, nodes.Filter, nodes.Call, nodes.CondExpr),
    *(nodes.BinExpr, nodes.Concat, nodes.List, nodes.Tuple, nodes.Dict),
)


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


def parse(source: str, *, expression: bool) -> nodes.Template:
    """The tree of a template, or of an expression as a template that prints it. Raises TemplateError."""
    if len(source) > MAX_SOURCE:
        raise TemplateError(f"it is longer than {MAX_SOURCE:,} characters")
    try:
        tree = _parse_expression(source) if expression else SANDBOX.parse(source)
        for node in tree.find_all(nodes.Node):
            _check_allowed(node)
    except TemplateSyntaxError as error:
        raise TemplateError(str(error.message).rstrip(".")) from None
    except TemplateError:
        raise
    except (RecursionError, ValueError):
        raise TemplateError("it is nested too deeply, or holds a number that is too long") from None
    return tree


def _parse_expression(source: str) -> nodes.Template:
    if source.lstrip().startswith("{{"):
        raise TemplateError("an expression is written without {{ }}")
    parser = Parser(SANDBOX, source, state="variable")
    expression = parser.parse_expression()
    if not parser.stream.eos:
        found = parser.stream.current.value
        raise TemplateError("unexpected '='. Did you mean '=='?" if found == "=" else f"unexpected '{found}'")
    return nodes.Template([nodes.Output([expression])])


def _check_allowed(node: nodes.Node) -> None:
    if isinstance(node, nodes.Stmt) and (not isinstance(node, _STATEMENTS) or getattr(node, "recursive", False)):
        raise TemplateError("only {% if %}, {% for %} and {% set name = ... %} may be used")
    if isinstance(node, nodes.Filter) and node.name not in FILTERS:
        raise TemplateError(unknown("filter", node.name, FILTERS))
    if isinstance(node, nodes.Test) and node.name not in SANDBOX.tests:
        raise TemplateError(unknown("test", node.name, SANDBOX.tests))
    if isinstance(node, nodes.Call):
        if not isinstance(node.node, nodes.Getattr):
            raise TemplateError("there are no functions; use a filter, as in ticket.tags|length")
        if node.node.attr not in METHODS:
            raise TemplateError(unknown("method", node.node.attr, METHODS))


def path(node: nodes.Node) -> str:
    """A lookup as the policy wrote it, such as `details.order_id`. It holds no data."""
    if isinstance(node, nodes.Name):
        return node.name
    if isinstance(node, nodes.Getattr):
        return f"{path(node.node)}.{node.attr}"
    if isinstance(node, nodes.Getitem):
        return f"{path(node.node)}[{repr(node.arg.value) if isinstance(node.arg, nodes.Const) else '...'}]"
    if isinstance(node, nodes.Filter) and node.node:
        return f"{path(node.node)}|{node.name}"
    if isinstance(node, nodes.Call):
        return f"{path(node.node)}()"
    return "(...)"


def _through(helper: str, node: nodes.Node, *arguments: object) -> nodes.Filter:
    return nodes.Filter(node, helper, [nodes.Const(argument) for argument in arguments], [], None, None)


class Checked(NodeTransformer):
    """Wraps each value in a check, except where it may be missing: inside a lookup, `is defined` and `default`.

    Jinja's own undefined values cannot do this: `x is string` and `[x]|length` never touch them.
    """

    def __init__(self, *, expression: bool) -> None:
        self._expression = expression

    def visit(self, node: nodes.Node, *args: object, **kwargs: object) -> nodes.Node:
        if not isinstance(node, _CHECKED) or getattr(node, "ctx", "load") != "load":
            return self._inside(node)
        name = path(node)
        return _through(" use", self._inside(node), name)

    def _inside(self, node: nodes.Node) -> nodes.Node:
        if isinstance(node, nodes.Getattr):
            return nodes.Getattr(self._inside(node.node), node.attr, node.ctx)
        if isinstance(node, nodes.Getitem):
            return nodes.Getitem(self._inside(node.node), self.visit(node.arg), node.ctx)
        if isinstance(node, nodes.Filter | nodes.Test) and node.name in FORGIVING and node.node:
            fallbacks = [self._inside(argument) for argument in node.args]
            keywords = [self.visit(keyword) for keyword in node.kwargs]
            return type(node)(self._inside(node.node), node.name, fallbacks, keywords, None, None)
        if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
            arguments = [nodes.Const(node.node.attr), *node.args]
            node = nodes.Filter(node.node.node, " method", arguments, node.kwargs, node.dyn_args, node.dyn_kwargs)
        if isinstance(node, nodes.CondExpr) and node.expr2 is None and not self._expression:
            node.expr2 = nodes.Const("")
        self.generic_visit(node)
        if isinstance(node, nodes.Compare):
            node.expr = _through(" side", node.expr)
            for side in node.ops:
                side.expr = _through(" side", side.expr)
        if isinstance(node, nodes.For):
            node.iter = _through(" each", node.iter, 1 + sum(1 for _ in node.find_all(nodes.Stmt)))
        if isinstance(node, nodes.Output):
            node.nodes = [
                part if isinstance(part, nodes.TemplateData) else _through(" emit", part) for part in node.nodes
            ]
        return node
