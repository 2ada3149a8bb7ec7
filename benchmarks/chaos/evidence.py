"""What the checker is told from outside Ticketplan: the producer's ledger and the shop's log."""

from dataclasses import dataclass
from typing import NamedTuple

TENANTS = ("amber", "beryl", "coral")


def mark_of(tenant: str) -> str:
    """It is in all of the tenant's texts and addresses, and so belongs in no other tenant's rows."""
    return f"only-{tenant}"


@dataclass(eq=False)
class Sent:
    """An event in the ledger."""

    tenant: str
    raw: bytes
    confirmed: bool = False
    """By the gateway, or by a broker that was not wiped with it inside."""
    folded_by: float | None = None
    """When the gateway said that it was in its ticket, as Unix time."""


class Served(NamedTuple):
    """A look-up that the shop answered, or a write that it applied."""

    tenant: str
    """Whose connection it came on."""
    action: str
    order: str
    key: str | None
    body: dict
    """The look-up's answer, or the write's request."""
