"""How a request names a ticket."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Query

from ticketplan.domain.ticket import Ticket
from ticketplan.gateway.problems import Problem
from ticketplan.store import tickets
from ticketplan.store.database import Transaction


@dataclass(frozen=True)
class TicketName:
    subject: str
    source: str | None

    def find(self, transaction: Transaction) -> Ticket:
        rows = [row for row in tickets.by_subject(transaction, self.subject) if self.source in (None, row.source)]
        if not rows:
            raise Problem(404, f"There is no ticket {self.subject!r}.")
        if len(rows) > 1:
            sources = [row.source for row in rows]
            raise Problem(409, f"Several sources have a ticket {self.subject!r}. Add ?source=.", sources=sources)
        return Ticket.model_validate_json(rows[0].state)


async def _named(
    ticket: Annotated[str, Path(description="Its id in its source, percent-encoded.")],
    source: Annotated[str | None, Query(description="Needed if several sources have that id.")] = None,
) -> TicketName:
    return TicketName(ticket, source)


Named = Annotated[TicketName, Depends(_named)]
