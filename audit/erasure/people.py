"""Who a customer is, and which stored things are theirs or mention them."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ticketplan.domain.customers import IMPORT, Customer, email_key, id_key, id_of
from ticketplan.domain.errors import UsageError
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.store import audit_erasure
from ticketplan.store.database import Transaction

_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[/nrt\"\\]")
_ENVELOPE = ("specversion", "id", "source", "type", "subject", "time")

Users = dict[str, set[str]]
"""The sources that use one id, each with the addresses that it has given for it."""


class Account(NamedTuple):
    source: str
    id: str


@dataclass(frozen=True)
class Person:
    ids: frozenset[str] = frozenset()
    """Those that are nobody else's in any source."""
    emails: frozenset[str] = frozenset()
    whole_address: bool = False
    """They were named by address, so any id that comes with it is theirs. Otherwise two ids are two customers."""
    shared_ids: frozenset[Account] = frozenset()
    """Those that are theirs in these sources only."""
    namesakes: frozenset[Account] = frozenset()
    """Where the same ids are, or may be, other people's."""

    def ids_in(self, source: object) -> frozenset[str]:
        return self.ids | {one.id for one in self.shared_ids if one.source == source}

    def is_named(self, source: str, customer_id: object, email: object) -> bool:
        customer_id, email = _normal(customer_id, email)
        return customer_id in self.ids_in(source) or (email in self.emails and (self.whole_address or not customer_id))

    def wrote(self, source: str, author: object) -> bool:
        return isinstance(author, dict) and self.is_named(source, *_names_of(author))

    @property
    def record_keys(self) -> list[str]:
        return [*map(id_key, self.ids), *map(email_key, self.emails)]


def identify(transaction: Transaction, given: str, source: str | None = None) -> Person:
    """An id brings the addresses that come with it, and an address brings its ids.

    Raises UsageError for an id that may be several people's, unless `source` says whose.
    """
    name, address = _normal(given, given)
    is_address = "@" in address
    if is_address and source:
        raise UsageError("--source goes with a customer's id. An address is the same person's in every source.")
    users: dict[str, Users] = defaultdict(lambda: defaultdict(set))
    for where, customer_id, email in _sightings(transaction, name, address):
        if customer_id:
            users[customer_id][where].update(filter(None, [email]))
    if is_address:
        known = {id_: {one for one in of if address in of[one] or id_ == name} for id_, of in users.items()}
    elif source:
        known = {name: {source}}
    else:
        known = {name: _only_user(name, users[name])}
    ids, emails, shared_ids, namesakes = {name}, {address} if is_address else set(), set(), set()
    for customer_id, sources in known.items():
        if not sources:
            continue
        theirs = _same_person(users[customer_id], sources)
        others = {one for one, addresses in users[customer_id].items() if addresses or one != IMPORT} - theirs
        if others or not sources <= users[customer_id].keys():
            ids.discard(customer_id)
            shared_ids |= {Account(one, customer_id) for one in theirs}
            namesakes |= {Account(one, customer_id) for one in others}
        else:
            ids.add(customer_id)
        if customer_id == name:
            emails = emails.union(*(users[name].get(one, ()) for one in theirs))
    return Person(frozenset(ids), frozenset(emails), is_address, frozenset(shared_ids), frozenset(namesakes))


def without(person: Person, record: Customer) -> Customer | None:
    """What other people keep of the record under one of the person's shared ids."""
    customer_id = id_of(record.values)
    sources = {one.source for one in person.shared_ids if one.id == customer_id}
    said_by = {name: record.stamps[name][1] if name in record.stamps else IMPORT for name in record.values}
    if sources.intersection(record.known_in):
        # It has their address, so what was imported into it is about them.
        sources.add(IMPORT)
    values = {name: value for name, value in record.values.items() if said_by[name] not in sources and name != "id"}
    if not values and (sources & {*said_by.values()}):
        return None
    stamps = {name: stamp for name, stamp in record.stamps.items() if stamp[1] not in sources}
    if stamps and "id" in record.stamps:
        # Without a stamp, it would pass for imported.
        stamps.setdefault("id", min(stamps.values()))
    kept = {"values": {"id": record.values["id"]} | values, "stamps": stamps}
    return record.model_copy(update=kept | {"sources": [one for one in record.sources if one not in sources]})


def _sightings(transaction: Transaction, name: str, address: str) -> Iterator[tuple[str, str, str]]:
    """Each source, with an id and an address that it has given together. Either may be empty."""
    seen = {(source, *_normal(*names)) for _, source, _, *names in audit_erasure.requesters(transaction)}
    for _, source, author, requester, _ in audit_erasure.authors(transaction):
        people = author, requester and requester | {"role": "customer"}
        seen |= {(source, *_normal(*_names_of(one))) for one in people if isinstance(one, dict)}
    yield from seen
    ids = {name, *(customer_id for _, customer_id, email in seen if email == address)}
    ids |= {id_of(record.values) for record in audit_erasure.find_customers(transaction, [], [email_key(address)])}
    for record in audit_erasure.find_customers(transaction, list(map(id_key, ids)), [email_key(address)]):
        customer_id, email = _normal(record.values.get("id"), record.values.get("email"))
        yield from ((source, customer_id, email) for source in record.known_in)
        yield from ((source, customer_id, "") for _, source, _ in record.stamps.values())


def _same_person(users: Users, sources: set[str]) -> set[str]:
    """Those sources, and the others in which an address shows the id to be the same person's."""
    if len(rest := users.keys() - {IMPORT}) == 1 and sources <= users.keys() and not users[min(rest)]:
        # The only system that uses the id gives no address, and an import supplies it.
        return set(users)
    addresses = {address for one in sources for address in users.get(one, ())}
    more = {one for one in users if users[one] & addresses} - sources
    return _same_person(users, sources | more) if more else sources


def _only_user(customer_id: str, users: Users) -> set[str]:
    sources = sorted(one for one in users if users[one] or one != IMPORT)
    if sources and not _same_person(users, {sources[0]}).issuperset(sources):
        raise UsageError(
            f"Nothing was erased, since the id {customer_id} may be different people's in these sources: "
            f"{', '.join(one or 'the imported records' for one in sources)}. "
            f"Choose one, as in --source {shlex.quote(sources[-1])}, or give the customer's address."
        )
    return set(sources)


def _names_of(author: dict[str, Any]) -> tuple[object, object]:
    """Staff are numbered apart from customers, so an equal id means nothing there."""
    return author.get("id") if author.get("role", "customer") == "customer" else None, author.get("email")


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
    ids = person.ids_in(event.get("source"))
    return any(str(value).strip() in ids for value in _leaves(content))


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
