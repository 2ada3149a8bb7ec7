-- name: installation
SELECT installation_id::text FROM queue_owner;

-- name: begin_attempt
INSERT INTO event_attempts (tenant_id, id) VALUES (%(tenant)s, %(id)s)
ON CONFLICT (tenant_id, id) DO UPDATE SET attempts = event_attempts.attempts + 1 RETURNING attempts;

-- name: end_attempts
-- Workers that all wait for one lock look like as many deaths, so an event that got in may be in quarantine too.
WITH ended AS (DELETE FROM event_attempts WHERE id = %(id)s)
DELETE FROM quarantine WHERE id = %(id)s AND %(accepted)s AND NOT erased;

-- name: ticket_sizes
SELECT found.* FROM unnest(%(ids)s::uuid[]) AS key, LATERAL (
    SELECT id::text, coalesce(octet_length(state::text), 0) AS size FROM tickets t
    WHERE t.id = ANY (ARRAY[key]) ORDER BY t.id) found;
