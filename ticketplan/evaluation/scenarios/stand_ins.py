"""Stands in for a tenant's other tickets, users and articles. A scenario has no caps, and opens no breaker."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ticketplan.domain.assignment import Load, Pool
from ticketplan.domain.breakers import Breaker
from ticketplan.domain.drafts import Spoken
from ticketplan.domain.extraction import Value
from ticketplan.domain.keys import Taken
from ticketplan.domain.knowledge import Hit, Query
from ticketplan.domain.similarity import Neighbour
from ticketplan.domain.ticket import Ticket
from ticketplan.domain.wait_queues import WaitQueue

_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass
class ScenarioKeys:
    taken: dict[str, tuple[str, str | None]] = field(default_factory=dict)
    """By key, the ticket and the call."""
    denied: dict[str, str] = field(default_factory=dict)

    def find(self, keys: Iterable[str], call: str | None = None) -> list[Taken]:
        found = ((key, *self.taken[key]) for key in keys if key in self.taken)
        return [Taken(key, ticket, True, theirs == call, _LONG_AGO) for key, ticket, theirs in found]

    def take(self, key: str, ticket: str, call: str | None = None) -> bool:
        free = key not in self.taken
        self.taken.setdefault(key, (ticket, call))
        return free

    def give_back(self, key: str, ticket: str) -> None:
        self.taken.pop(key, None)

    def complete(self, keys: Iterable[str], undone: Iterable[str]) -> None:
        for key in undone:
            self.taken.pop(key, None)

    def deny(self, keys: Iterable[str], ticket: str) -> None:
        self.denied |= dict.fromkeys(keys, ticket)

    def denied_on(self, keys: Iterable[str]) -> set[str]:
        return {self.denied[key] for key in keys if key in self.denied}

    def sealed(self, slots: Iterable[str]) -> dict[str, Value]:
        return {}


@dataclass
class ScenarioTenantState:
    anyone_to_ask: bool = False
    users: list[Load] = field(default_factory=list)
    duplicate_of: str | None = None
    articles: list[Hit] = field(default_factory=list)

    def search(self, query: Query) -> list[Hit]:
        return sorted(self.articles, key=lambda hit: -hit.score)[: query.top]

    def are_current(self, hits: Sequence[Hit]) -> bool:
        return all(hit in self.articles for hit in hits)

    def conversation(self, ticket: str) -> list[Spoken]:
        return []

    def ticket(self, key: str) -> Ticket | None:
        return None

    def staffed(self) -> bool:
        return self.anyone_to_ask

    def loads(self, pool: Pool) -> list[Load]:
        return [load for load in self.users if pool.holds(load.user)]

    def neighbours(self, ticket: str, kind: str, vector: Sequence[int], since: datetime) -> list[Neighbour]:
        return [Neighbour(self.duplicate_of, self.duplicate_of, vector)] if self.duplicate_of else []

    def others_wait(self, line: WaitQueue, ticket: str) -> bool:
        return False

    def uses(self, counter: str) -> int:
        return 0

    def breaker(self, connection: str) -> Breaker | None:
        return None

    def bounces(self, address: str) -> bool:
        return False

    def _forget(self, *_: object, **__: object) -> None:
        """No other ticket will ask."""

    lock = use = set_breaker = note_bounce = note_assignment = _forget
    link = tell_duplicates = retire = hand_on_duplicates = _forget
