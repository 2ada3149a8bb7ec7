-- name: accept
-- In key order, so that two batches with the same events cannot deadlock.
INSERT INTO events (tenant_id, id, ticket_id, raw, live)
SELECT %(tenant)s, id, ticket_id, raw, %(live)s
FROM unnest(%(ids)s::uuid[], %(tickets)s::uuid[], %(raws)b::bytea[]) AS e (id, ticket_id, raw) ORDER BY id
ON CONFLICT DO NOTHING RETURNING id::text, (SELECT true FROM inbox i WHERE i.ticket_id = events.ticket_id LIMIT 1);

-- name: make_live
-- What was erased stays a duplicate, or its text would come back.
UPDATE events SET live = true, ticket_id = e.ticket_id, raw = e.raw, received_at = now()
FROM unnest(%(ids)s::uuid[], %(tickets)s::uuid[], %(raws)b::bytea[]) AS e (id, ticket_id, raw)
WHERE events.id = e.id AND events.id = ANY (%(ids)s::uuid[]) AND NOT live AND events.raw IS NOT NULL
RETURNING e.id::text, (SELECT true FROM inbox i WHERE i.ticket_id = e.ticket_id LIMIT 1);

-- name: known
SELECT id::text FROM events WHERE id = ANY (%(ids)s::uuid[]);

-- name: stored
SELECT id::text, raw FROM events WHERE id = ANY (%(ids)s::uuid[]) AND raw IS NOT NULL AND live >= %(live)s;

-- name: quarantine
INSERT INTO quarantine (tenant_id, id, origin, reason, raw, live)
VALUES (%(tenant)s, %(id)s, %(origin)s, %(reason)s, %(raw)s, %(live)s) ON CONFLICT DO NOTHING;

-- name: quarantined
SELECT id::text, origin, reason, received_at, length(raw) AS size, substring(raw FOR 4096) AS start
FROM quarantine WHERE NOT erased ORDER BY received_at, id;

-- name: in_quarantine
SELECT raw, live FROM quarantine WHERE id = %(id)s AND NOT erased;

-- name: leave_quarantine
DELETE FROM quarantine WHERE id = %(id)s AND NOT erased;

-- name: move
-- To the ticket on which it landed, so that erasing that ticket finds the bytes.
UPDATE events SET ticket_id = %(ticket)s WHERE id = %(id)s;
