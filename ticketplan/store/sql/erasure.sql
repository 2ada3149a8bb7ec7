-- name: requesters
SELECT id::text, source, subject, state ->> 'requester_id' AS customer_id, state ->> 'requester_email' AS email
FROM tickets WHERE audit_seq > erased_seq;

-- name: authors
SELECT r.ticket_id::text, t.source, a.body::json #> '{content,author}' AS author,
       a.body::json #> '{content,requester}' AS requester, r.body::json #>> '{data,type}' AS type
FROM audit_records r JOIN audit_attachments a USING (tenant_id, ticket_id, seq)
JOIN tickets t ON (t.tenant_id, t.id) = (r.tenant_id, r.ticket_id) WHERE r.kind = 'event';

-- name: authors_of
SELECT r.seq, a.body::json #> '{content,author}' AS author, a.body::json #>> '{content,id}' AS event,
       r.body::json #>> '{data,at}' AS at
FROM audit_records r JOIN audit_attachments a USING (tenant_id, ticket_id, seq)
WHERE r.ticket_id = %(ticket)s AND r.kind = 'event' ORDER BY r.seq;

-- name: idle
-- No index serves this, since one on updated_at would slow every save. A pass walks the key once.
SELECT t.id::text FROM tickets t
WHERE t.id > %(after)s AND t.audit_seq > t.erased_seq AND t.updated_at < %(before)s
  AND NOT EXISTS (SELECT FROM work w WHERE w.ticket_id = t.id)
ORDER BY t.id LIMIT %(limit)s;

-- name: states
SELECT id::text, state::text FROM tickets WHERE id = ANY (%(ids)s::uuid[]);

-- name: marks
SELECT id::text, erased_seq, updated_at FROM tickets WHERE id = ANY (%(ids)s::uuid[]);

-- name: calls
SELECT ticket_id::text, body::json #>> '{data,action}' AS action FROM audit_records
WHERE ticket_id = ANY (%(ids)s::uuid[]) AND kind = 'intent' AND body::json #>> '{data,writes}' = 'true';

-- name: derived
-- What the agent wrote from some point on, any of which may repeat a message that it had read.
SELECT seq FROM audit_records JOIN audit_attachments USING (tenant_id, ticket_id, seq)
WHERE ticket_id = %(ticket)s AND seq > %(after)s AND kind <> 'event';

-- name: whole
-- An event that is still to be folded came after the erasure began.
WITH attachments AS (
    DELETE FROM audit_attachments WHERE ticket_id = ANY (%(ids)s::uuid[])
), conversation AS (
    DELETE FROM messages WHERE ticket_id = ANY (%(ids)s::uuid[])
), bytes AS (
    UPDATE events SET raw = NULL WHERE ticket_id = ANY (%(ids)s::uuid[]) AND raw IS NOT NULL
      AND id NOT IN (SELECT event_id FROM inbox)
)
UPDATE tickets SET erased_seq = audit_seq WHERE id = ANY (%(ids)s::uuid[]);

-- name: part
-- An erasure is not activity: it must not put off the ticket's own retention.
WITH attachments AS (
    DELETE FROM audit_attachments WHERE ticket_id = %(ticket)s AND seq = ANY (%(seqs)s::integer[])
), conversation AS (
    DELETE FROM messages WHERE ticket_id = %(ticket)s AND seq = ANY (%(seqs)s::integer[])
), bytes AS (
    UPDATE events SET raw = NULL WHERE id = ANY (%(events)s::uuid[])
)
UPDATE tickets SET updated_at = %(updated_at)s WHERE id = %(ticket)s;

-- name: quarantined
SELECT id::text, raw FROM quarantine WHERE NOT erased AND id > %(after)s ORDER BY quarantine.id LIMIT %(limit)s;

-- name: quarantined_before
SELECT id::text FROM quarantine WHERE NOT erased AND id > %(after)s AND received_at < %(before)s
ORDER BY quarantine.id LIMIT %(limit)s;

