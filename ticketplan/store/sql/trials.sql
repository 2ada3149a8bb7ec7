-- name: begin
WITH abandoned AS (DELETE FROM trials WHERE asked_at < now() - interval '10 minutes')
INSERT INTO trials (tenant_id, id) VALUES (%(tenant)s, %(id)s) RETURNING asked_at;

-- name: answer
UPDATE trials SET answer = %(answer)s WHERE id = %(id)s;

-- name: collect
DELETE FROM trials WHERE id = %(id)s AND answer IS NOT NULL RETURNING answer;
