-- name: start
-- A run that was killed has left its list behind.
WITH forgotten AS (
    DELETE FROM run_tickets WHERE run_id IN (SELECT id FROM runs WHERE started_at < now() - interval '7 days')
)
INSERT INTO runs (tenant_id, id, live, policy) VALUES (%(tenant)s, %(id)s, %(live)s, %(policy)s);

-- name: terms
SELECT id::text, live, policy FROM runs WHERE id = ANY (%(ids)s::uuid[]);

-- name: enlist
INSERT INTO run_tickets (tenant_id, ticket_id, run_id)
SELECT %(tenant)s, unnest(%(ids)s::uuid[]), %(run)s ON CONFLICT DO NOTHING;

-- name: end
DELETE FROM run_tickets WHERE run_id = %(run)s;

-- name: forget_dry
-- What dry runs left with tickets that now start afresh. Their audit records stay.
WITH conversation AS (DELETE FROM messages WHERE ticket_id = ANY (%(ids)s::uuid[]))
DELETE FROM links WHERE ticket_id = ANY (%(ids)s::uuid[]) OR original_id = ANY (%(ids)s::uuid[]);
