"""Gathers what the database and the evidence each say of an order and its tickets."""

import hashlib
import heapq
import itertools
import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from typing import NamedTuple

import psycopg
from psycopg import sql

from benchmarks.chaos.checker.story import POSTS
from benchmarks.chaos.evidence import ERASED, TENANTS, Act, Cause, Evidence, Sent, Served, mark_of, order_of

# From the union of all three, so that records whose ticket has gone are seen too.
_TICKETS = """
SELECT k.tenant_id, coalesce(t.subject, k.id::text) COLLATE "C", t.standing, t.audit_seq, t.audit_head,
    (SELECT json_agg(json_build_array(r.seq, r.kind, r.body, r.hash, a.body) ORDER BY r.seq)
     FROM ticketplan.audit_records r LEFT JOIN ticketplan.audit_attachments a USING (tenant_id, ticket_id, seq)
     WHERE r.tenant_id = k.tenant_id AND r.ticket_id = k.id),
    (SELECT json_agg(json_build_array(seq, public AND role <> 'customer', body))
     FROM ticketplan.messages WHERE tenant_id = k.tenant_id AND ticket_id = k.id),
    ARRAY(SELECT id::text FROM ticketplan.events WHERE tenant_id = k.tenant_id AND ticket_id = k.id)
FROM (SELECT tenant_id, id FROM ticketplan.tickets
      UNION SELECT tenant_id, ticket_id FROM ticketplan.audit_records
      UNION SELECT tenant_id, ticket_id FROM ticketplan.events) k
LEFT JOIN ticketplan.tickets t USING (tenant_id, id) ORDER BY 1, 2"""
_TABLES = "SELECT table_name FROM information_schema.columns WHERE table_schema = 'ticketplan' AND column_name = %s"


class Row(NamedTuple):
    seq: int
    kind: str
    body: str
    hash: str
    attachment: str | None


class Message(NamedTuple):
    seq: int
    is_reply: bool
    body: str

    @property
    def steps(self) -> list[str]:
        """Those whose texts it has. One reply may gather several, and a stock text is no step's."""
        return [name for text in self.body.split("\n\n") if (name := text.partition(":")[0]) in POSTS]


@dataclass
class Ticket:
    subject: str
    standing: str | None = None
    length: int | None = 0
    head: str | None = None
    rows: list[Row] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    stored: list[str] = field(default_factory=list)
    """The keys of its rows in the events table."""
    listed: bool = False
    """As needing a person."""

    @cached_property
    def records(self) -> list[dict]:
        return [json.loads(row.body) | {"attached": json.loads(row.attachment or "{}")} for row in self.rows]

    def data(self, kind: str) -> list[dict]:
        return [record["data"] for record in self.records if record["kind"] == kind]


@dataclass
class Dossier:
    tenant: str
    order: str
    tickets: list[Ticket] = field(default_factory=list)
    sent: dict[str, Sent] = field(default_factory=dict)
    """By key."""
    served: list[Served] = field(default_factory=list)
    acts: list[Act] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    """Those that struck this order, or every one."""

    @cached_property
    def records(self) -> list[dict]:
        """Of all its tickets, by time."""
        return list(heapq.merge(*(ticket.records for ticket in self.tickets), key=moment_of))

    def data(self, kind: str) -> list[dict]:
        return [record["data"] for record in self.records if record["kind"] == kind]

    def struck(self, what: str, began: float = 0, ended: float = float("inf")) -> bool:
        """Whether the run did that to it at any moment between the two."""
        return any(one.what == what and one.began <= ended and began <= one.ended for one in self.causes)


def moment_of(record: dict) -> float:
    return datetime.fromisoformat(record["time"]).timestamp()


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def event_key(raw: bytes) -> str:
    event = json.loads(raw)
    return str(uuid.UUID(sha256(json.dumps([event["source"], event["id"]], separators=(",", ":")))[:32]))


def dossiers(connection: psycopg.Connection, evidence: Evidence) -> Iterator[Dossier]:
    """One for each order that the database or the evidence knows."""
    sent = _grouped(evidence.ledger, lambda one: (one.tenant, order_of(json.loads(one.raw)["subject"])))
    served, acts = (_grouped(log, lambda one: (one.tenant, one.order)) for log in (evidence.served, evidence.acts))
    causes = _grouped(evidence.causes, lambda one: one.order)

    def dossier(name: tuple[str, str], found: Iterable[tuple]) -> Dossier:
        tickets = []
        for tenant, subject, standing, length, head, rows, messages, stored in found:
            rows, messages = [Row(*one) for one in rows or ()], [Message(*one) for one in messages or ()]
            listed = (tenant, subject) in evidence.listed
            tickets.append(Ticket(subject, standing, length, head, rows, messages, stored, listed))
        ledger = {event_key(one.raw): one for one in sent.pop(name, ())}
        return Dossier(*name, tickets, ledger, served.pop(name, []), acts[name], causes[name] + causes[None])

    with connection.cursor("tickets") as cursor:
        for name, found in itertools.groupby(cursor.execute(_TICKETS), lambda row: (row[0], order_of(row[1]))):
            yield dossier(name, found)
    for name in sorted({*sent, *served}):
        yield dossier(name, ())


def marked_rows(connection: psycopg.Connection) -> Iterator[tuple[str, str, str]]:
    """The count, what is wrong and the tenant, from every column of every table that has tenants."""
    connection.execute("SET bytea_output = 'escape'")
    query = sql.SQL(
        "SELECT r.tenant_id, m.mark FROM (SELECT tenant_id, t::text AS said FROM ticketplan.{} t OFFSET 0) r "
        "JOIN unnest(%s::text[], %s::text[]) m (tenant, mark) ON m.tenant <> r.tenant_id AND strpos(said, m.mark) > 0"
    )
    marks = [[*TENANTS, ""], [*map(mark_of, TENANTS), ERASED]]
    for (table,) in connection.execute(_TABLES, ["tenant_id"]).fetchall():
        for tenant, mark in connection.execute(query.format(sql.Identifier(table)), marks):
            if mark == ERASED:
                yield "not_erased", f"a row of {table} names an erased customer", tenant
            else:
                yield "cross_tenant", f"a row of {table} has another tenant's mark", tenant


def _grouped(things: Iterable, key) -> defaultdict[object, list]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return groups
