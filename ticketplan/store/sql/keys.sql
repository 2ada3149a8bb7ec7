-- name: take
INSERT INTO once_keys (tenant_id, key, ticket_id, call, is_keyed)
VALUES (%(tenant)s, keyed(%(key)s), %(ticket)s, keyed(%(call)s), true) ON CONFLICT DO NOTHING RETURNING key;

-- name: find
SELECT plain::text, ticket_id::text, done, coalesce(call = keyed(%(call)s), false) AS same_call, taken_at
FROM unnest(%(keys)s::uuid[]) AS plain, LATERAL (SELECT * FROM once_keys WHERE key = keyed(plain) OFFSET 0) found;

-- name: give_back
DELETE FROM once_keys WHERE key = keyed(%(key)s) AND ticket_id = %(ticket)s;

-- name: complete
WITH undone AS (DELETE FROM once_keys WHERE key = ANY (ARRAY(SELECT keyed(unnest(%(undone)s::uuid[])))))
UPDATE once_keys SET done = true WHERE key = ANY (ARRAY(SELECT keyed(unnest(%(keys)s::uuid[]))));

-- name: deny
INSERT INTO denials (tenant_id, key, ticket_id)
SELECT %(tenant)s, keyed(unnest(%(keys)s::uuid[])), %(ticket)s ON CONFLICT DO NOTHING;

-- name: denied_on
SELECT DISTINCT ticket_id::text FROM denials WHERE key = ANY (ARRAY(SELECT keyed(unnest(%(keys)s::uuid[]))));

-- name: seal
INSERT INTO sealed_memory (tenant_id, key, value)
SELECT %(tenant)s, keyed(key::uuid), value FROM json_each(%(values)s::json)
ON CONFLICT (tenant_id, key) DO UPDATE SET value = excluded.value;

-- name: sealed
SELECT plain::text, value
FROM unnest(%(keys)s::uuid[]) AS plain, LATERAL (SELECT value FROM sealed_memory WHERE key = keyed(plain) OFFSET 0) found;

-- name: seal_name
-- In the lists of who may write and who has written, on any ticket.
UPDATE tickets SET state = replace(state::text, %(name)s::text, keyed(%(name)s::text::uuid)::text)::json
WHERE id IN (SELECT id FROM tickets WHERE strpos(state::text, %(name)s::text) > 0 ORDER BY id FOR NO KEY UPDATE);
