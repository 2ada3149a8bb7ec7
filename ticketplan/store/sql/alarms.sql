-- name: due
SELECT ticket_id::text FROM alarms
WHERE due_at <= now() AND (%(run)s::uuid IS NULL OR in_run(%(run)s::uuid, ticket_id)) ORDER BY due_at LIMIT %(limit)s;

-- name: take
-- Under the tickets' locks, so that of two clocks only one gets each alarm, and none that was moved meanwhile.
DELETE FROM alarms WHERE ticket_id = ANY (%(ids)s::uuid[]) AND due_at <= now() RETURNING ticket_id::text;

-- name: set
WITH cleared AS (DELETE FROM alarms WHERE ticket_id = ANY (%(cleared)s::uuid[]))
INSERT INTO alarms (tenant_id, ticket_id, due_at)
SELECT %(tenant)s, * FROM unnest(%(ids)s::uuid[], %(times)s::timestamptz[])
ON CONFLICT (tenant_id, ticket_id) DO UPDATE SET due_at = excluded.due_at;
