SET LOCAL search_path = ticketplan;

-- The same for all the articles of a source.
ALTER TABLE articles ADD COLUMN public boolean NOT NULL DEFAULT false;
GRANT UPDATE (public) ON articles TO ticketplan_app;

-- A tenant's only source stays public. Of several, nothing says which is for customers.
ALTER TABLE articles NO FORCE ROW LEVEL SECURITY;
UPDATE articles SET public = true
WHERE tenant_id IN (SELECT tenant_id FROM articles GROUP BY tenant_id HAVING count(DISTINCT source) = 1);
ALTER TABLE articles FORCE ROW LEVEL SECURITY;

-- So that a policy's files, which erasure cannot reach, do not bring an example back.
CREATE TABLE erased_examples (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    key uuid NOT NULL,  -- A hash of its whole text.
    number bigint GENERATED ALWAYS AS IDENTITY,  -- Tells a worker that the policies that it has loaded are outdated.
    PRIMARY KEY (tenant_id, key)
);
CREATE INDEX erased_examples_in_order ON erased_examples (tenant_id, number);
ALTER TABLE erased_examples ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON erased_examples USING (tenant_id = (SELECT current_setting('ticketplan.tenant', true)));
GRANT SELECT, INSERT ON erased_examples TO ticketplan_app;

CREATE FUNCTION but_for_examples(document text) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN document::jsonb || jsonb_build_object(
    'facts', (SELECT jsonb_object_agg(key, value - 'examples') FROM jsonb_each(document::jsonb -> 'facts')));

-- Nothing else in a stored policy can change.
GRANT UPDATE (document) ON policies TO ticketplan_app;
CREATE FUNCTION only_examples_change() RETURNS trigger LANGUAGE plpgsql SET search_path = ticketplan, pg_temp AS $$
BEGIN
    IF current_user = 'ticketplan_app' AND but_for_examples(NEW.document) <> but_for_examples(OLD.document) THEN
        RAISE insufficient_privilege USING MESSAGE = 'only the examples of a stored policy can change';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER only_examples_change BEFORE UPDATE ON policies FOR EACH ROW EXECUTE FUNCTION only_examples_change();
