SET LOCAL search_path = ticketplan;

CREATE TABLE api_keys (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id text NOT NULL,
    digest text NOT NULL,
    label text NOT NULL,
    scopes text[] NOT NULL,
    user_name text,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz,
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, user_name) REFERENCES users ON DELETE CASCADE
);

-- How a user signs in. Each token names the generation, so a new one ends all their sessions.
CREATE TABLE logins (
    tenant_id text COLLATE "C" NOT NULL,
    name text NOT NULL,
    password_hash text,
    identity uuid,  -- Made from the identity provider's issuer and its subject for this user.
    generation uuid NOT NULL DEFAULT gen_random_uuid(),
    PRIMARY KEY (tenant_id, name),
    UNIQUE (tenant_id, identity),
    FOREIGN KEY (tenant_id, name) REFERENCES users ON DELETE CASCADE
);

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['api_keys', 'logins']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
    END LOOP;
END $$;
GRANT SELECT, INSERT, UPDATE (revoked_at) ON api_keys TO ticketplan_app;
GRANT SELECT, INSERT, UPDATE ON logins TO ticketplan_app;

-- Lists go by this. An index on updated_at would slow every save, and rows would move between pages.
ALTER TABLE tickets ADD COLUMN first_seen timestamptz NOT NULL DEFAULT now();
CREATE INDEX tickets_by_age ON tickets (tenant_id, first_seen, id);

-- Events of long lists, which the gateway has committed and ingest has yet to fold into their tickets.
CREATE TABLE inbox (
    tenant_id text COLLATE "C" NOT NULL,
    place bigint GENERATED ALWAYS AS IDENTITY,
    event_id uuid NOT NULL,
    number integer NOT NULL,  -- In its list.
    PRIMARY KEY (tenant_id, place)
);
ALTER TABLE inbox ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON inbox USING (tenant_id = (SELECT current_setting('ticketplan.tenant', true)));
CREATE POLICY schedule ON inbox FOR SELECT TO CURRENT_USER USING (true);
GRANT SELECT, INSERT, UPDATE, DELETE ON inbox TO ticketplan_app;
GRANT DELETE ON events TO ticketplan_app;

CREATE FUNCTION inboxes() RETURNS TABLE (tenant_id text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = ticketplan, pg_temp AS $$
    SELECT t.tenant_id FROM tenants t WHERE (SELECT min(place) FROM inbox i WHERE i.tenant_id = t.tenant_id) IS NOT NULL
$$;
REVOKE ALL ON FUNCTION inboxes() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION inboxes() TO ticketplan_app;
