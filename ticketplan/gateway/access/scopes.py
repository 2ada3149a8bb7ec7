"""What a credential may do: a key by its scopes, a user by their roles."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from ticketplan.domain.people import User

ALL = "all"


class Scope(StrEnum):
    EVENTS = "events"
    CONVERSATION = "conversation"
    READ = "read"
    APPROVE = "approve"
    WORK = "work"
    AUDIT = "audit"
    POLICIES = "policies"
    CONTROLS = "controls"
    A2A = "a2a"
    ACT_AS = "act-as"


ROLES = {
    "viewer": frozenset({Scope.READ, Scope.CONVERSATION}),
    "auditor": frozenset({Scope.READ, Scope.CONVERSATION, Scope.AUDIT}),
    "agent": frozenset({Scope.READ, Scope.CONVERSATION, Scope.WORK}),
    "admin": frozenset(Scope) - {Scope.ACT_AS},
}


@dataclass(frozen=True)
class Caller:
    tenant: str
    scopes: frozenset[Scope]
    user: User | None = None
    key: str | None = None
    """The API key's id."""

    @property
    def name(self) -> str:
        """For the audit log. No user's name has a colon."""
        return self.user.name if self.user else f"key:{self.key}"


def scopes_of(user: User) -> frozenset[Scope]:
    """Any user may answer the approvals that a policy addresses to them."""
    return frozenset({Scope.APPROVE}).union(*(ROLES.get(role, ()) for role in user.roles))


def scopes_named(names: Iterable[str]) -> frozenset[Scope]:
    """A name from a newer release gives nothing."""
    given = set(names)
    return frozenset(scope for scope in Scope if scope in given or ALL in given)
