-- name: store
INSERT INTO policies (tenant_id, hash, name, document) VALUES (%(tenant)s, %(hash)s, %(name)s, %(document)s)
ON CONFLICT DO NOTHING;

-- name: document
SELECT document FROM policies WHERE hash = %(hash)s;

-- name: all
SELECT hash, document FROM policies ORDER BY hash COLLATE "C";

-- name: lock
SELECT pg_advisory_xact_lock(hashtext('ticketplan.publications'), hashtext(%(tenant)s)) AS locked;

-- name: current
SELECT hash, version, clock_timestamp() AS now FROM publications ORDER BY version DESC LIMIT 1;

-- name: publish
INSERT INTO publications (tenant_id, version, hash, note, published_by)
SELECT %(tenant)s, coalesce(max(version), 0) + 1, %(hash)s, %(note)s, %(by)s FROM publications
RETURNING version;

-- name: history
SELECT version, hash, name, note, published_by, published_at
FROM publications JOIN policies USING (tenant_id, hash) ORDER BY version;
