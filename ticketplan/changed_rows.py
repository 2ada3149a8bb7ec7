"""An export gives each ticket as it stands. A row that differs from the last export's is an update."""

from ticketplan.domain.events import Created, Event, event_from
from ticketplan.domain.field_groups.helpdesk import NEVER
from ticketplan.domain.fold import changed_fields
from ticketplan.domain.keys import canonical, digest
from ticketplan.domain.snapshots import same_value
from ticketplan.domain.ticket import Ticket

_CHANGED = "/changed/"
_ENDED = ("solved", "closed")
_NEVER_EMPTY = ("title", "status", "priority")


def is_row(event: Event) -> bool:
    """A producer's own events never change, and the readers of exports name theirs so."""
    return isinstance(event.data, Created) and event.id == f"{event.subject}/created"


def is_another(before: Event, now: Event) -> bool:
    """Two systems may number their tickets alike, and one's row must not update the other's ticket."""
    if getattr(before.data, "body", None) != getattr(now.data, "body", None):
        return True
    if not (isinstance(before.data, Created) and isinstance(now.data, Created) and is_row(now)):
        return False
    said = [(one.body or one.title, one.author.id or one.author.email) for one in (before.data, now.data)]
    return said[0] != said[1]


def update_of(before: Event, now: Event, ticket: Ticket | None) -> Event | None:
    """Its id follows from the row, so that reading any of the exports again changes nothing.

    Only a row that ends the ticket counts again, as it may have been reopened and solved a second time.
    """
    assert isinstance(before.data, Created) and isinstance(now.data, Created)
    first, reported = changed_fields(before.data), ticket.reported if ticket else {}
    row: dict[str, object] = {name: [] if name == "tags" else None for name in first if name not in _NEVER_EMPTY}
    row |= changed_fields(now.data)
    at, status = reported.get("status", (NEVER, None))
    ends_again = _CHANGED in at[2] and now.data.status in _ENDED and status not in _ENDED
    known = first | {name: value for name, (_, value) in reported.items()}
    changes = {name: value for name, value in row.items() if not same_value(name, value, known.get(name))}
    if not changes or (before.data == now.data and not ends_again):
        return None
    custom = {name.removeprefix("fields."): changes.pop(name) for name in list(changes) if name.startswith("fields.")}
    name = now.subject[:400] + _CHANGED + digest(canonical([now.subject, row, ends_again and at]))[:32]
    envelope = {"specversion": "1.0", "type": "ticket.updated", "id": name, "source": now.source}
    return event_from(envelope | {"subject": now.subject, "data": changes | ({"fields": custom} if custom else {})})
