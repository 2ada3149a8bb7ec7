"""Works a ticket's history back from its present state, so that each change is told with its own author and time."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from ticketplan.connectors.event_builders import event
from ticketplan.domain.events import Event

State = Mapping[str, Any]


class Step(NamedTuple):
    """In the helpdesk's names. Where the field is a list, `old` was taken out of it and `new` put in."""

    id: str
    time: datetime
    by: dict[str, Any]
    field: str
    old: Any
    new: Any


def replay(
    source: str, ticket: str, present: State, steps: Sequence[Step], translate: Callable[[State], dict[str, Any]]
) -> tuple[dict[str, Any], list[Event]]:
    """The data that the ticket was created with, and a `ticket.updated` for each step that `translate` can see.

    Read `present` before the steps. A step in between then does no harm.
    """
    state = present
    for step in reversed(steps):
        state = _moved(state, step.field, step.new, step.old)
    first = before = translate(state)
    events = []
    for step in steps:
        state = _moved(state, step.field, step.old, step.new)
        after = translate(state)
        if changed := {name: value for name, value in after.items() if before.get(name) != value}:
            events.append(event(source, "updated", ticket, step.id, step.time, as_data(changed) | {"author": step.by}))
        before = after
    return as_data(first), events


def as_data(fields: State) -> dict[str, Any]:
    """From the names of a snapshot, such as `fields.Order`, to those of an event."""
    data: dict[str, Any] = {}
    for name, value in fields.items():
        if name.startswith("fields."):
            data.setdefault("fields", {})[name.removeprefix("fields.")] = value
        else:
            data[name] = value
    return data


def _moved(state: State, field: str, old: Any, new: Any) -> State:
    if not isinstance(state.get(field), list):
        return {**state, field: new}
    kept = [value for value in state[field] if value not in (old, new)]
    return {**state, field: [*kept, new] if new else kept}
