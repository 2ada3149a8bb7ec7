SET LOCAL search_path = ticketplan;

-- For a verifier that has been given no key. Whoever can write here can add one, so a given key is trusted alone.
CREATE TABLE signing_keys (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    fingerprint text NOT NULL,
    public_key bytea NOT NULL,
    generated boolean NOT NULL,  -- A signer made it, for lack of a configured one.
    PRIMARY KEY (tenant_id, fingerprint)
);
ALTER TABLE signing_keys ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON signing_keys USING (tenant_id = (SELECT current_setting('ticketplan.tenant', true)));
GRANT SELECT, INSERT ON signing_keys TO ticketplan_app;
