"""Stored customer records."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ticketplan.domain.customers import IMPORT, Customer, email_key, id_of, record_key
from ticketplan.store.database import Transaction, as_json, as_keys


@contextmanager
def changing(transaction: Transaction, keys: Iterable[str]) -> Iterator[dict[str, Customer]]:
    """Lock the records, creating the new ones, and save them afterwards. Lock tickets first, never after."""
    ids = as_keys(set(keys))
    found = {row.id: Customer.model_validate_json(row.record) for row in transaction.rows("customers.lock", ids=ids)}
    yield found
    rows = [{"id": key, "email_key": customer.email_key, "record": customer} for key, customer in found.items()]
    transaction.rows("customers.save", rows=as_json(rows))


def import_records(transaction: Transaction, records: Sequence[dict[str, Any]]) -> None:
    """Overwrite the given attributes. They stand until an event newer than the last one says otherwise."""
    emails = [email_key(str(record["email"])) if record.get("email") else None for record in records]
    by_email = defaultdict(list)
    for row in transaction.rows("customers.find", ids=[], emails=list(filter(None, emails))):
        by_email[row.email_key].append(row.id)
    targets = []
    for record, email in zip(records, emails, strict=True):
        # A ticket may know this customer by id or by address alone; both must see the import.
        twins = [key for key in by_email[email] if key == email or not record.get("id")] if email else []
        targets.append({*filter(None, [record_key(record)]), *twins})
    by_address = []
    with changing(transaction, set().union(*targets)) as customers:
        for record, email, keys in zip(records, emails, targets, strict=True):
            for key in keys:
                if not id_of(record) or key == email or customers[key].admit(IMPORT, record.get("email")):
                    customers[key].values |= record
                elif email:
                    by_address.append((email, record))
    # Their ids are other people's in some source.
    if by_address:
        with changing(transaction, [key for key, _ in by_address]) as customers:
            for key, record in by_address:
                customers[key].values |= record
