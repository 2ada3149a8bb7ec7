"""Checks that a policy's specialists exist, only read, and name only what they will be given."""

from collections.abc import Iterable, Iterator, Mapping

from pydantic import BaseModel, ValidationError

from planner.errors import Finding, Location, quoted, unknown
from planner.expressions import is_template
from planner.policy import Policy
from planner.references import template_findings
from planner.shapes import shape_findings
from planner.specialists import Tool

_TO_READ = {"http": "use `get`", "sql": "use `query`", "mcp": "if it does only read, say `read_only: true`"}


def specialist_findings(policy: Policy, kinds: Mapping[str, type[BaseModel]]) -> Iterator[Finding]:
    for name, specialist in policy.specialists.items():
        place = ("specialists", name)
        yield from unknown_specialists(policy, (*place, "calls"), specialist.calls)
        if is_template(specialist.prompt):
            yield (*place, "prompt"), "a prompt is not a template. Give the ticket's values in the delegate's 'task'"
        for tool_name, tool in specialist.tools.items():
            yield from _tool((*place, "tools", tool_name), tool, kinds.get(tool.kind))


def unknown_specialists(policy: Policy, place: Location, names: Iterable[str]) -> Iterator[Finding]:
    for name in names:
        if name not in policy.specialists:
            yield place, unknown("specialist", name, policy.specialists)


def _tool(place: Location, tool: Tool, model: type[BaseModel] | None) -> Iterator[Finding]:
    within = (*place, "do", tool.kind)
    yield from template_findings(within, tool.arguments, {"args": tool.slots, "task": None})
    if model is None:
        return
    try:
        kind = model.model_validate(tool.arguments)
    except ValidationError as error:
        yield from shape_findings(error, model, tool.arguments, within)
        return
    if getattr(kind, "writes", False):
        yield within, f"the tool {quoted(place[-1])} may write, and a specialist only reads: {_TO_READ[tool.kind]}"
    if tool.kind == "search" and not getattr(kind, "query", None) and "query" not in tool.slots:
        yield within, "give this search a 'query', or a parameter of that name"
