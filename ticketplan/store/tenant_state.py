"""What a tenant's tickets share: caps, breakers, bounces, people's loads, links and articles.

Whatever is read in order to be changed is read under one lock for the tenant, taken after the tickets' own and held
until the commit. One lock cannot deadlock with itself, and tickets that share nothing never take it.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ticketplan.domain.assignment import Load, Pool
from ticketplan.domain.breakers import Breaker
from ticketplan.domain.drafts import LONGEST_MESSAGE, MOST_MESSAGES, Spoken
from ticketplan.domain.keys import key_of
from ticketplan.domain.knowledge import Hit, Query
from ticketplan.domain.similarity import Neighbour, signs
from ticketplan.domain.strangers import name_key
from ticketplan.domain.ticket import Ticket
from ticketplan.domain.wait_queues import WaitQueue
from ticketplan.store import articles, tickets, users
from ticketplan.store.database import Transaction
from ticketplan.store.search import search

HOUR = timedelta(hours=1)


class StoredTenantState:
    def __init__(self, transaction: Transaction, now: datetime, *, any_bounce: bool = True) -> None:
        self._transaction = transaction
        self._now = now
        self._any_bounce = any_bounce
        self._locked = False

    def lock(self) -> None:
        if not self._locked:
            lock_tenant_state(self._transaction)
            self._locked = True

    def staffed(self) -> bool:
        return self._transaction.row("users.any") is not None

    def ticket(self, key: str) -> Ticket | None:
        return tickets.read(self._transaction, [key]).get(key)

    def others_wait(self, line: WaitQueue, ticket: str) -> bool:
        return self._transaction.row("places.anyone", line=key_of(line.text), ticket=ticket) is not None

    def uses(self, counter: str) -> int:
        return int(self._transaction.row("tenant_state.uses", counter=counter, since=self._now - HOUR).uses)

    def use(self, counters: Sequence[str]) -> None:
        self._transaction.rows("tenant_state.use", counters=list(counters), now=self._now, since=self._now - HOUR)

    def breaker(self, connection: str) -> Breaker | None:
        row = self._transaction.row("tenant_state.breaker", connection=connection)
        return Breaker.model_validate_json(row.state) if row else None

    def set_breaker(self, connection: str, breaker: Breaker | None) -> None:
        if breaker:
            self._transaction.rows("tenant_state.save_breaker", connection=connection, state=breaker.model_dump_json())
        else:
            self._transaction.rows("tenant_state.drop_breaker", connection=connection)

    def bounces(self, address: str) -> bool:
        return self._any_bounce and bounced_at(self._transaction, address) is not None

    def note_bounce(self, address: str) -> None:
        self._transaction.rows("tenant_state.bounce", key=name_key(address), now=self._now)

    def loads(self, pool: Pool) -> list[Load]:
        return users.loads(self._transaction, filter(pool.holds, users.everyone(self._transaction)), dry=pool.dry)

    def note_assignment(self, ticket: str, user: str, *, dry: bool) -> None:
        self._transaction.rows("users.assign", ticket=ticket, name=user, holder=users.DRY * dry + user, dry=dry)

    def search(self, query: Query) -> list[Hit]:
        return search(self._transaction, query)

    def are_current(self, hits: Sequence[Hit]) -> bool:
        return articles.are_current(self._transaction, hits)

    def conversation(self, ticket: str) -> list[Spoken]:
        rows = self._transaction.rows(
            "tenant_state.conversation", ticket=ticket, most=MOST_MESSAGES, longest=LONGEST_MESSAGE
        )
        return [Spoken(role=row.role, text=row.body) for row in reversed(rows)]

    def neighbours(self, ticket: str, kind: str, vector: Sequence[int], since: datetime) -> list[Neighbour]:
        rows = self._transaction.rows("links.nearest", ticket=ticket, kind=kind, signs=signs(vector), since=since)
        return [Neighbour(*row) for row in rows]

    def link(self, ticket: str, kind: str, original: str, vector: Sequence[int] | None) -> None:
        bits = signs(vector) if vector else None
        self._transaction.rows(
            "links.save", ticket=ticket, kind=kind, original=original, signs=bits, vector=vector, now=self._now
        )

    def tell_duplicates(self, original: str, *, solved: bool) -> None:
        self._transaction.rows("links.solve", original=original, solved=solved)

    def retire(self, original: str) -> None:
        self._transaction.rows("links.retire", original=original)

    def hand_on_duplicates(self, original: str, target: str) -> None:
        self._transaction.rows("links.hand_on", original=original, heir=target)


def lock_tenant_state(transaction: Transaction) -> None:
    transaction.rows("tenant_state.lock")


def bounced_at(transaction: Transaction, address: str) -> datetime | None:
    return next(iter(transaction.column("tenant_state.bounced", key=name_key(address))), None)


def forget_bounce(transaction: Transaction, address: str) -> bool:
    """False if mail to it has not bounced."""
    return bool(transaction.rows("tenant_state.forget_bounce", key=name_key(address)))
