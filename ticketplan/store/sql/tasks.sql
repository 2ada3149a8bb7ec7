-- name: claim_context
INSERT INTO a2a_contexts (tenant_id, id, owner) VALUES (%(tenant)s, %(context)s, %(owner)s) ON CONFLICT DO NOTHING;

-- name: own_context
SELECT id FROM a2a_contexts WHERE id = %(context)s AND owner = %(owner)s;

-- name: begin
INSERT INTO a2a_tasks (tenant_id, ticket_id, context, owner)
VALUES (%(tenant)s, %(ticket)s, %(context)s, %(owner)s) ON CONFLICT DO NOTHING;

-- name: read
SELECT k.context::text, k.ended, k.verdict, t.source, t.subject, t.state::text,
       coalesce(k.ended_seq, t.audit_seq) AS seq, coalesce(k.ended_at, t.updated_at) AS changed_at
FROM a2a_tasks k JOIN tickets t ON t.id = k.ticket_id
WHERE k.ticket_id = %(ticket)s AND k.owner = %(owner)s AND t.state IS NOT NULL;

-- name: said
-- Only what the customer may see, as in pages.messages. The newest come first.
SELECT m.seq, m.role, m.body,
       CASE WHEN m.role = 'customer' THEN a.body::json #>> '{content,message_id}' END AS message_id
FROM messages m JOIN audit_records r USING (tenant_id, ticket_id, seq)
LEFT JOIN audit_attachments a USING (tenant_id, ticket_id, seq)
WHERE m.ticket_id = %(ticket)s AND m.seq <= %(seq)s AND m.public AND m.role <> 'system'
  AND (r.body::json #>> '{data,automatic}') IS DISTINCT FROM 'true'
ORDER BY m.seq DESC LIMIT %(limit)s;

-- name: end
-- Only if the ticket is still as it was read. Its lock keeps an erasure from passing between the two.
UPDATE a2a_tasks SET ended = %(ended)s, ended_seq = %(seq)s, ended_at = %(at)s, verdict = %(verdict)s::json
WHERE ticket_id = (SELECT id FROM tickets WHERE id = %(ticket)s AND audit_seq = %(seq)s FOR SHARE) AND ended IS NULL
RETURNING ticket_id;

-- name: go_on
-- The task was taken for ended while its caller's next message was on its way in.
UPDATE a2a_tasks k SET ended = NULL, ended_seq = NULL, ended_at = NULL, verdict = NULL
WHERE ticket_id = %(ticket)s AND ended = 'completed'
  AND EXISTS (SELECT FROM messages m WHERE m.ticket_id = k.ticket_id AND m.seq > k.ended_seq AND m.role = 'customer');

-- name: open
SELECT t.subject FROM a2a_tasks k JOIN tickets t ON t.id = k.ticket_id
WHERE k.owner = %(owner)s AND (%(context)s::uuid IS NULL OR k.context = %(context)s) AND k.ended IS NULL
ORDER BY t.updated_at DESC LIMIT %(limit)s;

-- name: list
-- With a state, the tasks that ended in it and those in `among`. There is one row even if the page is empty.
WITH found AS (
    SELECT coalesce(k.ended_at, t.updated_at) AS changed_at, k.ticket_id, t.subject
    FROM a2a_tasks k JOIN tickets t ON t.id = k.ticket_id
    WHERE k.owner = %(owner)s AND (%(context)s::uuid IS NULL OR k.context = %(context)s)
      AND (%(state)s::text IS NULL OR k.ended = %(state)s OR t.subject = ANY (%(among)s::text[]))
      AND coalesce(k.ended_at, t.updated_at) >= coalesce(%(since)s::timestamptz, '-infinity')
)
SELECT page.changed_at, page.ticket_id::text, page.subject, total
FROM (SELECT count(*) AS total FROM found) counted LEFT JOIN (
    SELECT * FROM found WHERE (changed_at, ticket_id) < (coalesce(%(time)s::timestamptz, 'infinity'), %(id)s::uuid)
    ORDER BY changed_at DESC, ticket_id DESC LIMIT %(limit)s) page ON true
ORDER BY page.changed_at DESC, page.ticket_id DESC;
