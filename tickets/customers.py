"""Customer records: how they are named, merged and matched to a ticket."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Field

from planner.addresses import fold_address
from tickets.events import Stamp
from tickets.keys import key_of
from tickets.ticket import NEVER, Ticket


class Customer(BaseModel):
    values: dict[str, Any] = Field(default_factory=dict)
    stamps: dict[str, Stamp] = Field(default_factory=dict)

    def merge(self, record: dict[str, Any], stamp: Stamp) -> None:
        """Take what an event says, except where a later event has spoken."""
        for name, value in record.items():
            if stamp > self.stamps.get(name, NEVER):
                self.values[name], self.stamps[name] = value, stamp

    @property
    def email_key(self) -> str | None:
        """Records are found by a digest of the address, so that no index holds it."""
        email = str(self.values.get("email") or "").strip()
        return email_key(email) if email else None


def email_key(email: str) -> str:
    return key_of("email", fold_address(email))


def id_key(customer_id: str) -> str:
    return key_of("id", customer_id.strip())


def record_key(record: dict[str, Any]) -> str | None:
    """A record is kept under the customer's id or, without one, under the address."""
    customer_id, email = (str(record.get(name) or "").strip() for name in ("id", "email"))
    return id_key(customer_id) if customer_id else email_key(email) if email else None


def requester_key(ticket: Ticket) -> str:
    """What is said of a customer with neither id nor address belongs to that ticket alone."""
    return record_key({"id": ticket.requester_id, "email": ticket.requester_email}) or ticket.key


def requester_record(ticket: Ticket, by_key: dict[str, Customer], same_address: Iterable[str]) -> dict[str, Any]:
    """The ticket's own record, over the one other record that its address identifies.

    Two ids that share an address are two customers, so neither lends its record to the other.
    """
    own = requester_key(ticket)
    others = [key for key in same_address if key != own]
    if ticket.requester_id:
        others = [key for key in others if key == email_key(ticket.requester_email or "")]
    base = by_key[others[0]].values if len(others) == 1 else {}
    return base | (by_key[own].values if own in by_key else {})
