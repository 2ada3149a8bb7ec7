"""The outside writes that can rest on a model's reading, with no person to say yes first."""

from collections.abc import Callable, Iterator

from ticketplan.planner.explain.phrases import listing
from ticketplan.planner.policy.fact_uses import Input
from ticketplan.planner.policy.model import Action
from ticketplan.planner.proofs.regression import World
from ticketplan.planner.search.encoding import Test, members, possible, tests_of
from ticketplan.planner.search.goal_groups import Reach
from ticketplan.planner.search.planner import Planner


def unchecked_writes(planner: Planner, is_write: Callable[[Action], bool]) -> Iterator[tuple[Action, str]]:
    """Each with a warning. It errs towards warning, since it does not ask which needs can hold together.

    It takes a policy without its requests, whose `confirm` says the same of each.
    """
    encoding, actions = planner.encoding, planner.policy.actions
    world = World(encoding)
    writes = [index for index in members(_unchecked(world)) if is_write(actions[index])]
    if not writes:
        return
    reach = Reach(encoding, world.values, encoding.allowed())
    triggers = [tests_of(move.needs) for move in encoding.moves]
    for aim in encoding.aims:
        for index in members(reach.groups([aim])[0].actions):
            triggers[index] += tests_of(aim.when)
    for index in writes:
        if sources := sorted(_readings_behind(planner, triggers, actions[index])):
            yield (
                actions[index],
                f"'{actions[index].name}' can write to another system on a model's reading alone, as it rests on"
                f" {listing(sources)}. Give it an approval, or make it a request with a confirm",
            )


def _unchecked(world: World) -> int:
    """The actions that can run on a ticket on which nothing was ever approved."""
    encoding = world.encoding
    free = [move for move in encoding.moves if not encoding.policy.actions[move.index].approval]
    values, found = world.start | world.outside, 0
    while ready := [m for m in free if not found >> m.index & 1 and any(possible(one, values) for one in m.needs)]:
        for move in ready:
            values, found = values | move.sets, found | 1 << move.index
    return found


def _readings_behind(planner: Planner, triggers: list[list[Test]], write: Action) -> Iterator[str]:
    """Follows what sets the write off, and what it sends, back to the models."""
    policy = planner.policy
    seen: set[Input] = set()
    waiting = [("results", write.name)]
    while waiting:
        if (one := waiting.pop()) in seen:
            continue
        seen.add(one)
        waiting += planner.fact_uses.inputs.get(one, ())
        match one:
            case "details", name:
                yield f"the detail {name}"
            case "facts", name if policy.facts[name].source == "text":
                yield f"the text fact {name}"
            case "results", name:
                if policy.action(name).kind == "delegate":
                    yield f"the specialist's answer to {name}"
                for test in triggers[planner.encoding.move_named[name].index]:
                    waiting.append(("facts", test.field.name))
                    if test.field.fact.source == "agent":
                        waiting += (("results", policy.actions[index].name) for index in members(test.givers))
