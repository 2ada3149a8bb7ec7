SET LOCAL search_path = ticketplan;

CREATE TABLE token_spend (
    tenant_id text COLLATE "C" NOT NULL,
    day date NOT NULL,
    input bigint NOT NULL,
    output bigint NOT NULL,
    estimated bigint NOT NULL,  -- The part of both that no endpoint counted.
    PRIMARY KEY (tenant_id, day)
);

CREATE TABLE articles (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id uuid NOT NULL,
    source text COLLATE "C" NOT NULL,
    origin text NOT NULL DEFAULT '',  -- A hash of the path that its source was last imported from.
    name text NOT NULL,
    version text NOT NULL,
    title text NOT NULL,
    url text,
    body text NOT NULL,
    model text,  -- The one that embedded its passages.
    imported_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id)
);

CREATE TABLE passages (
    tenant_id text COLLATE "C" NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    article_id uuid NOT NULL,
    seq integer NOT NULL,
    source text COLLATE "C" NOT NULL,
    body text NOT NULL,
    terms text[] COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, article_id, seq),
    FOREIGN KEY (tenant_id, article_id) REFERENCES articles ON DELETE CASCADE
);

-- The full-text index. Row-level security keeps a query from using a GIN index, and ts_rank knows nothing of how
-- rare a word is. Each import writes it anew, with BM25's weights.
CREATE TABLE terms (
    tenant_id text COLLATE "C" NOT NULL,
    term text COLLATE "C" NOT NULL,
    source text COLLATE "C" NOT NULL,
    rarity real NOT NULL,  -- Of 1 for a word that no passage has.
    passages bigint[] NOT NULL,
    weights real[] NOT NULL,
    PRIMARY KEY (tenant_id, term, source)
);

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['token_spend', 'articles', 'passages', 'terms']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
    END LOOP;
END $$;

GRANT SELECT, INSERT, UPDATE ON token_spend TO ticketplan_app;
GRANT SELECT, INSERT, DELETE ON articles, passages, terms TO ticketplan_app;
GRANT UPDATE (origin) ON articles TO ticketplan_app;
