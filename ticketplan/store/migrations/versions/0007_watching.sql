SET LOCAL search_path = ticketplan;

-- When work that is being tried again first fell due. `due_at` moves with every try, and would hide an outage.
ALTER TABLE work ADD COLUMN delayed_since timestamptz;

CREATE INDEX tickets_parked ON tickets (tenant_id) WHERE standing = 'parked';

CREATE TABLE sources (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    name text COLLATE "C" NOT NULL,
    heard_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, name)
);
ALTER TABLE sources ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON sources USING (tenant_id = (SELECT current_setting('ticketplan.tenant', true)));
GRANT SELECT, INSERT, UPDATE ON sources TO ticketplan_app;

-- A ticket's state is written again at every step, and the default compression would be much of the cost.
DO $$
BEGIN
    EXECUTE 'ALTER TABLE tickets ALTER COLUMN state SET COMPRESSION lz4';
EXCEPTION WHEN feature_not_supported OR syntax_error THEN
    NULL;
END $$;
