"""Waiting lines. A step that may not start yet takes a place in one, and the clock calls it when there is room."""

import json
from datetime import datetime
from typing import Literal, NamedTuple, Self

from ticketplan.domain.keys import canonical
from ticketplan.domain.stored import Stored

EVERY_STEP = "*"
"""In place of an action's name, when nothing on the ticket can go on."""


class WaitQueue(NamedTuple):
    reason: Literal["paused", "cap", "helpdesk_cap", "outage", "capacity"]
    about: str
    """An action, a connection, or the pool of people to choose from."""

    @property
    def text(self) -> str:
        return canonical(self)

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(*json.loads(text))

    @property
    def awaited(self) -> str:
        return {
            "paused": "the tenant to be resumed" if self.about == EVERY_STEP else f"{self.about} to be resumed",
            "outage": f"the connection {self.about} to answer again",
            "capacity": "someone to have room for it",
        }.get(self.reason, f"room under the hourly cap on {self.about}")


class WaitEntry(Stored):
    line: WaitQueue
    since: datetime
    called: bool = False
    """Its turn has come. It keeps its place until the step starts, in case the room is gone by then."""
