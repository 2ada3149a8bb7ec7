"""Who a customer is, and which stored things are theirs or mention them."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ticketplan.domain.customers import email_key, id_key
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.store import audit_erasure
from ticketplan.store.database import Transaction

_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[/nrt\"\\]")
_ENVELOPE = ("specversion", "id", "source", "type", "subject", "time")


@dataclass(frozen=True)
class Person:
    ids: frozenset[str] = frozenset()
    emails: frozenset[str] = frozenset()
    whole_address: bool = False
    """They were named by address, so any id that comes with it is theirs. Otherwise two ids are two customers."""

    def is_named(self, customer_id: object, email: object) -> bool:
        customer_id, email = _normal(customer_id, email)
        return customer_id in self.ids or (email in self.emails and (self.whole_address or not customer_id))

    def wrote(self, author: object) -> bool:
        """Staff are numbered apart from customers, so an equal id means nothing there."""
        if not isinstance(author, dict):
            return False
        is_customer = author.get("role", "customer") == "customer"
        return self.is_named(author.get("id") if is_customer else None, author.get("email"))

    @property
    def record_keys(self) -> list[str]:
        return [*map(id_key, self.ids), *map(email_key, self.emails)]


def identify(transaction: Transaction, given: str) -> Person:
    """An id brings the addresses that its record and tickets have, and an address brings its ids."""
    name, address = _normal(given, given)
    ids, emails = {name}, {address} if "@" in address else set()

    def note(customer_id: str, email: str) -> None:
        if customer_id == name or email == address:
            ids.add(customer_id)
            emails.add(email)

    for customer in audit_erasure.find_customers(transaction, [id_key(name)], [email_key(address)]):
        note(*_normal(customer.values.get("id"), customer.values.get("email")))
    for _, _, _, customer_id, email in audit_erasure.requesters(transaction):
        note(*_normal(customer_id, email))
    return Person(frozenset(ids - {""}), frozenset(emails - {""}), whole_address=address in emails)


def mentions(raw: bytes, person: Person, tickets: Collection[tuple[str, str]]) -> bool:
    """Whether a quarantined event, which may be broken in any way, names the person or one of the tickets."""
    # Without its NUL bytes, UTF-16 is near enough to find an address in.
    text = _ESCAPE.sub(lambda match: json.loads(f'"{match[0]}"'), raw.replace(b"\0", b"").decode(errors="replace"))
    if _has_word(fold_address(text), person.emails):
        return True
    try:
        event = json.loads(raw, strict=False)
    except (ValueError, RecursionError):
        event = None
    if not (isinstance(event, dict) and "subject" in event):
        return _has_word(text, {*person.ids, *(subject for _, subject in tickets)})
    # Where the structure is known, an id as short as 1 does not take other people's events with it.
    if any(str(event["subject"]) == subject and event.get("source") in (source, None) for source, subject in tickets):
        return True
    content = [value for name, value in event.items() if name not in _ENVELOPE]
    return any(str(value).strip() in person.ids for value in _leaves(content))


def _has_word(text: str, words: Collection[str]) -> bool:
    return any(
        re.search(rf"(?<![\w.@-]){re.escape(word)}(?![\w@-]|\.\w)", text, re.ASCII) for word in words if word in text
    )


def _leaves(values: list[Any]) -> Iterator[object]:
    while values:
        value = values.pop()
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
        else:
            yield value


def _normal(customer_id: object, email: object) -> tuple[str, str]:
    return str(customer_id or "").strip(), fold_address(str(email or ""))
