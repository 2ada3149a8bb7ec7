"""An export gives each ticket as it stands. A row that differs from the last export's is an update."""

from tickets.events import Created, Event, event_from
from tickets.folding import changed_fields
from tickets.keys import canonical, digest
from tickets.snapshots import same_value
from tickets.ticket import Ticket


def is_row(event: Event) -> bool:
    """A producer's own events never change, and the readers of exports name theirs so."""
    return isinstance(event.data, Created) and event.id == f"{event.subject}/created"


def update_of(before: Event, now: Event, ticket: Ticket) -> Event | None:
    """Its id follows from the row, so that reading the same export again changes nothing."""
    assert isinstance(before.data, Created) and isinstance(now.data, Created)
    emptied = [name for name in changed_fields(before.data) if name not in ("title", "status", "priority")]
    row: dict[str, object] = {name: [] if name == "tags" else None for name in emptied}
    row |= changed_fields(now.data)
    known = {name: value for name, (_, value) in ticket.reported.items()}
    changes = {name: value for name, value in row.items() if not same_value(name, value, known.get(name))}
    if not changes:
        return None
    custom = {name.removeprefix("fields."): changes.pop(name) for name in list(changes) if name.startswith("fields.")}
    name = f"{now.subject[:400]}/changed/{digest(canonical([now.subject, row]))[:32]}"
    envelope = {
        "specversion": "1.0",
        "type": "ticket.updated",
        "id": name,
        "source": now.source,
        "subject": now.subject,
    }
    return event_from(envelope | {"data": changes | ({"fields": custom} if custom else {})})
