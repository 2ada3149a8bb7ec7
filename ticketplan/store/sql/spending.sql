-- name: add
INSERT INTO token_spend AS s (tenant_id, day, input, output, estimated)
VALUES (%(tenant)s, current_date, %(input)s, %(output)s, %(estimated)s)
ON CONFLICT (tenant_id, day) DO UPDATE
SET input = s.input + excluded.input, output = s.output + excluded.output, estimated = s.estimated + excluded.estimated;

-- name: today
SELECT current_date AS day, coalesce(sum(input + output), 0)::bigint AS spent,
       coalesce(sum(estimated), 0)::bigint AS estimated, (current_date + 1)::timestamptz - now() AS time_left,
       (SELECT (document::json #>> '{caps,tokens}')::bigint FROM controls ORDER BY version DESC LIMIT 1) AS budget
FROM token_spend WHERE day = current_date;

-- name: wake
UPDATE work SET due_at = now() WHERE ticket_id IN (
    SELECT ticket_id FROM work WHERE queue = 'nlp' AND alive_at IS NULL AND due_at > now() FOR UPDATE SKIP LOCKED);

-- name: days
SELECT day, input, output FROM token_spend WHERE day >= %(since)s;
