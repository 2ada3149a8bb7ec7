"""What the checker is told from outside Ticketplan. Moments are Unix time."""

from dataclasses import dataclass
from typing import NamedTuple

TENANTS = ("amber", "beryl", "coral")
LEAD, AGENT = "lead-1", "agent-1"
"""Each tenant's staff. Only the first may approve."""
ERASED = "to-be-erased"
"""It is in the id and the address of each customer whom the run erases."""


def mark_of(tenant: str) -> str:
    """It is in all of the tenant's texts and addresses, and so belongs in no other tenant's rows."""
    return f"only-{tenant}"


def order_of(subject: str) -> str:
    """A ticket's id is that of its order, with `+` after it for a second ticket."""
    return subject.removesuffix("+")


@dataclass(eq=False)
class Sent:
    """An event in the ledger."""

    tenant: str
    raw: bytes
    confirmed: bool = False
    """By the gateway, or by a broker that was not wiped with it inside."""
    accepted_at: float | None = None
    """When the gateway first answered 202, to a short list or a long one."""


class Served(NamedTuple):
    """A look-up that the shop answered, or a write that it applied."""

    tenant: str
    """Whose connection it came on."""
    action: str
    order: str
    key: str | None
    body: dict
    """The look-up's answer, or the write's request."""
    at: float


@dataclass(eq=False)
class Act:
    """What one of the staff asked of a ticket."""

    tenant: str
    order: str
    user: str
    verb: str
    facts: dict
    began: float
    accepted: bool | None = None
    """None if no answer came."""


class Cause(NamedTuple):
    """Something that the run did, and that may leave a write in doubt."""

    what: str
    """`cut` may have cut a call off. `restore` lasts until all is caught up with, and `rollback` is the time that it
    took back. Or `erasure`."""
    began: float
    ended: float
    order: tuple[str, str] | None = None
    """The tenant and the order, if it struck only one."""


class Evidence(NamedTuple):
    ledger: list[Sent]
    served: list[Served]
    acts: list[Act]
    causes: list[Cause]
    listed: set[tuple[str, str]]
    """The tenants and tickets that the API shows as needing a person, at the end."""
