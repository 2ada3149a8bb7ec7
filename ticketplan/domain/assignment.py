"""Chooses who gets a ticket."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Self

from ticketplan.domain.keys import canonical
from ticketplan.domain.people import User

Method = Literal["least_load", "round_robin"]

PLENTY = 1_000_000


class Load(NamedTuple):
    user: User
    tickets: int
    """Those assigned to the user that are not solved."""
    assigned_at: datetime | None = None

    @property
    def room(self) -> int:
        if self.user.away:
            return 0
        return PLENTY if self.user.capacity is None else max(0, self.user.capacity - self.tickets)


class Pool(NamedTuple):
    """The users that an `assign` may choose from. All is in lower case."""

    role: str | None
    among: tuple[str, ...]
    skills: tuple[str, ...]
    dry: bool = False
    """Whether the tickets of dry runs count as load."""

    def holds(self, user: User) -> bool:
        named = not self.among or any(map(user.is_called, self.among))
        return named and self.role in (None, *user.roles) and set(self.skills) <= set(user.skills)

    @property
    def text(self) -> str:
        return canonical(self)

    @classmethod
    def from_text(cls, text: str) -> Self:
        role, among, skills, dry = json.loads(text)
        return cls(role, tuple(among), tuple(skills), dry)


def choose(loads: Sequence[Load], method: Method) -> User | None:
    """Ties go to whoever has waited longest for a ticket, and then by name. None if nobody has room."""

    def order(load: Load) -> tuple[int, float, str]:
        last = load.assigned_at.timestamp() if load.assigned_at else 0
        return load.tickets if method == "least_load" else 0, last, load.user.name

    free = [load for load in loads if load.room]
    return min(free, key=order).user if free else None
