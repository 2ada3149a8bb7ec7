-- name: lock
SELECT pg_advisory_xact_lock(hashtext('ticketplan.controls'), hashtext(%(tenant)s)) AS locked;

-- name: current
SELECT document FROM controls ORDER BY version DESC LIMIT 1;

-- name: change
INSERT INTO controls (tenant_id, version, document, change, changed_by, note)
SELECT %(tenant)s, coalesce(max(version), 0) + 1, %(document)s, %(change)s, %(by)s, %(note)s FROM controls;

-- name: history
SELECT version, change, changed_by, note, changed_at FROM controls ORDER BY version;
