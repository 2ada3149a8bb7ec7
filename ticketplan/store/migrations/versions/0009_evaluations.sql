SET LOCAL search_path = ticketplan;

-- The articles that a file of cases names are searched by the same SQL as a tenant's own, and must not mix with them.
-- They are kept under the tenant's name with a suffix, which is no row of `tenants`.
ALTER TABLE articles DROP CONSTRAINT articles_tenant_id_fkey;

CREATE TABLE eval_runs (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    number integer NOT NULL,
    ran_at timestamptz NOT NULL,
    dataset text NOT NULL,
    kind text NOT NULL,
    summary json NOT NULL,
    results text NOT NULL,  -- JSON, which is emptied once the run is old.
    PRIMARY KEY (tenant_id, number)
);

CREATE TABLE eval_rulings (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    key uuid NOT NULL,  -- Of the judge and all that it was shown.
    choice text NOT NULL,
    reason text NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, key)
);

CREATE TABLE eval_anchors (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    dataset text NOT NULL,
    metric text NOT NULL,
    anchors text NOT NULL,
    PRIMARY KEY (tenant_id, dataset, metric)
);

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['eval_runs', 'eval_rulings', 'eval_anchors']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %I TO ticketplan_app', name);
    END LOOP;
END $$;
