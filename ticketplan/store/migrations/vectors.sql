-- Search by meaning. This runs after every migration, since pgvector may be added to a database at any time, and one
-- without it must still open.
SET LOCAL search_path = ticketplan;

DO $outer$
DECLARE
    home regnamespace;
BEGIN
    IF to_regclass('meanings') IS NOT NULL THEN
        RETURN;
    END IF;
    BEGIN
        IF EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') THEN
            CREATE EXTENSION IF NOT EXISTS vector;
        END IF;
    EXCEPTION WHEN insufficient_privilege THEN
        NULL;
    END;
    SELECT extnamespace INTO home FROM pg_extension
    WHERE extname = 'vector' AND string_to_array(extversion, '.')::integer[] >= '{0,7}';
    IF home IS NULL OR NOT has_schema_privilege('ticketplan_app', home, 'USAGE') THEN
        RETURN;
    END IF;
    PERFORM set_config('search_path', 'ticketplan, ' || home::text, true);

    CREATE TABLE meanings (
        tenant_id text COLLATE "C" NOT NULL,
        passage_id bigint NOT NULL,
        model text COLLATE "C" NOT NULL,
        meaning vector NOT NULL,
        PRIMARY KEY (tenant_id, passage_id),
        FOREIGN KEY (tenant_id, passage_id) REFERENCES passages ON DELETE CASCADE
    );
    ALTER TABLE meanings ALTER COLUMN meaning SET STORAGE MAIN;

    -- A bit for each number of a vector, so that all of a tenant's can be scanned and only the nearest measured.
    -- An approximate index would filter by tenant after its own scan, and give a small tenant few results.
    CREATE TABLE sketches (
        tenant_id text COLLATE "C" NOT NULL,
        passage_id bigint NOT NULL,
        source text COLLATE "C" NOT NULL,
        model integer NOT NULL,  -- A hash of its name.
        signs varbit NOT NULL,
        PRIMARY KEY (tenant_id, passage_id),
        FOREIGN KEY (tenant_id, passage_id) REFERENCES passages ON DELETE CASCADE
    );

    ALTER TABLE meanings ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    ALTER TABLE sketches ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY own_rows ON meanings USING (tenant_id = (SELECT current_setting('ticketplan.tenant', true)));
    CREATE POLICY own_rows ON sketches USING (tenant_id = (SELECT current_setting('ticketplan.tenant', true)));
    GRANT SELECT, INSERT, DELETE ON meanings, sketches TO ticketplan_app;

    -- A function only so that it finds pgvector's operators. It runs as its caller, under row-level security.
    CREATE FUNCTION nearest(query real[], its_signs varbit, of_model text, sources text[], most integer, also bigint[])
    RETURNS TABLE (id bigint, score double precision) LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
    DECLARE
        asked vector := query;
        hashed integer := hashtext(of_model);
        near bigint[] := ARRAY(
            SELECT passage_id FROM sketches WHERE model = hashed AND (sources IS NULL OR source = ANY (sources))
            ORDER BY signs <~> its_signs LIMIT most);
    BEGIN
        RETURN QUERY
        SELECT passage_id, -(meaning <#> asked) FROM meanings WHERE passage_id = ANY (near || also) AND model = of_model;
    END $$;
END $outer$;
