-- name: lock
-- The update changes nothing: it makes one statement create, lock and return the rows, in key order.
INSERT INTO customers AS c (tenant_id, id, record)
SELECT %(tenant)s, id, '{}' FROM unnest(%(ids)s::uuid[]) AS id ORDER BY id
ON CONFLICT (tenant_id, id) DO UPDATE SET email_key = c.email_key
RETURNING id::text, record::text;

-- name: save
INSERT INTO customers (tenant_id, id, email_key, record)
SELECT %(tenant)s, * FROM json_to_recordset(%(rows)s::json) AS n (id uuid, email_key uuid, record json)
ON CONFLICT (tenant_id, id) DO UPDATE SET email_key = excluded.email_key, record = excluded.record;

-- name: find
SELECT id::text, email_key::text, record::text FROM customers WHERE id = ANY (%(ids)s::uuid[])
UNION
SELECT id::text, email_key::text, record::text FROM customers WHERE email_key = ANY (%(emails)s::uuid[]);
