-- name: nearest
-- Vectors that point the same way share most signs. The caller measures these few exactly.
WITH near AS (
    SELECT original_id, vector FROM links
    WHERE kind = %(kind)s AND NOT solved AND linked_at > %(since)s AND original_id <> %(ticket)s
      AND length(signs) = length(%(signs)s::varbit)
    ORDER BY bit_count(signs # %(signs)s::varbit), linked_at LIMIT 16
)
SELECT near.original_id::text, (SELECT subject FROM tickets WHERE id = near.original_id) AS subject, vector FROM near;

-- name: save
INSERT INTO links (tenant_id, ticket_id, kind, original_id, signs, vector, linked_at)
VALUES (%(tenant)s, %(ticket)s, %(kind)s, %(original)s, %(signs)s::varbit, %(vector)s::integer[], %(now)s)
ON CONFLICT (tenant_id, ticket_id) DO UPDATE
SET kind = excluded.kind, original_id = excluded.original_id, signs = excluded.signs, vector = excluded.vector,
    linked_at = excluded.linked_at, solved = false, untold = false;

-- name: solve
UPDATE links SET solved = %(solved)s, untold = ticket_id <> original_id WHERE original_id = %(original)s;

-- name: retire
UPDATE links SET signs = NULL, vector = NULL WHERE original_id = %(original)s;

-- name: hand_on
UPDATE links SET original_id = %(heir)s, untold = ticket_id <> %(heir)s WHERE original_id = %(original)s;

-- name: untold
SELECT ticket_id::text FROM links
WHERE untold AND (%(run)s::uuid IS NULL OR in_run(%(run)s::uuid, ticket_id)) LIMIT %(limit)s;

-- name: tell
UPDATE links SET untold = false WHERE untold AND ticket_id = ANY (%(ids)s::uuid[])
RETURNING ticket_id::text, solved, (SELECT subject FROM tickets WHERE id = original_id) AS original;

-- name: forget
UPDATE links SET signs = NULL, vector = NULL WHERE ticket_id = ANY (%(ids)s::uuid[]);
