"""Checks that a policy's specialists exist, only read, and name only what they will be given."""

from collections.abc import Iterable, Iterator, Mapping

from pydantic import BaseModel, ValidationError

from ticketplan.planner.errors import Finding, Location, quoted, unknown
from ticketplan.planner.expressions.evaluator import is_template
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.references import template_findings
from ticketplan.planner.policy.retries import USUAL_TIMEOUT, Retry
from ticketplan.planner.policy.shapes import shape_findings
from ticketplan.planner.policy.specialists import Tool, tasks_of

_OWN_LIMITS = "Its specialists have 'limits', and each tool its own 'timeout' and 'retry'"
_TO_READ = {"http": "use `get`", "sql": "use `query`", "mcp": "if it does only read, say `read_only: true`"}


def specialist_findings(policy: Policy, kinds: Mapping[str, type[BaseModel]]) -> Iterator[Finding]:
    for name, specialist in policy.specialists.items():
        place = ("specialists", name)
        yield from unknown_specialists(policy, (*place, "calls"), specialist.calls)
        if is_template(specialist.prompt):
            yield (*place, "prompt"), "a prompt is not a template. Give the ticket's values in the delegate's 'task'"
        task = _task_keys(policy, name)
        for tool_name, tool in specialist.tools.items():
            yield from _tool((*place, "tools", tool_name), tool, kinds.get(tool.kind), task)
    for index, action in enumerate(policy.actions):
        for key, usual in (("timeout", USUAL_TIMEOUT), ("retry", Retry())):
            if action.kind == "delegate" and getattr(action, key) != usual:
                yield ("actions", index, key), f"'delegate' takes no '{key}'. {_OWN_LIMITS}"


def unknown_specialists(policy: Policy, place: Location, names: Iterable[str]) -> Iterator[Finding]:
    for name in names:
        if name not in policy.specialists:
            yield place, unknown("specialist", name, policy.specialists)


def _task_keys(policy: Policy, name: str) -> tuple[str, ...] | None:
    """Of the tasks that can reach this specialist, also through its callers. None if there is no telling."""
    callers = {name}
    while more := {other for other, one in policy.specialists.items() if callers.intersection(one.calls)} - callers:
        callers |= more
    given = (tasks_of(action.arguments) for action in policy.actions if action.kind == "delegate")
    tasks = [task for one in given for to, task in one.items() if to in callers]
    # A template that is one value may give a map.
    if tasks and all(isinstance(task, dict) or (isinstance(task, str) and task[:2] != "{{") for task in tasks):
        return tuple(dict.fromkeys(key for task in tasks if isinstance(task, dict) for key in task))
    return None


def _tool(
    place: Location, tool: Tool, model: type[BaseModel] | None, task: tuple[str, ...] | None
) -> Iterator[Finding]:
    within = (*place, "do", tool.kind)
    yield from template_findings(within, tool.arguments, {"args": tool.slots, "task": task})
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
