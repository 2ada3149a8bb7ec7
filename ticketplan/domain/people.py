"""The members of staff who approve, correct and take over."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ticketplan.domain.agent_state import PendingApproval
from ticketplan.domain.field_groups.staff import Notice
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.expressions.addresses import fold_address

Record = Mapping[str, Any]


@dataclass(frozen=True)
class User:
    name: str
    email: str | None = None
    roles: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    capacity: int | None = None
    """The most unsolved tickets that `assign` gives them."""
    away: bool = False

    def is_called(self, name: str | None) -> bool:
        return name is not None and fold_address(name) in map(fold_address, (self.name, self.email or self.name))


class Approver(NamedTuple):
    role: str | None
    person: str | None


def why_not_approver(user: User, approval: PendingApproval | Approver, ticket: Ticket, requester: Record) -> str | None:
    if _is_the_customer(user, ticket, requester):
        return "nobody approves their own request"
    if approval.person is not None and not user.is_called(approval.person):
        return f"it is for {approval.person} to decide"
    if approval.role is not None and approval.role.lower() not in user.roles:
        return f"it needs the role {approval.role}"
    return None


def recipients(staff: list[User], notice: Notice, ticket: Ticket, requester: Record) -> list[str]:
    """Only users' addresses, so that no template can have a notice for staff sent to a customer."""
    return [
        user.email
        for user in staff
        if user.email and (notice.person or notice.role) and not _is_the_customer(user, ticket, requester)
        if (notice.person is None or user.is_called(notice.person))
        if (notice.role is None or notice.role.lower() in user.roles)
    ]


def _is_the_customer(user: User, ticket: Ticket, requester: Record) -> bool:
    records = (requester, ticket.message.author if ticket.message else {})
    names = (ticket.requester_email, ticket.requester_id, *(one.get(key) for one in records for key in ("email", "id")))
    return any(user.is_called(str(name)) for name in names if name)
