-- name: save
INSERT INTO users (tenant_id, name, email, roles) VALUES (%(tenant)s, %(name)s, %(email)s, %(roles)s)
ON CONFLICT (tenant_id, name) DO UPDATE SET email = excluded.email, roles = excluded.roles
RETURNING name, email, roles, skills, capacity, away;

-- name: set_workload
UPDATE users SET skills = %(skills)s, capacity = %(capacity)s, away = %(away)s WHERE name = %(name)s;

-- name: loads
SELECT name, greatest(assigned_at, CASE WHEN %(dry)s THEN dry_assigned_at END) AS assigned_at, (
    SELECT count(*) FROM tickets WHERE holder = ANY (ARRAY[u.name, u.email, %(also)s || u.name, %(also)s || u.email])
) AS tickets
FROM users u WHERE name = ANY (%(names)s::text[]);

-- name: assign
-- At once, and not when the ticket is saved, so that the next ticket of the same batch sees the load.
WITH held AS (UPDATE tickets SET holder = %(holder)s WHERE id = %(ticket)s)
UPDATE users SET assigned_at = CASE WHEN %(dry)s THEN assigned_at ELSE clock_timestamp() END,
    dry_assigned_at = CASE WHEN %(dry)s THEN clock_timestamp() END
WHERE name = %(name)s;

-- name: all
SELECT name, email, roles, skills, capacity, away FROM users ORDER BY name;

-- name: find
SELECT name, email, roles, skills, capacity, away FROM users WHERE name = %(name)s OR email = %(name)s
ORDER BY name <> %(name)s;

-- name: any
SELECT name FROM users LIMIT 1;

-- name: remove
DELETE FROM users WHERE name = %(name)s;
