-- name: lock
SELECT pg_advisory_xact_lock(hashtextextended('evaluations ' || %(tenant)s, 0));

-- name: save
INSERT INTO eval_runs (tenant_id, number, ran_at, dataset, kind, summary, results)
SELECT %(tenant)s, coalesce(max(number), 0) + 1, %(at)s, %(dataset)s, %(kind)s, %(summary)s::json, %(results)s
FROM eval_runs
RETURNING number;

-- name: prune
WITH forgotten AS (DELETE FROM eval_rulings WHERE made_at < now() - interval '90 days')
UPDATE eval_runs SET results = '[]' WHERE octet_length(results) > 2 AND number IN (
    SELECT number FROM eval_runs WHERE dataset = %(dataset)s AND kind = %(kind)s ORDER BY number DESC OFFSET %(keep)s);

-- name: recent
SELECT number, summary::text FROM eval_runs
WHERE kind = ANY (%(kinds)s) AND dataset = coalesce(%(dataset)s, dataset) ORDER BY number DESC LIMIT %(most)s;

-- name: run
SELECT number, summary::text, results FROM eval_runs
WHERE number = coalesce(%(number)s::numeric, number) ORDER BY number DESC LIMIT 1;

-- name: last_nights
-- The newest of each dataset. One that has not run for two weeks has been given up, and alerts no more.
SELECT DISTINCT ON (dataset) summary, extract(epoch FROM now() - ran_at)::float AS age FROM eval_runs
WHERE kind = 'nightly' AND ran_at > now() - interval '14 days' ORDER BY dataset, number DESC;

-- name: rulings
SELECT key::text, choice, reason FROM eval_rulings WHERE key = ANY (%(keys)s::uuid[]);

-- name: keep_ruling
INSERT INTO eval_rulings (tenant_id, key, choice, reason) VALUES (%(tenant)s, %(key)s, %(choice)s, %(reason)s)
ON CONFLICT (tenant_id, key) DO UPDATE SET choice = excluded.choice, reason = excluded.reason, made_at = now();

-- name: anchors
SELECT metric, anchors FROM eval_anchors WHERE dataset = %(dataset)s;

-- name: keep_anchors
INSERT INTO eval_anchors (tenant_id, dataset, metric, anchors) VALUES (%(tenant)s, %(dataset)s, %(metric)s, %(anchors)s)
ON CONFLICT (tenant_id, dataset, metric) DO UPDATE SET anchors = excluded.anchors;

-- name: days
-- Of the cases that were last run by night, or else last run at all: each day's nightly run, or else its last.
SELECT DISTINCT ON (1) ran_at::date AS day, summary -> 'scores' AS scores FROM eval_runs
WHERE ran_at >= %(since)s AND kind <> 'smoke' AND dataset = (
    SELECT dataset FROM eval_runs WHERE ran_at >= %(since)s AND kind <> 'smoke'
    ORDER BY kind = 'nightly' DESC, number DESC LIMIT 1)
ORDER BY 1, kind = 'nightly' DESC, number DESC;
