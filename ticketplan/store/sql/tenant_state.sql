-- name: lock
SELECT pg_advisory_xact_lock(hashtext('ticketplan.commons'), hashtext(%(tenant)s)) AS locked;

-- name: uses
SELECT count(*) AS uses FROM uses WHERE counter = keyed(%(counter)s) AND used_at > %(since)s;

-- name: use
WITH forgotten AS (DELETE FROM uses WHERE used_at <= %(since)s)
INSERT INTO uses (tenant_id, counter, used_at) SELECT %(tenant)s, keyed(unnest(%(counters)s::uuid[])), %(now)s;

-- name: breaker
SELECT state FROM breakers WHERE connection = %(connection)s;

-- name: save_breaker
INSERT INTO breakers (tenant_id, connection, state) VALUES (%(tenant)s, %(connection)s, %(state)s)
ON CONFLICT (tenant_id, connection) DO UPDATE SET state = excluded.state;

-- name: drop_breaker
DELETE FROM breakers WHERE connection = %(connection)s;

-- name: bounced
SELECT bounced_at FROM bounces WHERE address_key = keyed(%(key)s);

-- name: bounce
INSERT INTO bounces (tenant_id, address_key, bounced_at, is_keyed) VALUES (%(tenant)s, keyed(%(key)s), %(now)s, true)
ON CONFLICT DO NOTHING;

-- name: forget_bounce
DELETE FROM bounces WHERE address_key = keyed(%(key)s) RETURNING bounced_at;

-- name: conversation
SELECT role, left(body, %(longest)s) AS body FROM messages WHERE ticket_id = %(ticket)s AND public AND body <> ''
ORDER BY sent_at DESC, seq DESC LIMIT %(most)s;
