-- name: tickets
-- Newest first. Each statement here goes on from the last row that was shown, so a deep page costs no more.
SELECT first_seen, id::text, updated_at, state::text FROM tickets t
WHERE (first_seen, t.id) < (coalesce(%(time)s::timestamptz, 'infinity'), %(id)s::uuid) AND state IS NOT NULL
  AND (%(standing)s::text IS NULL OR standing = %(standing)s) AND (%(source)s::text IS NULL OR source = %(source)s)
  AND (%(subject)s::text IS NULL OR subject = %(subject)s) AND (%(asking)s::boolean IS NULL OR asking = %(asking)s)
  AND (%(needs_person)s::boolean IS NULL OR needs_person = %(needs_person)s)
ORDER BY first_seen DESC, t.id DESC LIMIT %(limit)s;

-- name: asking
SELECT first_seen, id::text, updated_at, state::text FROM tickets t
WHERE (first_seen, t.id) > (coalesce(%(time)s::timestamptz, '-infinity'), %(id)s::uuid) AND asking
ORDER BY first_seen, t.id LIMIT %(limit)s;

-- name: parked
-- Without the state as a whole, which may be the very thing that cannot be loaded.
SELECT first_seen, id::text, source, subject, state ->> 'parked' AS reason, updated_at FROM tickets t
WHERE (first_seen, t.id) > (coalesce(%(time)s::timestamptz, '-infinity'), %(id)s::uuid) AND standing = 'parked'
ORDER BY first_seen, t.id LIMIT %(limit)s;

-- name: quarantine
SELECT received_at, id::text, origin, reason, length(raw) AS size, substring(raw FOR 4096) AS start FROM quarantine q
WHERE (received_at, q.id) > (coalesce(%(time)s::timestamptz, '-infinity'), %(id)s::uuid) AND NOT erased
ORDER BY received_at, q.id LIMIT %(limit)s;

-- name: messages
-- What a machine wrote is not for the customer even when it is marked public: reminders and bounces name staff.
SELECT m.sent_at, m.seq, m.role, m.public, m.body
FROM messages m JOIN audit_records r USING (tenant_id, ticket_id, seq)
WHERE m.ticket_id = %(ticket)s AND (m.sent_at, m.seq) > (coalesce(%(time)s::timestamptz, '-infinity'), %(seq)s)
  AND (%(all)s OR (m.public AND m.role <> 'system'
                   AND (r.body::json #>> '{data,automatic}') IS DISTINCT FROM 'true'))
ORDER BY m.sent_at, m.seq LIMIT %(limit)s;

-- name: replies
-- By seq, since a message's time is its sender's.
SELECT key::text, ARRAY(SELECT body FROM messages WHERE ticket_id = key AND public AND role = 'ticketplan' ORDER BY seq)
FROM unnest(%(ids)s::uuid[]) AS key;

-- name: records
SELECT r.txid::text AS txid, r.ticket_id::text AS ticket, r.seq, r.body, r.hash,
       CASE WHEN %(text)s THEN a.body END AS attachment
FROM audit_records r LEFT JOIN audit_attachments a USING (tenant_id, ticket_id, seq)
WHERE r.ticket_id = %(ticket)s AND r.seq > %(seq)s AND (%(kind)s::text IS NULL OR r.kind = %(kind)s)
ORDER BY r.seq LIMIT %(limit)s;

-- name: feed
-- Only below the oldest running transaction, so that nothing can later commit behind the cursor.
SELECT r.txid::text AS txid, r.ticket_id::text AS ticket, r.seq, r.body, r.hash,
       CASE WHEN %(text)s THEN a.body END AS attachment
FROM audit_records r LEFT JOIN audit_attachments a USING (tenant_id, ticket_id, seq)
WHERE r.txid >= %(txid)s::xid8 AND r.txid < (SELECT pg_snapshot_xmin(pg_current_snapshot()))
  AND (r.txid, r.ticket_id, r.seq) > (%(txid)s::xid8, %(ticket)s::uuid, %(seq)s)
  AND (%(kind)s::text IS NULL OR r.kind = %(kind)s)
ORDER BY r.txid, r.ticket_id, r.seq LIMIT %(limit)s;
