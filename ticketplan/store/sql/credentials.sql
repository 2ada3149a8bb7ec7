-- name: add_key
INSERT INTO api_keys (tenant_id, id, digest, label, scopes, user_name, expires_at)
VALUES (%(tenant)s, %(id)s, %(digest)s, %(label)s, %(scopes)s, %(user)s, now() + %(lasts)s::interval)
RETURNING id, label, scopes, user_name, created_at, expires_at, revoked_at;

-- name: keys
SELECT id, label, scopes, user_name, created_at, expires_at, revoked_at FROM api_keys ORDER BY created_at, id;

-- name: revoke_key
UPDATE api_keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = %(id)s
RETURNING id, label, scopes, user_name, created_at, expires_at, revoked_at;

-- name: live_key
SELECT k.digest, k.scopes, u.name, u.email, u.roles
FROM api_keys k LEFT JOIN users u ON u.tenant_id = k.tenant_id AND u.name = k.user_name
WHERE k.id = %(id)s AND k.revoked_at IS NULL AND (k.expires_at IS NULL OR k.expires_at > now());

-- name: login
SELECT name, email, roles, password_hash, identity::text, generation::text
FROM users LEFT JOIN logins USING (tenant_id, name)
WHERE name = %(name)s OR email = %(name)s ORDER BY name <> %(name)s;

-- name: login_by_identity
SELECT name, email, roles, password_hash, identity::text, generation::text
FROM users JOIN logins USING (tenant_id, name) WHERE identity = %(identity)s;

-- name: set_password
INSERT INTO logins (tenant_id, name, password_hash) VALUES (%(tenant)s, %(name)s, %(hash)s)
ON CONFLICT (tenant_id, name) DO UPDATE SET password_hash = excluded.password_hash, generation = excluded.generation;

-- name: link
INSERT INTO logins (tenant_id, name, identity) VALUES (%(tenant)s, %(name)s, %(identity)s)
ON CONFLICT (tenant_id, name) DO UPDATE SET identity = excluded.identity;

-- name: lock
SELECT pg_advisory_xact_lock(hashtext('ticketplan.logins'), hashtext(%(tenant)s)) AS locked;

-- name: end_sessions
UPDATE logins SET generation = gen_random_uuid() WHERE name = %(name)s;

-- name: add_link
WITH expired AS (DELETE FROM sign_in_links WHERE expires_at <= now())
INSERT INTO sign_in_links (tenant_id, digest, user_name, expires_at)
VALUES (%(tenant)s, %(digest)s, %(user)s, now() + %(lasts)s::interval);

-- name: use_link
DELETE FROM sign_in_links WHERE digest = %(digest)s AND expires_at > now() RETURNING user_name;

-- name: ensure_login
INSERT INTO logins (tenant_id, name) VALUES (%(tenant)s, %(name)s) ON CONFLICT DO NOTHING;

-- name: drop_owners_links
DELETE FROM sign_in_links WHERE user_name IS NULL;

-- name: unlink
UPDATE logins SET identity = NULL, generation = gen_random_uuid() WHERE name = %(name)s;
