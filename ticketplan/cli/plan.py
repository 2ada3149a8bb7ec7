"""`ticketplan plan`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import console, emit, printable, show, table
from ticketplan.domain.errors import UsageError

if TYPE_CHECKING:
    from ticketplan.planner.policy.model import Policy
    from ticketplan.planner.policy.values import Value
    from ticketplan.planner.search.planner import Plan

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
    budget: Annotated[int | None, typer.Option(min=1, help="How many states the search may expand.")] = None,
    as_json: options.Json = False,
) -> None:
    """Plan for the given facts without acting. Needs no server and no model."""
    from ticketplan.planner.search.planner import DEFAULT_BUDGET, Planner
    from ticketplan.policy_files import load_policy

    loaded = load_policy(policy)
    facts = loaded.starting_facts() | _parsed(loaded, options.pairs(given, "--set", "FACT=VALUE"))
    found = Planner(loaded).plan(facts, budget=budget or DEFAULT_BUDGET)
    if as_json:
        emit(found.to_json() | {"facts": facts})
    else:
        _show(loaded, found, facts)


def _parsed(policy: "Policy", given: dict[str, str]) -> dict[str, "Value | None"]:
    from ticketplan.planner.errors import unknown

    facts: dict[str, Value | None] = {}
    for name, text in given.items():
        if name not in policy.facts:
            raise UsageError(f"--set {name}={text}: {unknown('fact', name, policy.facts)}")
        try:
            facts[name] = policy.facts[name].parse(text)
        except ValueError as error:
            if text.lower() != "unknown":
                raise UsageError(f"--set {name}={text}: {error}") from None
            facts[name] = None
    return facts


def _show(policy: "Policy", found: "Plan", facts: dict[str, "Value | None"]) -> None:
    from ticketplan.planner.policy.values import spell

    show(*_HEADLINES[found.status])
    if found.steps:
        rows = table("", "Step", "Cost", "Gives")
        for number, action in enumerate(map(policy.action, found.steps), start=1):
            gives = ", ".join(f"{name}={spell(value)}" for name, value in action.gives.items())
            rows.add_row(str(number), printable(action.name), f"{action.cost:g}", printable(gives))
        show()
        console().print(rows)
        show(f"\nCost: {found.cost:g}")
    if found.goals:
        show(f"Goals kept: {', '.join(found.goals)}")
    for unmet in found.unmet:
        causes = [f"{name}={spell(facts[name])}" for name in unmet.blocked_by]
        causes += [f"the goal {goal}" for goal in unmet.conflicts_with]
        show(f"Not met: {unmet.goal}, blocked by {', '.join(causes)}", "yellow")
    if unknown := [name for name, value in facts.items() if value is None]:
        show(f"Unknown, as they are not set and have no default: {', '.join(unknown)}", "dim")
