"""A policy as a Mermaid flowchart: facts lead to the actions that need them, and on to the goals that want them."""

from collections.abc import Iterator

from ticketplan.planner.explain.phrases import number
from ticketplan.planner.policy.conditions import Condition
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.values import spell


def mermaid(policy: Policy) -> str:
    # Nodes are numbered, so a policy's names appear only inside quoted labels.
    facts = {name: f"fact{index}" for index, name in enumerate(policy.facts)}
    actions = {action.name: f"action{index}" for index, action in enumerate(policy.actions)}
    lines = [f"{facts[name]}([{_label(name, f'from {fact.source}')}])" for name, fact in policy.facts.items()]
    for action in policy.actions:
        node = actions[action.name]
        notes = [f"cost {number(action.cost)}", *(["needs approval"] if action.approval else [])]
        lines.append(f"{node}[{_label(action.name, ', '.join(notes))}]")
        lines += _arrows(facts, action.needs, "-->", node, "needs")
        lines += (
            f"{node} ==>|{_label(f'gives {spell(value)}')}| {facts[name]}" for name, value in action.gives.items()
        )
    for index, goal in enumerate(policy.goals):
        lines.append(f"goal{index}{{{{{_label(goal.name, f'goal {index + 1}')}}}}}")
        lines += _arrows(facts, goal.when, "-.->", f"goal{index}", "when")
        lines += _arrows(facts, goal.want, "-->", f"goal{index}", "want")
    for index, rule in enumerate(policy.rules):
        lines.append(f"rule{index}[/{_label(rule.name, 'rule')}/]")
        lines += _arrows(facts, rule.when, "-.->", f"rule{index}", "when")
        never = "never without approval" if rule.unless_approved else "never"
        lines.append(f"rule{index} --x|{_label(never)}| {actions[rule.never]}")
    return "flowchart LR\n" + "".join(f"    {line}\n" for line in lines)


def _arrows(facts: dict[str, str], condition: Condition, arrow: str, node: str, verb: str) -> Iterator[str]:
    for index, clause in enumerate(condition.clauses):
        choice = f", choice {index + 1}" if len(condition.clauses) > 1 else ""
        for term in clause:
            values = str(term).removeprefix(f"{term.fact} is ")
            yield f"{facts[term.fact]} {arrow}|{_label(f'{verb} {values}{choice}')}| {node}"


def _label(*lines: str) -> str:
    escaped = (
        "".join(char if char.isalnum() or char in " _,.-" else f"#{ord(char)};" for char in line) for line in lines
    )
    return '"' + "<br>".join(escaped) + '"'