-- name: blank_quarantined
UPDATE quarantine SET raw = '', origin = '', reason = 'it was erased before', erased = true
WHERE id = ANY (%(ids)s::uuid[]);

-- name: drop_customers
DELETE FROM customers WHERE id IN (SELECT id FROM customers WHERE id = ANY (%(ids)s::uuid[]) ORDER BY id FOR UPDATE);

-- name: lock_customers
SELECT id::text, record::text FROM customers c WHERE c.id = ANY (%(ids)s::uuid[]) ORDER BY c.id FOR UPDATE;

-- name: unclaimed_customers
-- Records that events wrote to, and that no ticket names any more. The key is that of tickets.keys.key_of.
WITH named AS (
    SELECT left(encode(sha256(convert_to(format('["%%s",%%s]', kind, to_json(name)), 'UTF8')), 'hex'), 32)::uuid AS id
    FROM tickets t CROSS JOIN LATERAL (
        VALUES ('id', t.state ->> 'requester_id'), ('email', t.state ->> 'requester_email')) AS v (kind, name)
    WHERE name IS NOT NULL AND t.audit_seq > t.erased_seq AND t.id <> ALL (%(without)s::uuid[])
    UNION ALL
    SELECT id FROM tickets WHERE audit_seq > erased_seq AND id <> ALL (%(without)s::uuid[])
)
SELECT c.id::text, c.record::text FROM customers c
WHERE (%(among)s::uuid[] IS NULL OR c.id = ANY (%(among)s::uuid[])) AND c.record ->> 'stamps' <> '{}'
  AND NOT EXISTS (SELECT FROM named WHERE named.id = c.id);

-- name: mentioning
SELECT subject FROM tickets WHERE id IN (
    SELECT ticket_id FROM audit_attachments, unnest(%(addresses)s::text[]) AS address
    WHERE strpos(lower(body), address) > 0)
ORDER BY subject LIMIT 100;

-- name: copies
-- The card is made again from what is left.
WITH notes AS (DELETE FROM stream_notes WHERE ticket_id = ANY (%(ids)s::uuid[])),
verdicts AS (UPDATE a2a_tasks SET verdict = NULL WHERE ticket_id = ANY (%(ids)s::uuid[]))
DELETE FROM cards WHERE ticket_id IN (
    SELECT ticket_id FROM cards WHERE ticket_id = ANY (%(ids)s::uuid[]) ORDER BY ticket_id FOR UPDATE);

-- name: said
SELECT r.ticket_id::text, t.source, a.body::json #> '{content,author}' AS author,
       a.body::json #>> '{content,title}' AS title, a.body::json #>> '{content,body}' AS body
FROM audit_records r JOIN audit_attachments a USING (tenant_id, ticket_id, seq)
JOIN tickets t ON (t.tenant_id, t.id) = (r.tenant_id, r.ticket_id)
WHERE r.ticket_id = ANY (%(ids)s::uuid[]) AND r.kind = 'event';

-- name: corrected
SELECT DISTINCT ticket_id::text FROM audit_records WHERE ticket_id = ANY (%(ids)s::uuid[]) AND kind = 'correction';

-- name: evaluations
SELECT dataset, number, NULL AS metric, summary, results AS answers FROM eval_runs
UNION ALL
SELECT dataset, NULL, metric, NULL, anchors FROM eval_anchors;

-- name: evaluation
-- Nothing says which case a judge's kept reason quotes.
WITH rulings AS (DELETE FROM eval_rulings)
UPDATE eval_runs SET summary = %(summary)s::json, results = %(results)s WHERE number = %(number)s;

-- name: unfolded
SELECT min(place) AS first, max(place) AS last FROM inbox;

-- name: with_unfolded_events
SELECT DISTINCT e.ticket_id::text FROM inbox i JOIN events e ON e.id = i.event_id
WHERE e.ticket_id = ANY (%(ids)s::uuid[]);
