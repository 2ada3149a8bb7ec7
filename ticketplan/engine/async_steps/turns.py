"""Takes a specialist's turn. The model only asks; what it may do is decided here."""

from typing import Any

from ticketplan.actions.specialists import plans
from ticketplan.actions.specialists.plans import Refused
from ticketplan.audit.records import payloads
from ticketplan.domain.async_steps import Recollection, SpecialistRun, SpecialistTurn
from ticketplan.engine.async_steps import tools
from ticketplan.engine.async_steps.team import Team

MOST_REFUSALS = 3


def take_turn(team: Team, run: SpecialistRun, turn: SpecialistTurn) -> None:
    attached: dict[str, Any] = {"hint": team.briefing(run).hint}
    run.turns += 1
    for one in team.lineage(run):
        one.tokens += turn.usage.tokens
    data: payloads.SpecialistDetails = {"turn": run.turns, "model": turn.model, "usage": turn.usage.model_dump()}
    if turn.is_hopeless:
        team.record(run, "turn", data | {"refused": "no_answer"}, attached)
        team.end(run, "failed", reason=str(turn.problem))
        return
    if turn.tool:
        attached |= {"tool": turn.tool, "arguments": turn.arguments, "why": turn.why}
    try:
        tool = _permitted(team, run, turn)
    except Refused as refusal:
        # The tool's name may be anything, and so stays out of the chain.
        team.record(run, "turn", data | {"refused": refusal.code}, attached | {"error": str(refusal)})
        run.refusals += 1
        if run.refusals >= MOST_REFUSALS:
            team.end(run, "misbehaved")
        else:
            team.go_on(run, Recollection(tool=turn.tool, error=f"Refused. {refusal}"))
        return
    run.refusals = 0
    team.record(run, "turn", data | {"tool": tool}, attached)
    _carry_out(team, run, tool, turn.arguments)


def _permitted(team: Team, run: SpecialistRun, turn: SpecialistTurn) -> str:
    """A change of the plan is made here, since only making it shows whether it is in order. Raises Refused."""
    if turn.tool is None:
        raise Refused("not_a_call", f"That was not a tool call: {turn.problem}.")
    team.briefing(run).check(turn.tool, turn.arguments)
    if turn.tool in plans.TOOLS:
        plans.change(run.subtasks, turn.tool, turn.arguments)
        return turn.tool
    for number, earlier in enumerate(run.memory, 1):
        if (earlier.tool, earlier.arguments, earlier.error) == (turn.tool, turn.arguments, None):
            raise Refused("repeat", f"You have made this call. Its result is in step {number}.")
    return turn.tool


def _carry_out(team: Team, run: SpecialistRun, tool: str, arguments: dict[str, Any]) -> None:
    if tool in ("finish", "finish_plan"):
        team.end(run, "done", arguments)
    elif tool in plans.TOOLS:
        states: payloads.SpecialistDetails = {"change": tool, "states": [one.state for one in run.subtasks]}
        team.record(run, "plan", states, {"subtasks": [one.model_dump() for one in run.subtasks]})
        team.go_on(run, Recollection(tool=tool, arguments=arguments))
    elif limit := team.limit_reached(run):
        team.end(run, limit)
    elif tool == "delegate":
        team.begin(((one["specialist"], one["task"]) for one in arguments["tasks"]), run)
    else:
        tools.start(team, run, tool, arguments)
