"""The two sides of a chat."""

import json
from typing import Any, NamedTuple, Protocol, Self

from ticketplan.audit.records.payloads import Record
from ticketplan.domain.errors import UsageError
from ticketplan.domain.ticket import Ticket
from ticketplan.evaluation.scenarios.format import Turn
from ticketplan.planner.policy.model import Policy

SOURCE = "chat"


class Customer(NamedTuple):
    record: dict[str, Any]
    verified: bool

    @classmethod
    def of(cls, email: str, written: dict[str, str], verified: bool) -> Self:
        if "@" not in email:
            raise UsageError(f"--email {email}: give an address, such as customer@example.test.")
        values = {key: value if key == "id" else _typed(value) for key, value in written.items()}
        return cls({"id": None} | values | {"email": email.strip()}, verified)


class Desk(Protocol):
    """Where the customer's ticket is worked."""

    policy: Policy
    ticket: Ticket
    replies: list[str]

    def play(self, turn: Turn) -> list[Record]:
        """Goes on until the ticket is at rest, and gives what has happened since the last turn."""

    def new_ticket(self) -> None: ...


def _typed(written: str) -> Any:
    """So that an expression can compare `orders=3` with a number."""
    try:
        return json.loads(written, parse_constant=str)
    except ValueError:
        return written
