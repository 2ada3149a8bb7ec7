-- name: lock
SELECT pg_advisory_xact_lock(hashtext('ticketplan.checkpoints'), hashtext(%(tenant)s)) AS locked;

-- name: span
-- Every transaction below `settled` has ended, and none from `unborn` on had committed.
SELECT (SELECT reached::text FROM checkpoint_cursors WHERE xmin = written_by::xid) AS reached,
       pg_snapshot_xmin(pg_current_snapshot())::text AS settled,
       pg_snapshot_xmax(pg_current_snapshot())::text AS unborn;

-- name: feed
SELECT r.txid::text, r.ticket_id::text, r.seq FROM audit_records r
WHERE r.txid >= %(txid)s::xid8 AND r.txid < %(below)s::xid8
  AND (r.txid, r.ticket_id, r.seq) > (%(txid)s::xid8, %(ticket)s::uuid, %(seq)s)
ORDER BY r.txid, r.ticket_id, r.seq LIMIT %(limit)s;

-- name: unsigned
-- For each ticket, the records after its signed head, and the one that should be that head.
SELECT n.ticket_id::text, coalesce(s.seq, 0) AS signed_seq, s.hash AS signed_hash, r.bodies
FROM unnest(%(tickets)s::uuid[], %(seqs)s::integer[]) AS n (ticket_id, seq)
LEFT JOIN LATERAL (SELECT seq, hash FROM signed_heads WHERE ticket_id = n.ticket_id LIMIT 1) s ON true
CROSS JOIN LATERAL (
    SELECT array_agg(body ORDER BY seq) AS bodies FROM audit_records
    WHERE ticket_id = n.ticket_id AND seq BETWEEN coalesce(s.seq, 0) AND n.seq) r
WHERE n.seq > coalesce(s.seq, 0) ORDER BY n.ticket_id;

-- name: add
WITH noted AS (
    INSERT INTO signed_heads (tenant_id, ticket_id, seq, hash)
    SELECT %(tenant)s, * FROM unnest(%(tickets)s::uuid[], %(seqs)s::integer[], %(hashes)s::text[])
    ON CONFLICT (tenant_id, ticket_id) DO UPDATE SET seq = excluded.seq, hash = excluded.hash
)
INSERT INTO checkpoints (tenant_id, number, body) VALUES (%(tenant)s, %(number)s, %(body)s);

-- name: advance
INSERT INTO checkpoint_cursors (tenant_id, reached, written_by)
VALUES (%(tenant)s, %(reached)s::xid8, pg_current_xact_id())
ON CONFLICT (tenant_id) DO UPDATE SET reached = excluded.reached, written_by = excluded.written_by;

-- name: last
SELECT number, body FROM checkpoints ORDER BY number DESC LIMIT 1;

-- name: after
SELECT number, body FROM checkpoints WHERE number > %(number)s ORDER BY number LIMIT %(limit)s;

-- name: keys
SELECT fingerprint, public_key, generated FROM signing_keys ORDER BY fingerprint;

-- name: add_key
INSERT INTO signing_keys (tenant_id, fingerprint, public_key, generated)
VALUES (%(tenant)s, %(fingerprint)s, %(public_key)s, %(generated)s) ON CONFLICT DO NOTHING;

-- name: beginning
SELECT EXISTS (SELECT FROM checkpoints) AS signed, EXISTS (SELECT FROM audit_records) AS written;
