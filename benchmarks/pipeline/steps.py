"""The seven steps as the peers take them: the rows that Ticketplan writes, into the same tables and indexes.

Each is as cheap as it can be made: one prepared statement that commits by itself. The ticket travels with the engine's
own message or state, so no step reads it, locks it or checks its preconditions, and there is no row-level security.
"""

import json
import os
import re
import threading
from datetime import UTC, datetime
from functools import cache
from types import SimpleNamespace

import psycopg

from benchmarks.rig import workload
from ticketplan.audit.records.decisions import recorded_result
from ticketplan.audit.records.entries import Entry, append
from ticketplan.domain.keys import key_of
from ticketplan.planner.search.decisions import decide_on
from ticketplan.planner.search.planner import DEFAULT_BUDGET, Planner

_RECORD = """
WITH recorded AS (
    INSERT INTO audit_records (tenant_id, ticket_id, seq, kind, body, hash)
    VALUES ('default', %(id)s, %(seq)s, %(kind)s, %(body)s, %(hash)s) ON CONFLICT DO NOTHING
), attached AS (
    INSERT INTO audit_attachments (tenant_id, ticket_id, seq, body)
    SELECT 'default', %(id)s, %(seq)s, %(attachment)s::text WHERE %(attachment)s::text IS NOT NULL
    ON CONFLICT DO NOTHING
)"""
_OPEN = f"""{_RECORD}, accepted AS (
    INSERT INTO events (tenant_id, id, ticket_id, raw) VALUES ('default', %(event)s, %(id)s, %(raw)s)
    ON CONFLICT DO NOTHING
), known AS (
    INSERT INTO customers (tenant_id, id, email_key, record) VALUES ('default', %(customer)s, %(customer)s, %(author)s)
    ON CONFLICT DO NOTHING
), posted AS (
    INSERT INTO messages (tenant_id, ticket_id, seq, role, public, body, sent_at)
    VALUES ('default', %(id)s, 1, 'customer', true, %(text)s, now()) ON CONFLICT DO NOTHING
)
INSERT INTO tickets (tenant_id, id, source, subject, state, standing, audit_seq, audit_head)
VALUES ('default', %(id)s, 'shop', %(subject)s, %(state)s, %(standing)s, %(seq)s, %(hash)s)
ON CONFLICT DO NOTHING"""
_SAVE = f"""{_RECORD}
UPDATE tickets
SET state = %(state)s, standing = %(standing)s, audit_seq = %(seq)s, audit_head = %(hash)s, updated_at = now()
WHERE tenant_id = 'default' AND id = %(id)s"""

_own = threading.local()


def ingest(raw):
    event = json.loads(raw)
    data, key = event["data"], key_of(event["source"], event["id"])
    ticket = {"subject": event["subject"], "seq": 0, "head": None, "text": data["body"], "fields": {}, "facts": {}}
    entry = Entry("event", {"event": key, "type": event["type"], "role": "customer", "public": True}, data)
    rows = {"event": key, "raw": raw.encode(), "text": data["body"], "subject": event["subject"]}
    rows |= {"customer": key_of(data["author"]["email"]), "author": json.dumps(data["author"])}
    return _commit(_OPEN, ticket, entry, **rows)


def extract(ticket):
    found = sorted(set(re.findall(workload.ORDER_ID, ticket["text"])))
    facts = dict.fromkeys(_planner().policy.facts, False) | {"has_order": bool(found)}
    entry = Entry("extraction", {"model": "patterns", "details": ["order_id"]}, {"details": {"order_id": found}})
    return _commit(_SAVE, ticket | {"facts": facts}, entry)


def plan(ticket):
    facts = {name: {"value": value, "origin": "record"} for name, value in ticket["facts"].items()}
    decision = decide_on(_planner(), facts, (), DEFAULT_BUDGET)
    entry = Entry("decision", {"policy": _planner().policy.hash, "facts": facts} | recorded_result(decision))
    return _commit(_SAVE, ticket | {"steps": list(decision.steps)}, entry)


def act(ticket):
    name, *rest = ticket["steps"]
    after, fields = ticket["facts"] | _planner().policy.action(name).gives, workload.UPDATES[name]
    data = {"action": name, "do": "update", "outcome": "done", "before": ticket["facts"], "after": after}
    changed = {"steps": rest, "facts": after, "fields": ticket["fields"] | fields}
    return _commit(_SAVE, ticket | changed, Entry("action", data, {"fields": fields}))


@cache
def _planner():
    return Planner(workload.policy())


def _commit(statement, ticket, entry, **rows):
    if not hasattr(_own, "connection"):
        options = "-c search_path=ticketplan"
        _own.connection = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True, options=options)
    key, names = key_of("shop", ticket["subject"]), SimpleNamespace(source="shop", subject=ticket["subject"])
    chain = SimpleNamespace(
        key=key, ticket=names, audit_seq=ticket["seq"], audit_head=ticket["head"], records=[], attachments=[]
    )
    append(chain, "default", entry, datetime.now(UTC))
    ticket = ticket | {"seq": chain.audit_seq, "head": chain.audit_head}
    rows |= chain.records[0] | {"id": key, "attachment": chain.attachments[0]["body"] if chain.attachments else None}
    rows |= {"state": json.dumps(ticket), "standing": "done" if ticket.get("steps") == [] else "working"}
    _own.connection.execute(statement, rows, prepare=True)
    return ticket
