"""Gathers what the database, the ledger and the shop's log each say of a ticket."""

import hashlib
import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import psycopg
from psycopg import sql

from benchmarks.chaos.evidence import TENANTS, Sent, Served, mark_of

# From the union of all three, so that records whose ticket has gone are seen too.
_TICKETS = """
SELECT k.tenant_id, coalesce(t.subject, k.id::text), t.standing, t.audit_seq, t.audit_head,
    (SELECT json_agg(json_build_array(r.seq, r.kind, r.body, r.hash, a.body) ORDER BY r.seq)
     FROM ticketplan.audit_records r LEFT JOIN ticketplan.audit_attachments a USING (tenant_id, ticket_id, seq)
     WHERE r.tenant_id = k.tenant_id AND r.ticket_id = k.id),
    ARRAY(SELECT id::text FROM ticketplan.events WHERE tenant_id = k.tenant_id AND ticket_id = k.id),
    ARRAY(SELECT body FROM ticketplan.messages WHERE tenant_id = k.tenant_id AND ticket_id = k.id)
FROM (SELECT tenant_id, id FROM ticketplan.tickets
      UNION SELECT tenant_id, ticket_id FROM ticketplan.audit_records
      UNION SELECT tenant_id, ticket_id FROM ticketplan.events) k
LEFT JOIN ticketplan.tickets t USING (tenant_id, id)"""
_TABLES = "SELECT table_name FROM information_schema.columns WHERE table_schema = 'ticketplan' AND column_name = %s"


class Row(NamedTuple):
    seq: int
    kind: str
    body: str
    hash: str
    attachment: str | None


@dataclass
class Dossier:
    tenant: str
    subject: str
    standing: str | None = None
    length: int | None = 0
    head: str | None = None
    rows: list[Row] = field(default_factory=list)
    stored: list[str] = field(default_factory=list)
    """The keys of its rows in the events table."""
    messages: list[str] = field(default_factory=list)
    sent: dict[str, Sent] = field(default_factory=dict)
    """By key."""
    served: list[Served] = field(default_factory=list)

    @cached_property
    def records(self) -> list[dict]:
        return [json.loads(row.body) for row in self.rows]

    def data(self, kind: str) -> list[dict]:
        return [record["data"] for record in self.records if record["kind"] == kind]


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def event_key(raw: bytes) -> str:
    event = json.loads(raw)
    return str(uuid.UUID(sha256(json.dumps([event["source"], event["id"]], separators=(",", ":")))[:32]))


def dossiers(connection: psycopg.Connection, ledger: Iterable[Sent], log: Iterable[Served]) -> Iterator[Dossier]:
    """One for each ticket that any of the three knows. A ticket's id is that of its order."""
    sent, served = defaultdict(dict), defaultdict(list)
    for event in ledger:
        sent[event.tenant, json.loads(event.raw)["subject"]][event_key(event.raw)] = event
    for call in log:
        served[call.tenant, call.order].append(call)
    with connection.cursor("tickets") as cursor:
        for tenant, subject, standing, length, head, rows, stored, messages in cursor.execute(_TICKETS):
            name, rows = (tenant, subject), [Row(*row) for row in rows or ()]
            yield Dossier(
                *name, standing, length, head, rows, stored, messages, sent.pop(name, {}), served.pop(name, [])
            )
    for name in sorted({*sent, *served}):
        yield Dossier(*name, sent=sent[name], served=served[name])


def rows_with_foreign_marks(connection: psycopg.Connection) -> Iterator[tuple[str, str]]:
    """The table and the tenant of each, from every column of every table that has tenants."""
    connection.execute("SET bytea_output = 'escape'")
    query = sql.SQL(
        "SELECT r.tenant_id FROM ticketplan.{} r WHERE EXISTS ("
        "SELECT FROM unnest(%s::text[], %s::text[]) m (tenant, mark)"
        " WHERE m.tenant <> r.tenant_id AND strpos(r::text, m.mark) > 0)"
    )
    marks = [list(TENANTS), list(map(mark_of, TENANTS))]
    for (table,) in connection.execute(_TABLES, ["tenant_id"]).fetchall():
        for (tenant,) in connection.execute(query.format(sql.Identifier(table)), marks):
            yield table, tenant
