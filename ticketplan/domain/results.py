"""When what a read has answered stops counting."""

from ticketplan.domain.agent_state import AgentState
from ticketplan.planner.policy.model import Policy


def expire(agenda: AgentState, name: str, policy: Policy) -> None:
    """What the agent remembers of having read it goes too, or no plan would read it again."""
    agenda.expired[name] = agenda.results.pop(name)
    given = policy.action(name).gives
    agenda.memory = {slot: value for slot, value in agenda.memory.items() if slot.partition("@")[0] not in given}


def expire_at_message(agenda: AgentState, policy: Policy) -> None:
    for action in policy.actions if agenda.results else ():
        result = agenda.results.get(action.name)
        is_read = result and not (result.wrote or result.simulated) and action.kind != "search"
        if result and is_read and (result.stale or not action.fresh_for):
            expire(agenda, action.name, policy)
