-- name: lock
-- Before any ticket's. Two mails that come at once must each see the other.
SELECT pg_advisory_xact_lock(hashtext('ticketplan.mail'), hashtext(%(tenant)s)) AS locked;

-- name: index
-- Not for a repeat, whose event may be erased.
INSERT INTO mail_keys (tenant_id, key, event_id)
SELECT %(tenant)s, key, event_id FROM unnest(%(keys)s::uuid[], %(events)s::uuid[]) AS new (key, event_id)
WHERE NOT EXISTS (SELECT FROM events WHERE id = event_id) ON CONFLICT DO NOTHING;

-- name: relatives
-- A live mail is not related to what only a dry run brought.
SELECT id::text, ticket_id::text, raw, received_at FROM events WHERE id = ANY (ARRAY(
    SELECT %(event)s::uuid
    UNION (SELECT id FROM events WHERE ticket_id = %(ticket)s ORDER BY live DESC, received_at LIMIT %(of_a_ticket)s)
    UNION SELECT event_id FROM unnest(%(keys)s::uuid[]) AS wanted (key),
        LATERAL (SELECT event_id FROM mail_keys WHERE key = wanted.key ORDER BY made_at DESC LIMIT %(for_a_key)s) latest
)) AND (live >= %(live)s OR raw IS NULL) ORDER BY received_at, id;
