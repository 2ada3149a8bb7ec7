"""Tenants, and the one view across them."""

import re
from datetime import datetime
from typing import NamedTuple

from ticketplan.domain.errors import UsageError
from ticketplan.domain.jobs import TENANT_NAME
from ticketplan.planner.policy.model import Policy
from ticketplan.store import policies
from ticketplan.store.database import Database

DEFAULT_TENANT = "default"


class Schedule(NamedTuple):
    tenant: str
    due_at: datetime | None
    """When its earliest waiting work falls due."""
    alive_at: datetime | None
    """The oldest sign of life among its published work."""
    now: datetime


def create(database: Database, tenant: str, first_policy: Policy) -> bool:
    """False if the tenant was there already."""
    if not re.fullmatch(TENANT_NAME, tenant):
        raise UsageError(f"{tenant!r} cannot name a tenant. Use up to 63 lower-case letters, digits, - and _.")
    with database.transaction(tenant) as transaction:
        if transaction.row("tenants.create") is None:
            return False
        policies.publish(transaction, first_policy, note="the first policy", by="ticketplan")
        return True


def exists(database: Database, tenant: str) -> bool:
    with database.transaction(tenant) as transaction:
        return transaction.row("tenants.find") is not None


def schedules(database: Database) -> list[Schedule]:
    with database.transaction("") as transaction:
        return [Schedule(*row) for row in transaction.rows("tenants.schedule")]
