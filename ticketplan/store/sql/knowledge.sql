-- name: lock
SELECT pg_advisory_xact_lock(hashtextextended('knowledge ' || %(tenant)s, 0));

-- name: has_vectors
SELECT to_regclass('meanings') IS NOT NULL AS there;

-- name: of_source
SELECT name, version, model FROM articles WHERE source = %(source)s;

-- name: move
UPDATE articles SET origin = %(origin)s WHERE source = %(source)s AND origin <> %(origin)s RETURNING 1;

-- name: sources
SELECT a.source, count(*) AS articles, coalesce(max(p.passages), 0) AS passages, max(imported_at) AS imported_at,
       array_agg(DISTINCT model) AS models, bool_and(a.public) AS public
FROM articles a LEFT JOIN (SELECT source, count(*) AS passages FROM passages GROUP BY source) p USING (source)
GROUP BY a.source ORDER BY a.source;

-- name: public
SELECT DISTINCT source FROM articles WHERE public;

-- name: set_public
UPDATE articles SET public = %(public)s WHERE source = %(source)s AND public <> %(public)s;

-- name: versions
SELECT id::text, version FROM articles WHERE id = ANY (%(ids)s::uuid[]) AND public;

-- name: named
SELECT DISTINCT ON (asked) asked, version, title, url, body
FROM articles, LATERAL (VALUES (source || '/' || name, 1), (name, 2), (title, 3)) AS n (called, rank),
     unnest(%(names)s::text[]) AS asked
WHERE lower(called COLLATE "default") = lower(asked) ORDER BY asked, called <> asked, rank, source, name;

-- name: drop
DELETE FROM articles WHERE id = ANY (%(ids)s::uuid[]);

-- name: add_articles
INSERT INTO articles (tenant_id, id, source, name, version, title, url, body, model)
SELECT %(tenant)s, id, %(source)s, name, version, title, url, body, %(model)s
FROM json_to_recordset(%(rows)s) AS r (id uuid, name text, version text, title text, url text, body text);

-- name: add_passages
-- The stemmer drops English stop words, and leaves words in other scripts as they are.
INSERT INTO passages (tenant_id, article_id, seq, source, body, terms)
SELECT %(tenant)s, article_id, seq, %(source)s, body,
       ARRAY(SELECT unnest(ts_lexize('english_stem', word)) FROM unnest(string_to_array(words, ' ')) AS word)
FROM json_to_recordset(%(rows)s) AS r (article_id uuid, seq integer, body text, words text)
RETURNING article_id::text, seq, id;

-- name: add_meanings
WITH given AS (
    SELECT * FROM json_to_recordset(%(rows)s) AS r (id bigint, meaning real[], signs varbit)
), sketched AS (
    INSERT INTO sketches (tenant_id, passage_id, source, model, signs)
    SELECT %(tenant)s, id, %(source)s, hashtext(%(model)s), signs FROM given
)
INSERT INTO meanings (tenant_id, passage_id, model, meaning) SELECT %(tenant)s, id, %(model)s, meaning FROM given;

-- name: drop_terms
DELETE FROM terms;

-- name: index_terms
-- BM25, scaled so that a word which stands once in a passage of average length weighs 1.
WITH sizes AS MATERIALIZED (
    SELECT count(*)::real AS passages, greatest(avg(cardinality(terms)), 1)::real AS length FROM passages
), counted AS (
    SELECT term, source, id, 2.2 * times / (times + 0.3 + 0.9 * cardinality(terms) / (SELECT length FROM sizes)) AS weight
    FROM passages, LATERAL (SELECT term, count(*)::real AS times FROM unnest(terms) AS term GROUP BY term) t
)
INSERT INTO terms (tenant_id, term, source, rarity, passages, weights)
SELECT %(tenant)s, term, source,
       ln(((SELECT passages FROM sizes) + 1) / (sum(count(*)) OVER (PARTITION BY term) + 0.5))
           / ln(((SELECT passages FROM sizes) + 1) / 0.5),
       array_agg(id), array_agg(weight::real)
FROM counted GROUP BY term, source;

-- name: by_words
-- A score is the share of the query's words that a passage has, the rare ones counting most. The commonest are
-- not looked up where they would be most of the work.
WITH asked AS (
    SELECT DISTINCT unnest(ts_lexize('english_stem', word)) COLLATE "C" AS term FROM unnest(%(words)s::text[]) AS word
), known AS MATERIALIZED (
    SELECT * FROM terms WHERE term = ANY (ARRAY(SELECT term FROM asked))
), whole AS (
    SELECT sum(coalesce(rarity, 1)) AS weight FROM asked LEFT JOIN (SELECT DISTINCT term, rarity FROM known) k USING (term)
), wanted AS (
    SELECT *, sum(cardinality(passages)) OVER (ORDER BY rarity DESC) AS postings, rank() OVER (ORDER BY rarity DESC)
    FROM known WHERE %(sources)s::text[] IS NULL OR source = ANY (%(sources)s::text[])
)
SELECT id, sum(weight) / (SELECT weight FROM whole) AS score
FROM (
    SELECT unnest(passages) AS id, rarity * unnest(weights) AS weight FROM wanted WHERE postings <= 10000 OR rank = 1) found
GROUP BY id ORDER BY sum(weight) DESC, id LIMIT %(most)s;

-- name: by_meaning
SELECT id, score
FROM nearest(%(vector)s::real[], %(signs)s::varbit, %(model)s, %(sources)s::text[], %(most)s, %(also)s::bigint[]);

-- name: hits
-- Of the passages, which come best first, each article's best. Every step is a look-up by key, whatever the statistics.
WITH best AS (
    SELECT DISTINCT ON (article_id) * FROM unnest(%(ids)s::bigint[]) WITH ORDINALITY AS given (key, place),
        LATERAL (SELECT id, article_id, seq, body FROM passages WHERE id = key OFFSET 0) p
    ORDER BY article_id, place
)
SELECT p.id, a.source, a.name, a.version, a.title, a.url, p.body AS passage,
       CASE WHEN length(a.body) <= %(whole)s THEN a.body ELSE (
           SELECT string_agg(n.body, E'\n\n' ORDER BY n.seq) FROM passages n
           WHERE n.article_id = p.article_id AND n.seq BETWEEN p.seq - 1 AND p.seq + 1) END AS text
FROM (SELECT * FROM best ORDER BY place LIMIT %(top)s) p, LATERAL (SELECT * FROM articles WHERE id = p.article_id OFFSET 0) a
ORDER BY place;
