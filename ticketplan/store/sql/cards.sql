-- name: lock
SELECT pg_advisory_xact_lock(hashtextextended('cards ' || %(tenant)s, 0));

-- name: cursor
SELECT horizon, unseen_time, unseen_id FROM card_cursors WHERE xmin = written_by::xid;

-- name: advance
INSERT INTO card_cursors (tenant_id, horizon, unseen_time, unseen_id, written_by)
VALUES (%(tenant)s, %(horizon)s, %(time)s, %(id)s, pg_current_xact_id())
ON CONFLICT (tenant_id) DO UPDATE SET horizon = excluded.horizon, unseen_time = excluded.unseen_time,
    unseen_id = excluded.unseen_id, written_by = excluded.written_by;

-- name: unseen
SELECT first_seen, id::text FROM tickets t WHERE (first_seen, t.id) < (%(time)s::timestamptz, %(id)s::uuid)
ORDER BY first_seen DESC, t.id DESC LIMIT %(limit)s;

-- name: outrun
-- A ticket can come to rest without a record, as when its last work was to tell staff.
SELECT ticket_id::text AS ticket FROM cards c
WHERE standing = 'working' AND (SELECT true FROM work WHERE ticket_id = c.ticket_id) IS NULL
  AND (SELECT standing FROM tickets WHERE id = c.ticket_id) <> 'working'
LIMIT 250;

-- name: tickets
SELECT t.source, t.subject, t.state::text, t.first_seen, t.updated_at, (
    SELECT true FROM audit_records WHERE ticket_id = key
    AND kind IN ('approval', 'question', 'correction', 'takeover', 'cancellation', 'parked', 'release') LIMIT 1
) IS NOT NULL AS helped
FROM unnest(%(ids)s::uuid[]) AS key, LATERAL (SELECT * FROM tickets WHERE id = key OFFSET 0) t WHERE t.state IS NOT NULL;

-- name: save
INSERT INTO cards
SELECT %(tenant)s, ticket_id, first_seen, updated_at, coalesce(opened_at, first_seen), due_at, urgency, sla_met,
       sla_missed, unaided, standing, coalesce(status, 'new'), coalesce(priority, 'normal'), source, team, assignee,
       needs, hand_offs, tags, subject, title, requester, words
FROM json_populate_recordset(NULL::cards, %(rows)s::json) ORDER BY ticket_id
ON CONFLICT (tenant_id, ticket_id) DO UPDATE SET
    (updated_at, opened_at, due_at, urgency, sla_met, sla_missed, unaided, standing, status, priority, team, assignee,
     needs, hand_offs, tags, title, requester, words) = (
     excluded.updated_at, excluded.opened_at, excluded.due_at, excluded.urgency, excluded.sla_met, excluded.sla_missed,
     excluded.unaided, excluded.standing, excluded.status, excluded.priority, excluded.team, excluded.assignee,
     excluded.needs, excluded.hand_offs, excluded.tags, excluded.title, excluded.requester, excluded.words);

-- name: list
-- Row-level security keeps a query from using a text index, so a search reads the cards, the newest first.
SELECT first_seen, ticket_id::text AS key, updated_at, due_at, standing, status, priority, source, team, assignee,
       needs, tags, subject, title, requester
FROM cards c
WHERE (first_seen, ticket_id) < (coalesce(%(time)s::timestamptz, 'infinity'), %(id)s::uuid)
  AND (%(standing)s::text IS NULL OR standing = %(standing)s) AND (%(status)s::text IS NULL OR status = %(status)s)
  AND (%(priority)s::text IS NULL OR priority = %(priority)s) AND (%(source)s::text IS NULL OR source = %(source)s)
  AND (%(team)s::text IS NULL OR lower(team) = lower(%(team)s COLLATE "C"))
  AND (%(assignee)s::text IS NULL OR lower(assignee) = lower(%(assignee)s COLLATE "C"))
  AND (%(tag)s::text IS NULL OR %(tag)s = ANY (tags)) AND (%(reason)s::text IS NULL OR %(reason)s = ANY (hand_offs))
  AND words LIKE ALL (%(words)s::text[])
ORDER BY first_seen DESC, ticket_id DESC LIMIT %(limit)s;

-- name: teams
SELECT DISTINCT team FROM (SELECT team FROM cards ORDER BY first_seen DESC LIMIT 1000) newest
WHERE team IS NOT NULL ORDER BY team LIMIT 100;

-- name: needs
SELECT needs, count(*) AS tickets FROM cards WHERE needs IS NOT NULL GROUP BY needs;

-- name: inbox
SELECT c.ticket_id::text AS key, c.subject, c.source, c.title, c.priority, c.requester, c.due_at, c.updated_at,
       (SELECT state::text FROM tickets WHERE id = c.ticket_id) AS state
FROM (
    SELECT * FROM cards WHERE needs IS NOT NULL AND (%(need)s::text IS NULL OR %(need)s = ANY (needs))
    ORDER BY urgency DESC, due_at, updated_at, ticket_id LIMIT %(limit)s OFFSET %(skip)s) c
ORDER BY urgency DESC, due_at, updated_at, ticket_id;

-- name: days
SELECT opened_at::date AS day, count(*) AS tickets, count(*) FILTER (WHERE unaided) AS unaided,
       sum(sla_met) AS met, sum(sla_missed) AS missed
FROM cards WHERE opened_at >= %(since)s GROUP BY 1;

-- name: hand_offs
SELECT reason, sum(tickets)::bigint AS tickets FROM (
    SELECT hand_offs, count(*) AS tickets FROM cards WHERE opened_at >= %(since)s AND hand_offs <> '{}' GROUP BY 1
) kinds, unnest(hand_offs) AS reason GROUP BY reason ORDER BY 2 DESC, reason;
