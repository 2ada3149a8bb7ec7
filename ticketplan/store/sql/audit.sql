-- name: of_ticket
SELECT r.body, r.hash, a.body AS attachment
FROM audit_records r LEFT JOIN audit_attachments a USING (tenant_id, ticket_id, seq)
WHERE r.ticket_id = %(ticket)s ORDER BY r.seq;

-- name: all
SELECT r.body, r.hash, CASE WHEN %(text)s THEN a.body END AS attachment
FROM audit_records r LEFT JOIN audit_attachments a USING (tenant_id, ticket_id, seq)
ORDER BY r.ticket_id, r.seq;

-- name: heads
SELECT source, subject, audit_seq, audit_head FROM tickets t WHERE audit_seq > 0 ORDER BY t.id;

-- name: began
-- No later than the snapshot, so whatever had committed by this time is in it.
SELECT now() AS time;

-- name: corrected
-- The events and corrections of each ticket that has had a fact corrected, the most recently corrected last.
SELECT r.ticket_id, r.kind, r.body::json -> 'data' AS data, a.body::json -> 'content' AS content
FROM (SELECT ticket_id, max(body::json ->> 'time') AS last FROM audit_records WHERE kind = 'correction' GROUP BY 1) c
JOIN audit_records r USING (ticket_id) LEFT JOIN audit_attachments a USING (tenant_id, ticket_id, seq)
WHERE r.kind IN ('event', 'correction') ORDER BY c.last, r.ticket_id, r.seq;

-- name: recent_decisions
SELECT r.body, r.hash, NULL AS attachment, r.body::json #>> '{data,policy}' AS policy
FROM (SELECT id FROM tickets ORDER BY first_seen DESC LIMIT %(tickets)s) t,
     LATERAL (SELECT * FROM audit_records WHERE ticket_id = t.id AND kind = 'decision' OFFSET 0) r
ORDER BY r.ticket_id, r.seq;

-- name: head
SELECT audit_seq AS records, audit_head AS hash, s.seq AS signed_seq, s.hash AS signed_hash
FROM tickets t LEFT JOIN signed_heads s ON s.ticket_id = t.id WHERE t.id = %(ticket)s;

-- name: drafts
-- The replies that were left as drafts since the customer last wrote.
SELECT r.body::json #>> '{data,action}' AS action, a.body::json #>> '{content,text}' AS text
FROM audit_records r JOIN audit_attachments a USING (tenant_id, ticket_id, seq)
WHERE r.ticket_id = %(ticket)s AND r.kind = 'action' AND r.body::json #>> '{data,mode}' = 'draft'
  AND r.seq > (SELECT coalesce(min(seq), 0) FROM audit_records WHERE ticket_id = %(ticket)s AND kind = 'event'
               AND (body::json #>> '{data,revision}')::integer = %(revision)s)
ORDER BY r.seq;
