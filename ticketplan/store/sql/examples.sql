-- name: note_erased
INSERT INTO erased_examples (tenant_id, key) SELECT %(tenant)s, unnest(%(keys)s::uuid[]) ON CONFLICT DO NOTHING;

-- name: erased
SELECT key::text FROM erased_examples;

-- name: last_erased
SELECT coalesce(max(number), 0) AS number FROM erased_examples;

-- name: rewrite_policy
UPDATE policies SET document = %(document)s WHERE hash = %(hash)s;
