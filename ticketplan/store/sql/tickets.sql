-- name: create
INSERT INTO tickets (tenant_id, id, source, subject)
SELECT %(tenant)s, id, source, subject FROM json_to_recordset(%(rows)s::json) AS t (id uuid, source text, subject text)
ORDER BY id ON CONFLICT DO NOTHING;

-- name: lock
-- One writer for each ticket. The keys come sorted, which keeps two batches from deadlocking.
-- Asking for an order makes the key's index win even while the table is empty, when any other would do as well.
SELECT found.* FROM unnest(%(ids)s::uuid[]) AS key, LATERAL (
    SELECT id::text, source, subject, state::text, audit_seq, audit_head FROM tickets t
    WHERE t.id = ANY (ARRAY[key]) ORDER BY t.id FOR NO KEY UPDATE) found;

-- name: save
-- The state, its audit records and its next work, in one statement.
-- States and records come as JSON Lines. As strings inside JSON, they would be read three times over.
-- New work is sent at once if the queues are calm: they have room for all of it, and nothing waits that it would overtake.
WITH door AS MATERIALIZED (
    SELECT clock_timestamp() AS sent, NOT EXISTS (
        SELECT FROM unnest(%(queues)s::text[]) AS q (queue)
        WHERE (SELECT min(due_at) FROM work w WHERE w.queue = q.queue AND alive_at IS NULL) <= now()
           OR (SELECT count(*) FROM work w WHERE w.queue = q.queue AND alive_at IS NOT NULL) > %(room)s::integer) AS calm
), recorded AS (
    INSERT INTO audit_records (tenant_id, ticket_id, seq, kind, body, hash)
    SELECT %(tenant)s, ticket_id, seq, kind, body, hash
    FROM ROWS FROM (json_to_recordset(%(records)s::json) AS (ticket_id uuid, seq integer, kind text, hash text),
                    unnest(string_to_array(%(bodies)s, chr(10)))) AS r (ticket_id, seq, kind, hash, body)
), attached AS (
    INSERT INTO audit_attachments (tenant_id, ticket_id, seq, body)
    SELECT %(tenant)s, ticket_id, seq, body
    FROM json_to_recordset(%(attachments)s::json) AS a (ticket_id uuid, seq integer, body text)
), posted AS (
    INSERT INTO messages (tenant_id, ticket_id, seq, role, public, body, sent_at)
    SELECT %(tenant)s, ticket_id, seq, role, public, body, sent_at
    FROM json_to_recordset(%(messages)s::json)
        AS m (ticket_id uuid, seq integer, role text, public boolean, body text, sent_at timestamptz)
), scheduled AS (
    INSERT INTO work (tenant_id, ticket_id, id, queue, payload, due_at, alive_at)
    SELECT %(tenant)s, ticket_id, id, queue, payload, coalesce(held_until, due, now()),
           coalesce(held_until, CASE WHEN stays OR (calm AND due IS NULL) THEN sent END)
    FROM door, json_to_recordset(%(work)s::json)
        AS w (ticket_id uuid, id uuid, queue text, payload json, due timestamptz, held_until timestamptz, stays boolean)
    ON CONFLICT (tenant_id, ticket_id) DO UPDATE
    SET id = excluded.id, queue = excluded.queue, payload = excluded.payload, due_at = excluded.due_at,
        alive_at = excluded.alive_at, attempts = 0, attempted_at = NULL, delay_reason = NULL, delayed_since = NULL
), rested AS (
    DELETE FROM work WHERE ticket_id = ANY (%(resting)s::uuid[])
), changed AS (
    -- The rows exist. Unlike an UPDATE, this finds them by their key whatever the statistics say.
    INSERT INTO tickets (tenant_id, id, source, subject, standing, asking, needs_person, unanswered_since, holder,
                         audit_seq, audit_head, state)
    SELECT %(tenant)s, id, '', '', standing, asking, needs_person, unanswered_since, holder, audit_seq, audit_head,
           state::json
    FROM ROWS FROM (json_to_recordset(%(tickets)s::json)
                        AS (id uuid, standing text, asking boolean, needs_person boolean, unanswered_since timestamptz,
                            holder text, audit_seq integer, audit_head text),
                    unnest(string_to_array(%(states)s, chr(10))))
        AS n (id, standing, asking, needs_person, unanswered_since, holder, audit_seq, audit_head, state)
    ON CONFLICT (tenant_id, id) DO UPDATE
    SET state = excluded.state, standing = excluded.standing, asking = excluded.asking, holder = excluded.holder,
        needs_person = excluded.needs_person, unanswered_since = excluded.unanswered_since,
        audit_seq = excluded.audit_seq, audit_head = excluded.audit_head, updated_at = now()
)
SELECT sent, calm FROM door;

-- name: by_subject
SELECT id::text, source, subject, state::text FROM tickets WHERE subject = %(subject)s ORDER BY source;

-- name: states
SELECT id::text, state::text FROM tickets WHERE id = ANY (%(ids)s::uuid[]) AND state IS NOT NULL;

-- name: asking
SELECT state::text FROM tickets WHERE asking ORDER BY updated_at;

-- name: needing_people
SELECT state::text FROM tickets WHERE needs_person ORDER BY unanswered_since, updated_at;

-- name: opened_between
SELECT state::text FROM tickets, LATERAL (SELECT (state -> 'created' ->> 0) COLLATE "C" AS opened) t
WHERE opened >= coalesce(%(since)s::text, '') AND (%(until)s::text IS NULL OR opened < %(until)s::text)
  AND (%(source)s::text IS NULL OR source = %(source)s::text);

-- name: at_work
-- A ticket with no work of its own may be busy with missions. One that waits for another agent is, once a look is due.
SELECT ticket_id::text, queue, delay_reason FROM work WHERE ticket_id = ANY (%(ids)s::uuid[])
-- A notice outlasts its channel's outage, and a run does not wait for that.
AND NOT (payload ->> 'notice' IS NOT NULL AND due_at > now() AND EXISTS (
    SELECT FROM breakers WHERE (state::json ->> 'failing_since')::timestamptz < now() - interval '30 seconds'))
UNION ALL
SELECT t.id::text, w.queue, w.delay_reason
FROM (SELECT id, standing, state FROM tickets WHERE id = ANY (%(ids)s::uuid[]) AND standing NOT IN ('done', 'parked')
      AND NOT EXISTS (SELECT FROM work WHERE ticket_id = tickets.id) OFFSET 0) t,
     LATERAL (SELECT queue, delay_reason FROM json_object_keys(t.state -> 'beside') side
              JOIN work ON ticket_id = side::uuid
              WHERE t.standing = 'working' OR due_at <= now() OR alive_at IS NOT NULL ORDER BY delay_reason LIMIT 1) w;

-- name: park_unopened
-- For a ticket whose state or policy cannot even be loaded.
WITH dropped AS (DELETE FROM work WHERE ticket_id = %(ticket)s AND id = %(id)s RETURNING ticket_id),
unlined AS (DELETE FROM places WHERE ticket_id IN (SELECT ticket_id FROM dropped))
UPDATE tickets
SET standing = 'parked', needs_person = true, updated_at = now(),
    state = (state::jsonb - 'work' - 'holds' || jsonb_build_object('parked', %(reason)s::text))::json
WHERE id IN (SELECT ticket_id FROM dropped);

-- name: any
SELECT id FROM tickets LIMIT 1;
