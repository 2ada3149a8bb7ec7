-- name: candidates
SELECT state::text FROM tickets WHERE state IS NOT NULL AND standing <> 'parked' AND (asking OR %(all)s);

-- name: add
INSERT INTO wakeups AS w (tenant_id, ticket_id, due_at)
SELECT %(tenant)s, * FROM unnest(%(ids)s::uuid[], %(times)s::timestamptz[])
ON CONFLICT (tenant_id, ticket_id) DO UPDATE SET due_at = least(w.due_at, excluded.due_at);

-- name: due
SELECT ticket_id::text FROM wakeups
WHERE due_at <= now() AND (%(run)s::uuid IS NULL OR in_run(%(run)s::uuid, ticket_id)) ORDER BY due_at LIMIT %(limit)s;

-- name: take
DELETE FROM wakeups WHERE ticket_id = ANY (%(ids)s::uuid[]) RETURNING ticket_id::text;
