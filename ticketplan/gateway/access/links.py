"""One-time sign-in links. Of a link's code, only its hash is stored."""

import re
import secrets
from datetime import timedelta

from ticketplan.domain.keys import digest
from ticketplan.domain.people import User
from ticketplan.store import credentials, policies, users
from ticketplan.store.credentials import Login
from ticketplan.store.database import Database, Transaction

PATH = "/console/enter"
LASTS = timedelta(hours=12)

_CODE = re.compile(r"(?P<tenant>[a-z0-9_-]{1,63})\.[\w-]{43}", re.ASCII)


def create(transaction: Transaction, address: str, user: User | None = None) -> str:
    """With no user it is for `owner`, who is made only when it is opened: a tenant with users asks them questions."""
    code = f"{transaction.tenant}.{secrets.token_urlsafe(32)}"
    credentials.add_sign_in_link(transaction, digest(code), user, LASTS)
    return f"{address.rstrip('/')}{PATH}?code={code}"


def redeem(database: Database, code: str) -> tuple[str, Login] | None:
    """Gives the tenant too."""
    if not (parts := _CODE.fullmatch(code)):
        return None
    with database.transaction(parts["tenant"]) as transaction:
        if (name := credentials.use_sign_in_link(transaction, digest(code), users.OWNER)) is None:
            return None
        if credentials.login(transaction, name) is None:
            users.save(transaction, name, None, _every_role(transaction))
        credentials.ensure_login(transaction, name)
        login = credentials.login(transaction, name)
    return (parts["tenant"], login) if login else None


def _every_role(transaction: Transaction) -> list[str]:
    approvals = (action.approval for action in policies.published(transaction).actions)
    return ["admin", "lead", *(one.role for one in approvals if one and one.role and users.is_a_name(one.role))]
