"""What an expression or a template reads from its scope. Everything that needs to know asks here."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from jinja2 import nodes

from ticketplan.planner.expressions.syntax import is_template, parse

Path = tuple[str, ...]


class Use(NamedTuple):
    path: Path
    """As far as it is written out: `results.order.lines[0].id` reads `("results", "order", "lines")`."""
    presence: bool = False
    """It only matters whether the value is there."""
    optional: bool = False
    """The value may be missing."""
    by_get: bool = False
    """The last key is the argument of `.get()`."""
    after: tuple["Use", ...] = ()
    """What is read by the conditions that decide whether this is."""


def names_in(written: object, *, expression: bool = False) -> list[Use]:
    """Of a source, or of all the strings of a JSON tree. Raises TemplateError if one cannot be read."""
    return [use for source in sources(written, expression=expression) for use in _of_source(source, expression)]


def sources(written: object, *, expression: bool = False) -> Iterator[str]:
    """The templates in a JSON tree, or all its strings if they are expressions."""
    if isinstance(written, str):
        if expression or is_template(written):
            yield written
    elif isinstance(written, list | tuple | dict):
        for item in (*written, *written.values()) if isinstance(written, dict) else written:
            yield from sources(item, expression=expression)


def keys_read(uses: list[Use], root: str, every: list[str]) -> list[str]:
    """Those under one root. Whatever takes the root as a whole may read `every` one."""
    return list(dict.fromkeys(key for use in uses if use.path[0] == root for key in use.path[1:2] or every))


def own_names(tree: nodes.Node) -> set[str]:
    """Those that `set` and `for` give a value, anywhere in it."""
    names = {
        name.name for name in (tree, *tree.find_all(nodes.Name)) if isinstance(name, nodes.Name) and name.ctx != "load"
    }
    return names | {"loop"} if tree.find(nodes.For) else names


def lookup_path(node: nodes.Node) -> Path | None:
    match node:
        case nodes.Name(name=name):
            return (name,)
        case nodes.Getattr(node=inner, attr=key) | nodes.Getitem(node=inner, arg=nodes.Const(value=str(key))):
            return (start := lookup_path(inner)) and (*start, key)
    return None


def uses(node: nodes.Node) -> Iterator[Use]:
    """A loop's own variables are left out. One that is `set` is not, since it may hide a name only at times."""
    match node:
        case nodes.Name(ctx="store" | "param"):
            return
        case _ if path := lookup_path(node):
            yield Use(path)
        case nodes.Test(name="defined" | "undefined", node=inner) if path := lookup_path(inner):
            yield Use(path, presence=True, optional=True)
        case nodes.Test(name="defined" | "undefined") | nodes.Filter(name="default" | "d"):
            for child in node.iter_child_nodes():
                is_operand = child is node.node
                yield from (use._replace(optional=True) if is_operand else use for use in uses(child))
        case nodes.Call(node=nodes.Getattr(node=inner, attr=method), args=arguments):
            key = getattr(arguments[0], "value", None) if method == "get" and arguments else None
            if isinstance(key, str) and (path := lookup_path(inner)):
                yield Use((*path, key), optional=len(arguments) > 1, by_get=True)
            else:
                yield from uses(inner)
            yield from _in_children(node, but=("node",))
        case nodes.If() | nodes.CondExpr() | nodes.And() | nodes.Or():
            field = "left" if isinstance(node, nodes.BinExpr) else "test"
            yield from (tested := tuple(uses(getattr(node, field))))
            # Without their own conditions, or a chain of `and` would double in size with each link.
            tested = tuple(use._replace(after=()) for use in tested)
            yield from (use._replace(after=(*tested, *use.after)) for use in _in_children(node, but=(field,)))
        case nodes.For():
            yield from _in_children(node, but=("body", "test"))
            own = own_names(node.target)
            yield from (use for use in _in_children(node, but=("iter", "else_")) if use.path[0] not in {*own, "loop"})
        case _:
            yield from _in_children(node)


def _in_children(node: nodes.Node, but: tuple[str, ...] = ()) -> Iterator[Use]:
    for child in node.iter_child_nodes(exclude=but):
        yield from uses(child)


@lru_cache(maxsize=4096)
def _of_source(source: str, expression: bool) -> tuple[Use, ...]:
    return tuple(uses(parse(source, expression=expression)))
