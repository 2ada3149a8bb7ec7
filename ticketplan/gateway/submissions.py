"""Events that the gateway writes for a caller who speaks another protocol."""

import json
from collections.abc import Sequence
from typing import Any

from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import parse_event
from ticketplan.gateway.guard import Visit
from ticketplan.gateway.problems import Problem
from ticketplan.service.ingestion import Arrival

MAX_TEXT = 100_000


def arrival(source: str, ticket: str, event_id: str, kind: str, data: dict[str, Any]) -> Arrival:
    """What is malformed is refused and not quarantined, since the caller is there to hear why."""
    envelope = {"specversion": "1.0", "id": event_id, "source": source, "subject": ticket, "type": f"ticket.{kind}"}
    raw = json.dumps(envelope | {"data": data}, ensure_ascii=False).encode(errors="replace")
    try:
        return Arrival(parse_event(raw), raw)
    except InvalidEventError as error:
        raise Problem(422, f"This cannot go into a ticket: {error}.") from None


async def submit(visit: Visit, arrivals: Sequence[Arrival]) -> bool:
    """Commits them together. False if they were all known."""
    for one in arrivals:
        one.event.traceparent = visit.traceparent
    fates = await visit.services.intake.take(visit.caller.tenant, arrivals)
    for fate in fates:
        if fate.refused:
            raise Problem(422, f"This went to quarantine: {fate.refused.reason}.")
    return any(fate.outcome == "accepted" for fate in fates)
