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
