-- name: clear
DELETE FROM places WHERE ticket_id = ANY (%(ids)s::uuid[]);

-- name: take
INSERT INTO places (tenant_id, ticket_id, action, line_key, line, called, rank, since)
SELECT %(tenant)s, * FROM json_to_recordset(%(rows)s::json)
    AS p (ticket_id uuid, action text, line_key uuid, line text, called boolean, rank smallint, since timestamptz);

-- name: anyone
SELECT ticket_id FROM places WHERE called IN (false, true) AND line_key = %(line)s AND ticket_id <> %(ticket)s LIMIT 1;

-- name: lines
-- The head of each line, found by skipping through the index, so that a long line costs no more than a short one.
WITH RECURSIVE heads AS (
    (SELECT line_key, line, rank, since FROM places WHERE NOT called ORDER BY line_key, rank, since LIMIT 1)
    UNION ALL
    SELECT next.* FROM heads CROSS JOIN LATERAL (
        SELECT line_key, line, rank, since FROM places p WHERE NOT called AND p.line_key > heads.line_key
        ORDER BY line_key, rank, since LIMIT 1) next
)
SELECT line_key::text, line FROM heads ORDER BY rank, since;

-- name: next
-- Those who were called and have not started yet will take part of the room.
SELECT ticket_id::text FROM places WHERE NOT called AND line_key = %(line)s
  AND (%(run)s::uuid IS NULL OR in_run(%(run)s::uuid, ticket_id)) ORDER BY rank, since
LIMIT least(%(limit)s, greatest(0, %(room)s - (SELECT count(*) FROM places WHERE called AND line_key = %(line)s)));

-- name: summary
SELECT line, count(DISTINCT ticket_id) AS tickets, min(since) AS since FROM places GROUP BY line ORDER BY min(since);
