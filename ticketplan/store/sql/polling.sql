-- name: hurry
INSERT INTO polls AS p (tenant_id, name, hurried) VALUES (%(tenant)s, %(name)s, true)
ON CONFLICT (tenant_id, name) DO UPDATE SET hurried = true;

-- name: waiting
SELECT name FROM polls WHERE not_before > now() OR (due_at > now() AND NOT hurried);

-- name: claim
INSERT INTO polls AS p (tenant_id, name, since, lease, not_before)
VALUES (%(tenant)s, %(name)s, %(since)s, gen_random_uuid(), now() + make_interval(secs => %(seconds)s))
ON CONFLICT (tenant_id, name) DO UPDATE SET lease = excluded.lease, not_before = excluded.not_before,
    hurried = false, due_at = least(p.due_at, now()),
    since = excluded.since, cursor = CASE WHEN p.since <= excluded.since THEN p.cursor END
WHERE p.not_before <= now() AND (p.due_at <= now() OR p.hurried)
RETURNING lease::text, cursor, failures;

-- name: renew
UPDATE polls SET not_before = now() + make_interval(secs => %(seconds)s)
WHERE name = %(name)s AND lease = %(lease)s;

-- name: advance
UPDATE polls SET cursor = %(cursor)s, due_at = now() + make_interval(secs => %(seconds)s), not_before = now(),
    lease = NULL, polled_at = now(), failures = 0, failure = NULL
WHERE name = %(name)s AND lease = %(lease)s RETURNING name;

-- name: fail
UPDATE polls SET not_before = now() + make_interval(secs => %(seconds)s), lease = NULL,
    failures = failures + 1, failure = %(reason)s
WHERE name = %(name)s AND lease = %(lease)s;

-- name: all
SELECT name, polled_at, greatest(not_before, CASE WHEN NOT hurried THEN due_at END) AS next_at, failures, failure
FROM polls;
