-- name: enter
-- Everything is local to the transaction, so nothing reaches the next user of a pooled connection.
-- The idle limit frees the tickets of a worker that was frozen while it held their locks.
BEGIN ISOLATION LEVEL {isolation};
SET LOCAL ROLE ticketplan_app;
SET LOCAL search_path = ticketplan;
SET LOCAL ticketplan.tenant = {tenant};
SET LOCAL jit = off;
SET LOCAL timezone = 'UTC';
SET LOCAL statement_timeout = {patience};
SET LOCAL idle_in_transaction_session_timeout = {patience};
-- What is acknowledged must be on disk. Every other value waits for that already, and some for a standby too.
SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';

-- name: by_key
-- For a few rows, planning costs more than running. A plan that is kept must not be one that only suits a small table.
SET LOCAL plan_cache_mode = force_generic_plan;
SET LOCAL enable_seqscan = off;

-- name: check
SELECT (SELECT version_num FROM alembic_version) AS version,
       NOT row_security_active('tickets') OR pg_has_role(relowner, 'USAGE') AS exempt
FROM pg_class WHERE oid = 'tickets'::regclass;

-- name: now
SELECT clock_timestamp() AS now;

-- name: terms
-- All that a stage needs beside its tickets, in one trip.
SELECT (SELECT hash FROM publications ORDER BY version DESC LIMIT 1) AS policy,
       (SELECT document FROM controls ORDER BY version DESC LIMIT 1) AS controls,
       (SELECT coalesce(max(number), 0) FROM erased_examples) AS last_erased,
       CASE WHEN (SELECT min(place) FROM inbox) IS NOT NULL THEN ARRAY(
           SELECT key::text FROM unnest(%(tickets)s::uuid[]) AS key
           WHERE (SELECT true FROM inbox WHERE ticket_id = key LIMIT 1)
           UNION ALL
           SELECT key::text FROM unnest(%(ids)s::uuid[] || %(anyone)s::uuid) AS key
           WHERE (SELECT true FROM inbox WHERE customer_id = key LIMIT 1)) END AS unfolded,
       EXISTS (SELECT FROM bounces) AS any_bounce, clock_timestamp() AS now,
       (SELECT json_agg(json_build_array(id, email_key, record))::text FROM (
           SELECT c.* FROM unnest(%(ids)s::uuid[]) AS key,
               LATERAL (SELECT * FROM customers WHERE id = ANY (ARRAY[key]) ORDER BY id) c
           UNION ALL
           SELECT c.* FROM unnest(%(emails)s::uuid[]) AS key,
               LATERAL (SELECT * FROM customers WHERE email_key = ANY (ARRAY[key]) AND id <> key ORDER BY email_key) c
       ) found) AS customers;

-- name: health
SELECT current_setting('fsync')::boolean AS durable,
       current_setting('autovacuum')::boolean AS vacuums, clock_timestamp() AS now,
       (SELECT rolsuper FROM pg_roles WHERE rolname = session_user) AS superuser,
       (SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL) AS connections,
       current_setting('max_connections')::integer AS most_connections,
       (SELECT coalesce(max(greatest(age(backend_xmin), age(backend_xid))), 0) FROM pg_stat_activity
        WHERE datname = current_database()) AS held_back;
