-- With `run`, the statements that hand work out see only that run's tickets.

-- name: release
-- Waiting work becomes a message: oldest first, up to the tenant's cap for each queue.
WITH chosen AS MATERIALIZED (
    SELECT next.ticket_id FROM unnest(%(queues)s::text[]) AS q (queue)
    CROSS JOIN LATERAL (
        SELECT ticket_id FROM work w
        WHERE w.tenant_id = %(tenant)s AND w.queue = q.queue AND w.alive_at IS NULL AND w.due_at <= now()
          AND (%(run)s::uuid IS NULL OR in_run(%(run)s::uuid, ticket_id, payload))
        ORDER BY w.due_at
        LIMIT greatest(0, %(cap)s - (
            SELECT count(*) FROM work p WHERE p.tenant_id = %(tenant)s AND p.queue = q.queue AND p.alive_at IS NOT NULL
              AND (%(run)s::uuid IS NULL OR in_run(%(run)s::uuid, ticket_id, payload))))
        FOR UPDATE SKIP LOCKED) next
)
UPDATE work SET alive_at = clock_timestamp() WHERE ticket_id = ANY (ARRAY(SELECT ticket_id FROM chosen))
RETURNING ticket_id::text, id::text, queue, payload, alive_at, attempts > 0 AS again;

-- name: republish
-- Not an attempt: the message was lost, and nothing says that the work is to blame.
WITH lost AS MATERIALIZED (
    SELECT ticket_id FROM work WHERE queue = %(queue)s AND alive_at < %(before)s
      AND (%(run)s::uuid IS NULL OR in_run(%(run)s::uuid, ticket_id, payload)) FOR UPDATE SKIP LOCKED
)
UPDATE work SET alive_at = clock_timestamp() WHERE ticket_id = ANY (ARRAY(SELECT ticket_id FROM lost))
RETURNING ticket_id::text, id::text, queue, payload, alive_at, true AS again;

-- name: expired
-- A lease is the only work that is alive until the very moment when it falls due.
WITH lost AS MATERIALIZED (
    SELECT ticket_id FROM work WHERE queue = 'effects' AND alive_at < now() AND alive_at = due_at
      AND (%(run)s::uuid IS NULL OR in_run(%(run)s::uuid, ticket_id, payload)) FOR UPDATE SKIP LOCKED
)
UPDATE work SET alive_at = clock_timestamp() WHERE ticket_id = ANY (ARRAY(SELECT ticket_id FROM lost))
RETURNING ticket_id::text, id::text, queue, payload, alive_at, true AS again;

-- name: claim
UPDATE work SET attempts = attempts + 1, alive_at = greatest(alive_at, clock_timestamp())
WHERE ticket_id = %(ticket)s AND id = %(id)s RETURNING attempts;

-- name: claim_reading
-- Copies that were sent before the last attempt began are part of that attempt, not signs that it died.
UPDATE work SET attempts = attempts + 1, attempted_at = clock_timestamp()
WHERE ticket_id = %(ticket)s AND id = %(id)s AND (attempted_at IS NULL OR attempted_at < %(sent)s) RETURNING attempts;

-- name: keep_alive
UPDATE work SET alive_at = greatest(alive_at, clock_timestamp() + %(extra)s)
WHERE ticket_id = %(ticket)s AND id = %(id)s;

-- name: delay
-- Back to waiting. `forgive` is for an outage, which uses up no attempts.
UPDATE work
SET alive_at = NULL, due_at = now() + %(by)s, delay_reason = %(reason)s,
    delayed_since = coalesce(delayed_since, due_at),
    attempts = CASE WHEN %(forgive)s THEN 0 ELSE attempts END
WHERE ticket_id = %(ticket)s AND id = %(id)s;

-- name: note_progress
INSERT INTO queue_progress AS p (queue, reached) VALUES (%(queue)s, least(%(sent)s, clock_timestamp()))
ON CONFLICT (queue) DO UPDATE SET reached = excluded.reached WHERE p.reached < excluded.reached;

-- name: progress
SELECT queue, reached FROM queue_progress;
