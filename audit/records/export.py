"""The audit log as JSON Lines: the policies, then each ticket's chain, the checkpoints, and the manifest."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ticketplan.audit.records.entries import FORMAT
from ticketplan.audit.records.payloads import Record
from ticketplan.domain.keys import canonical, digest, timestamp
from ticketplan.store import audit, audit_checkpoints
from ticketplan.store.database import Transaction

# The manifest takes several lines when there are many tickets, so that no reader has to hold them all.
HEADS_PER_LINE = 1000

# JSON allows these raw, but some readers end a line at them and terminals obey them.
_AWKWARD = re.compile("[\x7f-\x9f\u2028\u2029]")


def export_lines(transaction: Transaction, *, with_text: bool = True) -> Iterator[str]:
    """Give it a snapshot transaction, so that the manifest describes the same moment as the records."""
    policies = []
    for policy, document in audit.policy_documents(transaction):
        policies.append(policy)
        yield escaped(_policy_line(policy, document))
    yield from map(record_line, audit.records(transaction, with_text=with_text))
    checkpoints = 0
    while rows := audit_checkpoints.after(transaction, checkpoints):
        yield from (escaped(row.body) for row in rows)
        checkpoints = rows[-1].number
    summary = {"policies": policies, "with_text": with_text, "checkpoints": checkpoints}
    yield from _manifest(transaction, summary | {"time": timestamp(audit.began(transaction))})


def recent_decisions(transaction: Transaction, tickets: int) -> Iterator[str]:
    """Those of the newest tickets, after the policies that made them."""
    documents, rows = audit.recent_decisions(transaction, tickets)
    yield from map(_policy_line, documents, documents.values())
    yield from map(record_line, rows)


def ticket_records(transaction: Transaction, ticket: str) -> list[Record]:
    return [json.loads(record_line(row)) for row in audit.of_ticket(transaction, ticket)]


def record_line(row: audit.StoredRecord) -> str:
    """The stored bytes, untouched, with the hash and the attachment added as two more keys."""
    return escaped(f'{row.body[:-1]},"hash":{json.dumps(row.hash)},"attached":{row.attachment or "null"}}}')


def _policy_line(policy: str, document: str) -> str:
    line = {"kind": "policy", "hash": policy, "document": document}
    return canonical(line if (now := digest(document)) == policy else line | {"after_erasure": now})


def _manifest(transaction: Transaction, summary: dict[str, Any]) -> Iterator[str]:
    rows = audit.heads(transaction)
    tickets = records = part = 0
    last = False
    while not last:
        heads = list(islice(rows, HEADS_PER_LINE))
        tickets += len(heads)
        records += sum(head["records"] for head in heads)
        last = len(heads) < HEADS_PER_LINE
        part += 1
        line = {"kind": "manifest", "format": FORMAT, "tenant": transaction.tenant, "part": part}
        line |= {"heads": heads, "last": last}
        if last:
            line |= summary | {"tickets": tickets, "records": records}
        yield escaped(canonical(line | {"hash": digest(canonical(line))}))


def escaped(line: str) -> str:
    return (
        line if line.isascii() and "\x7f" not in line else _AWKWARD.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
    )
