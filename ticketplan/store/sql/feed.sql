-- A dump that is restored elsewhere keeps its rows' txid while the cluster's own ids start again. Such a row's xmin
-- differs from its txid, which keeps it from passing for a new one.

-- name: now
SELECT pg_current_snapshot()::text AS snapshot;

-- name: cut
SELECT txid::text FROM audit_records r WHERE r.txid >= %(since)s::xid8 AND r.txid < %(below)s::xid8
ORDER BY r.txid OFFSET %(most)s LIMIT 1;

-- name: overtaken
SELECT max(p.txid::text::numeric) AS txid FROM audit_records r,
    LATERAL (SELECT txid, xmin FROM audit_records WHERE ticket_id = r.ticket_id AND seq = r.seq - 1 OFFSET 0) p
WHERE ((r.txid >= %(since)s::xid8 AND r.txid < %(below)s::xid8) OR r.txid = ANY (%(late)s::xid8[]))
  AND r.txid <> ALL (%(running)s::xid8[]) AND r.xmin = r.txid::xid
  AND p.txid >= %(below)s::xid8 AND p.txid < %(goal)s::xid8 AND p.xmin = p.txid::xid;

-- name: records
SELECT ticket_id::text AS ticket, seq, txid::text, body FROM audit_records r
WHERE ((r.txid >= %(since)s::xid8 AND r.txid < %(below)s::xid8) OR r.txid = ANY (%(late)s::xid8[]))
  AND r.txid <> ALL (%(running)s::xid8[]) AND r.xmin = r.txid::xid
LIMIT %(limit)s;

-- name: records_of
-- What was restored is older than any horizon but the very start.
SELECT ticket_id::text AS ticket, seq, txid::text, body
FROM unnest(%(tickets)s::uuid[]) AS key, LATERAL (SELECT *, xmin FROM audit_records WHERE ticket_id = key OFFSET 0) r
WHERE CASE WHEN r.xmin <> r.txid::xid THEN %(since)s::numeric = 0 ELSE
    ((r.txid >= %(since)s::text::xid8 AND r.txid < %(below)s::xid8) OR r.txid = ANY (%(late)s::xid8[]))
    AND r.txid <> ALL (%(running)s::xid8[]) END
LIMIT %(limit)s;

-- name: notes
SELECT n.ticket_id::text AS ticket, n.seq, n.number, n.kind, n.body, n.made_at, t.source, t.subject
FROM stream_notes n, LATERAL (SELECT source, subject FROM tickets WHERE id = n.ticket_id OFFSET 0) t
WHERE ((n.txid >= %(since)s::xid8 AND n.txid < %(below)s::xid8) OR n.txid = ANY (%(late)s::xid8[]))
  AND n.txid <> ALL (%(running)s::xid8[]) AND n.xmin = n.txid::xid
  AND (%(tickets)s::uuid[] IS NULL OR n.ticket_id = ANY (%(tickets)s::uuid[]));

-- name: plans
-- For each ticket, what says how far its plan had come before that record.
SELECT key::text AS ticket, r.seq, r.body FROM unnest(%(tickets)s::uuid[], %(seqs)s::integer[]) AS n (key, first),
    LATERAL (SELECT seq FROM audit_records WHERE ticket_id = key AND seq < first AND kind = 'decision'
             ORDER BY seq DESC LIMIT 1) d,
    LATERAL (SELECT seq, body FROM audit_records WHERE ticket_id = key AND seq >= d.seq AND seq < first
             AND kind IN ('decision', 'action', 'cancellation', 'parked') OFFSET 0) r
ORDER BY r.seq;

-- name: texts
SELECT key::text AS ticket, number AS seq, a.body::json #>> '{content,text}' AS text
FROM unnest(%(tickets)s::uuid[], %(seqs)s::integer[]) AS n (key, number),
    LATERAL (SELECT body FROM audit_attachments WHERE ticket_id = key AND seq = number OFFSET 0) a;

-- name: changed
-- A ticket that cannot be loaded is parked without a record.
SELECT ticket_id::text AS ticket FROM audit_records r
WHERE ((r.txid >= %(since)s::xid8 AND r.txid < %(below)s::xid8) OR r.txid = ANY (%(late)s::xid8[]))
  AND r.txid <> ALL (%(running)s::xid8[])
UNION
SELECT id::text FROM tickets t
WHERE standing = 'parked' AND (SELECT standing FROM cards WHERE ticket_id = t.id) <> 'parked';

-- name: hold_work
-- The lock keeps an erasure from passing between this and the note.
SELECT delayed_since FROM work WHERE ticket_id = %(ticket)s AND id = %(id)s FOR UPDATE;

-- name: note
-- Two workers can take a draft's pieces out of turn. The older is then left out.
WITH old AS (
    DELETE FROM stream_notes WHERE (ticket_id, number) IN (
        SELECT ticket_id, number FROM stream_notes WHERE made_at < now() - interval '1 day'
        LIMIT 100 FOR UPDATE SKIP LOCKED)
)
INSERT INTO stream_notes (tenant_id, ticket_id, seq, kind, body, made_at)
SELECT %(tenant)s, id, audit_seq, %(kind)s, %(body)s, coalesce(%(at)s::timestamptz, now()) FROM tickets
WHERE id = %(ticket)s AND NOT EXISTS (
    SELECT FROM stream_notes WHERE ticket_id = %(ticket)s AND kind = %(kind)s AND made_at > %(at)s::timestamptz);

-- name: writing
SELECT n.body FROM stream_notes n JOIN tickets t ON t.id = n.ticket_id AND t.audit_seq = n.seq
WHERE n.ticket_id = %(ticket)s AND n.kind = 'writing' ORDER BY n.number DESC LIMIT 1;
