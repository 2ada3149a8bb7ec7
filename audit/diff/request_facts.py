"""What the facts of a ticket's requests would have been under another policy."""

from collections.abc import Mapping
from typing import Any

from ticketplan.audit.diff.gaps import Gap, Recorded
from ticketplan.planner.expressions.syntax import parse
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.clusters import (
    FAILED,
    GIVEN,
    MET,
    NEEDED,
    NO_OBSTACLE,
    NO_OPTIONS,
    NOT_JUDGEABLE,
    NOT_NEEDED,
    PENDING,
    numbered,
    read_fact,
    unnumbered,
)
from ticketplan.planner.policy.requests.model import Request
from ticketplan.planner.policy.requests.obstacles import obstacles
from ticketplan.planner.policy.values import Value


def request_facts(old: Policy, new: Policy, recorded: Mapping[str, Recorded]) -> dict[str, Recorded | Gap]:
    """Both policies are narrowed to the ticket's requests. The obstacles are left to `with_obstacles`."""
    reads = (read_fact(action.name) for action in new.actions)
    facts: dict[str, Recorded | Gap] = {
        name: {"value": name in recorded and recorded[name]["value"]}
        for name in reads
        if name in new.facts and new.facts[name].source == "record" and new.facts[name].expr is None
    }
    for label, cluster in new.compiled.items():
        name, number = unnumbered(label)
        was = {
            fact.removeprefix(f"{name}."): recorded[numbered(fact, number)]["value"]
            for fact in old.compiled[label].facts
        }
        known = set()
        for result, action in cluster.reads.items():
            fact = numbered(read_fact(action), number if action in cluster.actions else 1)
            facts[fact] = {"value": (is_read := fact in recorded and recorded[fact]["value"])}
            known |= {f"results.{result}"} if is_read else set()
        for part in (*cluster.inputs, "open", "ended", "obstacle"):
            if (fact := numbered(f"{name}.{part}", number)) not in new.facts or part.startswith("results."):
                continue
            is_ready = known.issuperset(cluster.inputs.get(part, ()))
            found = _part(name, part, old.requests[name], new.requests[name], was, is_ready=is_ready)
            known |= {part} if found == GIVEN else set()
            facts[fact] = Gap(found[0], fact, found[1]) if isinstance(found, tuple) else {"value": found}
    return facts


def with_obstacles(policy: Policy, facts: dict[str, Any]) -> dict[str, Any]:
    """An obstacle follows from the other parts, so it is worked out once their gaps are filled."""
    found = obstacles(policy, {name: fact["value"] for name, fact in facts.items()}) if policy.compiled else {}
    return facts | {name: {"value": one} for name, one in found.items() if facts[name]["value"] != NOT_JUDGEABLE}


def is_same(one: str | None, other: str | None) -> bool:
    """Spacing and the kind of quotes do not change an expression."""
    return one == other or bool(one and other and parse(one, expression=True) == parse(other, expression=True))


def _part(
    name: str, part: str, old: Request, new: Request, was: Mapping[str, Value], *, is_ready: bool
) -> Value | tuple[str, tuple[Value, ...]]:
    """Its value, or why the log does not tell and what it may have been."""
    root, _, key = part.partition(".")
    if root == "require":
        that = new.require[int(key) - 1].that
        if at := next((at for at, one in enumerate(old.require, 1) if is_same(one.that, that)), None):
            return was[f"require.{at}"]
        reason = f"the requirement `{' '.join(that.split())}` of {name} is new, and may not have held"
        return (reason, (MET, FAILED)) if is_ready else PENDING
    if root == "approval":
        if "approval" in was and old.approval and new.approval and is_same(old.approval.when, new.approval.when):
            return was["approval"]
        return (f"the approval of {name} has a new `when`", (NEEDED, NOT_NEEDED)) if is_ready else PENDING
    if root == "answers":
        before, wanted = old.collect.get(key), new.collect[key]
        if not (before and is_ready):
            return PENDING
        if before.signature == wanted.signature and is_same(before.choose, wanted.choose):
            return was[part]
        return f"{key} of {name} is collected in another way", (PENDING, GIVEN, *[NO_OPTIONS] * bool(wanted.choose))
    if root == "obstacle":
        # A confirmation that could not be written shows in no other part.
        is_alone = was[part] == NOT_JUDGEABLE and [*was.values()].count(NOT_JUDGEABLE) == 1
        return NOT_JUDGEABLE if is_alone and (old.confirm, old.do) == (new.confirm, new.do) else NO_OBSTACLE
    return was.get(part, False)
