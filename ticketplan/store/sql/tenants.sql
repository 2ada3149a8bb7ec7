-- name: create
INSERT INTO tenants (tenant_id) VALUES (%(tenant)s) ON CONFLICT DO NOTHING RETURNING tenant_id;

-- name: find
SELECT tenant_id FROM tenants;

-- name: schedule
SELECT tenant_id, due_at, alive_at, clock_timestamp() AS now FROM schedule() ORDER BY tenant_id;
