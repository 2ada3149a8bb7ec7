-- name: look
SELECT whereabouts IS NULL AS unseen, whereabouts <> whereabouts() OR xmin <> written_by::xid AS copied,
       sign(timeline() - timeline) AS timeline_change, restore_noted_at, clock_timestamp() AS now,
       pg_postmaster_start_time() AS started, current_setting('transaction_read_only')::boolean AS read_only
FROM lineage;

-- name: lock
SELECT 1 AS locked FROM lineage FOR UPDATE;

-- name: settle
UPDATE lineage SET whereabouts = whereabouts(), timeline = timeline(), written_by = pg_current_xact_id(),
                   restore_noted_at = coalesce(%(restored_at)s, restore_noted_at);

-- name: become
SELECT set_config('ticketplan.tenant', %(tenant)s, true) AS tenant;

-- name: past
-- What a database tells of itself that has no lineage yet. The migrations make `tenants` first, while a dump
-- makes the tables in the order of their names, and the policies after all rows.
SELECT 'audit_records'::regclass::oid < 'tenants'::regclass::oid AS from_dump,
       EXISTS (SELECT FROM controls c WHERE c.change = %(noted)s AND age(c.xmin) < (
           SELECT min(age(p.xmin)) FROM pg_policy p WHERE p.polrelid = 'tenants'::regclass)) AS noted_since_dump,
       coalesce(current_setting('ticketplan.copy', true), '') <> '' AS from_files,
       coalesce(timeline() > 1, false) AS recovered,
       EXISTS (SELECT FROM tickets WHERE updated_at > pg_postmaster_start_time()) AS worked_since_start;

-- name: has_record
SELECT EXISTS (SELECT FROM audit_records WHERE ticket_id = %(ticket)s AND strpos(body, %(time)s) > 0) AS found;

-- name: tenant_made
SELECT created_at FROM tenants;
