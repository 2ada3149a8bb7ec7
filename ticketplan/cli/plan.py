"""`ticketplan plan`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import console, emit, printable, show, table
from ticketplan.domain.errors import UsageError
from ticketplan.planner.policy.values import spell

if TYPE_CHECKING:
    from ticketplan.planner.policy.model import Policy
    from ticketplan.plans import PlanResult

_HEADLINES = {
    "found": ("This plan meets every active goal.", "green"),
    "partial": ("Only some goals can be met. After these steps, the ticket would go to a person.", "yellow"),
    "unreachable": ("No active goal can be met. The ticket would go to a person.", "red"),
    "nothing_to_do": ("There is nothing to do: no active goal is unmet.", None),
    "over_budget": ("The search ran over its budget, so a plan may or may not exist.", "red"),
}


def plan(
    policy: options.PolicyPath = None,
    given: Annotated[
        list[str] | None, typer.Option("--set", metavar="FACT=VALUE", help="A fact that is not set takes its default.")
    ] = None,
    requests: Annotated[
        list[str] | None, typer.Option("--request", metavar="NAME", help="A request that the customer has just made.")
    ] = None,
    budget: Annotated[int | None, typer.Option(min=1, help="How many states the search may expand.")] = None,
    as_json: options.Json = False,
) -> None:
    """Plan for the given facts without acting. Needs no server and no model."""
    from ticketplan import plans
    from ticketplan.policy_files import load_policy

    loaded, facts = load_policy(policy), options.pairs(given, "--set", "FACT=VALUE")
    try:
        found = plans.plan(loaded, facts, requests=requests or (), budget=budget)
    except UsageError as error:
        option = "--request" if str(error).partition(":")[0] in (requests or ()) else "--set"
        raise UsageError(f"{option} {error}") from None
    if as_json:
        emit(vars(found))
    else:
        _show(loaded, found)


def _show(policy: "Policy", found: "PlanResult") -> None:

    show(*_HEADLINES[found.status])
    if policy.requests and not found.active:
        show(f"To plan for a request, add --request with one of {', '.join(policy.requests)}.", "dim")
    if found.steps:
        rows = table("", "Step", "Cost", "Gives")
        for number, action in enumerate(map(policy.action, found.steps), start=1):
            gives = ", ".join(f"{name}={spell(value)}" for name, value in action.gives.items())
            gives = action.describe or gives if action.name in policy.duties else gives
            rows.add_row(str(number), printable(action.name), f"{action.cost:g}", printable(gives))
        show()
        console().print(rows)
        show(f"\nCost: {found.cost:g}")
    reads = {goal for name, cluster in policy.compiled.items() for goal in cluster.goals if goal != name}
    if kept := [goal for goal in found.goals if goal not in reads]:
        show(f"Goals kept: {', '.join(kept)}")
    for unmet in found.unmet:
        causes = [f"{name}={spell(found.facts[name])}" for name in unmet["blocked_by"]]
        causes += [f"the goal {goal}" for goal in unmet["conflicts_with"]]
        show(f"Not met: {unmet['goal']}, blocked by {', '.join(causes)}", "yellow")
    if unknown := [name for name, value in found.facts.items() if value is None]:
        show(f"Unknown, as they are not set and have no default: {', '.join(unknown)}", "dim")
