-- name: put
-- What a customer writes on a merged ticket lands on another.
INSERT INTO inbox (tenant_id, event_id, number, ticket_id, customer_id, size)
SELECT %(tenant)s, e.id, n, ticket, CASE WHEN is_message AND (
    SELECT state -> 'merged' IS NOT NULL FROM tickets t WHERE t.id = ticket) THEN %(anyone)s::uuid ELSE customer END, size
FROM ROWS FROM (json_to_recordset(%(rows)s::json) AS (id uuid, ticket uuid, customer uuid, size integer, is_message boolean))
    WITH ORDINALITY AS e (id, ticket, customer, size, is_message, n)
ORDER BY n;

-- name: claim
-- The oldest events, up to a number and a size, unless another worker has them: they are folded in their order.
-- One that was in a batch that failed goes alone.
WITH head AS (
    SELECT attempts FROM inbox
    WHERE place = (SELECT min(place) FROM inbox) AND coalesce(attempted_at < now() - %(lease)s, true)
    FOR UPDATE SKIP LOCKED
), oldest AS (
    SELECT place, sum(size) OVER (ORDER BY place) - size AS bytes_before FROM (
        SELECT place, size FROM inbox ORDER BY place
        LIMIT coalesce((SELECT CASE WHEN attempts > 0 THEN 1 ELSE %(limit)s END FROM head), 0)) some_events
)
UPDATE inbox SET attempts = attempts + 1, attempted_at = now()
WHERE place = ANY (ARRAY(SELECT place FROM oldest WHERE bytes_before < %(bytes)s))
RETURNING place, attempts, ticket_id::text;

-- name: let_go
UPDATE inbox SET attempted_at = NULL, attempts = attempts - %(forgiven)s WHERE place = ANY (%(places)s::bigint[]);

-- name: take
WITH taken AS (DELETE FROM inbox WHERE place = ANY (%(places)s::bigint[]) RETURNING place, event_id, number)
SELECT e.id::text, e.raw, e.received_at, number
FROM taken, LATERAL (SELECT * FROM events WHERE id = event_id LIMIT 1) e ORDER BY place;

-- name: forget
-- So that it counts as new when it is retried from quarantine.
DELETE FROM events WHERE id = %(id)s;

-- name: tenants
SELECT tenant_id FROM inboxes();
