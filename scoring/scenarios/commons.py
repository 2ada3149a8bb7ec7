"""Stands in for a tenant's other tickets, users and articles. A scenario has no caps, and opens no breaker."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from tickets.assigning import Load, Pool
from tickets.breakers import Breaker
from tickets.drafts import Spoken
from tickets.knowledge import Hit, Query
from tickets.lines import Line
from tickets.similarity import Neighbour


class OnceKeys(set[str]):
    def taken(self, key: str) -> bool:
        return key in self

    def take(self, key: str, ticket: str) -> bool:
        free = key not in self
        self.add(key)
        return free

    def give_back(self, key: str, ticket: str) -> None:
        self.discard(key)


@dataclass
class Surroundings:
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

    def staffed(self) -> bool:
        return self.anyone_to_ask

    def loads(self, pool: Pool) -> list[Load]:
        return [load for load in self.users if pool.holds(load.user)]

    def neighbours(self, ticket: str, kind: str, vector: Sequence[int], since: datetime) -> list[Neighbour]:
        return [Neighbour(self.duplicate_of, self.duplicate_of, vector)] if self.duplicate_of else []

    def others_wait(self, line: Line, ticket: str) -> bool:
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
