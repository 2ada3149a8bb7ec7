"""A specialist's own plan. The rules are kept here, whatever the model asks for: in order, and one at a time."""

from typing import Any

from ticketplan.domain.async_steps import Subtask
from ticketplan.planner.policy.specialists import LONGEST_LIST, Slot

_NAME, _REASON, _NUMBER = Slot(longest=200), Slot(longest=300), Slot(type="integer")

TOOLS: dict[str, tuple[str, dict[str, Slot]]] = {
    "create_plan": ("Write the plan: a few subtasks, in order.", {"subtasks": Slot(longest=200, many=True)}),
    "activate_subtask": ("Start the next subtask.", {"number": _NUMBER}),
    "finish_subtask": ("End the active subtask, and say what it found.", {"outcome": Slot()}),
    "add_subtask": ("Add a subtask at the end of the plan.", {"name": _NAME, "reason": _REASON}),
    "abandon_subtask": ("Give up a subtask that is not done.", {"number": _NUMBER, "reason": _REASON}),
}


class Refused(Exception):
    """The words are for the model. `code` enters the audit chain."""

    def __init__(self, code: str, words: str) -> None:
        super().__init__(words)
        self.code = code


def active(plan: list[Subtask]) -> int | None:
    return next((number for number, one in enumerate(plan, 1) if one.state == "active"), None)


def upcoming(plan: list[Subtask]) -> int | None:
    return next((number for number, one in enumerate(plan, 1) if one.state == "todo"), None)


def allowed(plan: list[Subtask]) -> list[str]:
    """The plan's tools that make sense now. Other tools need an active subtask."""
    if not plan:
        return ["create_plan"]
    more = ["add_subtask"] * (len(plan) < LONGEST_LIST)
    if active(plan):
        return ["finish_subtask", "abandon_subtask", *more]
    return ["activate_subtask", "abandon_subtask", *more] if upcoming(plan) else ["finish_plan", *more]


def hint(plan: list[Subtask]) -> str:
    if not plan:
        return "There is no plan yet. Call create_plan."
    settled = f"{sum(one.state in ('done', 'abandoned') for one in plan)} of {len(plan)} subtasks are settled."
    if number := active(plan):
        return f"{settled} Subtask {number} is active. Work on it, then call finish_subtask."
    if number := upcoming(plan):
        return f"{settled} Call activate_subtask with number {number}."
    return f"{settled} Call finish_plan with the result."


def change(plan: list[Subtask], tool: str, arguments: dict[str, Any]) -> None:
    """For an allowed tool whose arguments have their types. Raises Refused, and then changes nothing."""
    number = arguments.get("number")
    if tool == "create_plan":
        if not arguments["subtasks"] or not all(name.strip() for name in arguments["subtasks"]):
            raise Refused("bad_arguments", "A plan needs at least one subtask, and each needs a name.")
        plan += [Subtask(name=name) for name in arguments["subtasks"]]
        return
    if blank := [name for name, value in arguments.items() if isinstance(value, str) and not value.strip()]:
        raise Refused("bad_arguments", f"{blank[0]} may not be empty.")
    if tool == "add_subtask":
        plan.append(Subtask(name=arguments["name"]))
    elif tool == "finish_subtask":
        [subtask] = (one for one in plan if one.state == "active")
        subtask.state, subtask.note = "done", arguments["outcome"]
    elif tool == "activate_subtask":
        if number is None or number != upcoming(plan):
            raise Refused(
                "out_of_order", f"Subtask {upcoming(plan)} is next. Activate it, or abandon it with a reason."
            )
        plan[number - 1].state = "active"
    elif number is not None and 0 < number <= len(plan) and plan[number - 1].state in ("todo", "active"):
        plan[number - 1].state, plan[number - 1].note = "abandoned", arguments["reason"]
    else:
        raise Refused("out_of_order", f"There is no open subtask {number}.")
