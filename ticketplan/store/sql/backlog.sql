-- name: work
-- Work that is not due yet, such as a call that backs off, is no backlog.
SELECT queue, count(*) AS waiting, extract(epoch FROM now() - min(coalesce(delayed_since, due_at)))::float AS seconds,
       max(delay_reason) FILTER (WHERE delayed_since IS NOT NULL) AS reason
FROM work WHERE due_at <= now() OR delayed_since IS NOT NULL GROUP BY queue;

-- name: inbox
SELECT count(*) AS waiting, (
    SELECT extract(epoch FROM now() - received_at)::float FROM events
    WHERE id = (SELECT event_id FROM inbox ORDER BY place LIMIT 1)) AS seconds
FROM inbox;

-- name: approvals
-- Nobody is waiting for what a dry run asked.
SELECT count(*) AS waiting, extract(epoch FROM now() - min((value ->> 'asked_at')::timestamptz))::float AS seconds
FROM tickets, json_each(state -> 'approvals')
WHERE asking AND value ->> 'granted_by' IS NULL AND (value ->> 'live')::boolean;

-- name: parked
SELECT count(*) AS waiting, extract(epoch FROM now() - min(updated_at))::float AS seconds
FROM tickets WHERE standing = 'parked';

-- name: unanswered
SELECT count(*) AS waiting, extract(epoch FROM now() - min(unanswered_since))::float AS seconds
FROM tickets WHERE unanswered_since IS NOT NULL AND needs_person;

-- name: forgotten
-- It goes by the rows of work, and not by what the ticket's state believes.
SELECT count(*) AS tickets FROM tickets t
WHERE unanswered_since IS NOT NULL AND NOT needs_person AND NOT EXISTS (SELECT FROM work WHERE ticket_id = t.id)
  AND NOT EXISTS (SELECT FROM json_object_keys(state -> 'beside') side JOIN work ON ticket_id = side::uuid);

-- name: quarantined
SELECT count(*) AS waiting, extract(epoch FROM now() - min(received_at))::float AS seconds
FROM quarantine WHERE NOT erased;

-- name: heard
INSERT INTO sources (tenant_id, name, heard_at) SELECT %(tenant)s, name, now() FROM unnest(%(names)s::text[]) AS name
ORDER BY name ON CONFLICT (tenant_id, name) DO UPDATE SET heard_at = excluded.heard_at;

-- name: sources
SELECT name, heard_at FROM sources;
