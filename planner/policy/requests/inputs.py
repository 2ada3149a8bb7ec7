"""The order of a request's parts, which follows from the answers and results that each of them names."""

from graphlib import TopologicalSorter

from ticketplan.planner.expressions.names import names_in
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.sources import Source, sources
from ticketplan.planner.policy.result_uses import templates_of


def inputs_of(policy: Policy, name: str) -> dict[str, tuple[str, ...]]:
    """All that each part rests on, and each part after that.

    Raises graphlib.CycleError, and TemplateError for what cannot be parsed.
    """
    request = policy.requests[name]
    own = {look_up.name for look_up in request.look_up}
    shared = {action.name: action for action in policy.actions if action.name not in own}
    inputs: dict[str, dict[str, None]] = {}

    def note(source: Source) -> None:
        found = inputs.setdefault(source.part, {})
        for use in names_in(source.written, expression=source.is_expression):
            root, *keys = use.path
            if root in ("answers", "labels"):
                found |= dict.fromkeys(f"answers.{key}" for key in keys[:1] or request.collect)
            elif root == "results" and keys and (keys[0] in own or keys[0] in shared):
                found[part := f"results.{keys[0]}"] = None
                if keys[0] in shared and part not in inputs:
                    note(Source(part, (), templates_of(shared[keys[0]])))

    for source in sources(request):
        note(source)
    ordered: dict[str, tuple[str, ...]] = {}
    for part in TopologicalSorter(inputs).static_order():
        ordered[part] = tuple(dict.fromkeys(one for name in inputs[part] for one in (*ordered[name], name)))
    return ordered
