"""Customer records: how they are named, merged and matched to a ticket."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Field

from ticketplan.domain.events import Stamp
from ticketplan.domain.field_groups.helpdesk import NEVER
from ticketplan.domain.keys import key_of
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.expressions.addresses import fold_address

IMPORT = ""
"""Stands for `customers import` among a record's sources."""


class Customer(BaseModel):
    values: dict[str, Any] = Field(default_factory=dict)
    stamps: dict[str, Stamp] = Field(default_factory=dict)
    sources: list[str] = Field(default_factory=list)
    """Those that have given this id with this customer's address, and so may change the address."""
    other_sources: list[str] = Field(default_factory=list)
    """Those in which the same id is someone else's."""

    def is_meant(self, source: str, email: object) -> bool:
        """Whether a source that gives this record's id, with that address or none, means this customer."""
        given, own = _address_key(email), self.email_key
        if given and given == own:
            return True
        return source not in self.other_sources and (not given or not own or source in self.known_in)

    def admit(self, source: str, email: object) -> bool:
        """As `is_meant`, and the answer is remembered for when the source gives another address or none."""
        meant = self.is_meant(source, email)
        if meant and _address_key(email):
            self.sources = sorted({source, *self.known_in})
        elif not meant and source not in (IMPORT, *self.other_sources):
            self.other_sources.append(source)
        return meant

    @property
    def known_in(self) -> list[str]:
        """In a record that lists no sources, the stamp tells where its address came from."""
        if self.sources or not self.values.get("email"):
            return self.sources
        return [self.stamps["email"][1] if "email" in self.stamps else IMPORT]

    def merge(self, record: dict[str, Any], stamp: Stamp) -> None:
        """Take what an event says, except where a later event has spoken."""
        for name, value in record.items():
            if stamp > self.stamps.get(name, NEVER):
                self.values[name], self.stamps[name] = value, stamp

    @property
    def email_key(self) -> str | None:
        """Records are found by a digest of the address, so that no index holds it."""
        return _address_key(self.values.get("email"))


def _address_key(email: object) -> str | None:
    address = str(email or "").strip()
    return email_key(address) if address else None


def email_key(email: str) -> str:
    return key_of("email", fold_address(email))


def id_key(customer_id: str) -> str:
    return key_of("id", customer_id.strip())


def record_key(record: dict[str, Any]) -> str | None:
    """A record is kept under the customer's id or, without one, under the address."""
    return id_key(customer_id) if (customer_id := id_of(record)) else _address_key(record.get("email"))


def id_of(record: dict[str, Any]) -> str:
    return str(record.get("id") or "").strip()


def requester_key(ticket: Ticket) -> str:
    """What is said of a customer with neither id nor address belongs to that ticket alone."""
    return record_key({"id": ticket.requester_id, "email": ticket.requester_email}) or ticket.key


def requester_record(ticket: Ticket, by_key: dict[str, Customer], same_address: Iterable[str]) -> dict[str, Any]:
    """The ticket's own record, over the one other record that its address identifies.

    Two ids that share an address are two customers, so neither lends its record to the other. Nor do two customers
    who have the same id in different sources.
    """
    own = requester_key(ticket)
    found = by_key.get(own)
    others = [key for key in same_address if key != own]
    if ticket.requester_id:
        by_address = email_key(ticket.requester_email or "")
        others = [key for key in others if key == by_address and id_of(by_key[key].values) in ("", ticket.requester_id)]
        if found and not found.is_meant(ticket.source, ticket.requester_email):
            found = None
    base = by_key[others[0]].values if len(others) == 1 else {}
    return base | (found.values if found else {})
