SET LOCAL search_path = ticketplan;

CREATE TABLE users (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    name text NOT NULL CHECK (name = lower(name)),
    email text,
    roles text[] NOT NULL,
    PRIMARY KEY (tenant_id, name),
    UNIQUE (tenant_id, email)
);

-- The next moment at which time alone changes something for a ticket: a timer, an SLA, a wait or an approval.
CREATE TABLE alarms (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    due_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, ticket_id)
);
CREATE INDEX alarms_by_time ON alarms (tenant_id, due_at);

-- An approval or a question waits for a person.
ALTER TABLE tickets ADD COLUMN asking boolean NOT NULL DEFAULT false;
CREATE INDEX tickets_asking ON tickets (tenant_id) WHERE asking;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['users', 'alarms']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
    END LOOP;
END $$;
GRANT SELECT, INSERT, UPDATE, DELETE ON users, alarms TO ticketplan_app;
CREATE POLICY schedule ON alarms FOR SELECT TO CURRENT_USER USING (true);

CREATE OR REPLACE FUNCTION schedule() RETURNS TABLE (tenant_id text, due_at timestamptz, alive_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = ticketplan, pg_temp AS $$
    SELECT t.tenant_id,
           least(min(waiting.due_at), (SELECT min(a.due_at) FROM alarms a WHERE a.tenant_id = t.tenant_id)),
           min(published.alive_at)
    FROM tenants t
    CROSS JOIN unnest(ARRAY['nlp', 'decide', 'actions', 'effects']) AS q (queue)
    CROSS JOIN LATERAL (
        SELECT min(w.due_at) AS due_at FROM work w
        WHERE w.tenant_id = t.tenant_id AND w.queue = q.queue AND w.alive_at IS NULL) waiting
    CROSS JOIN LATERAL (
        SELECT min(w.alive_at) AS alive_at FROM work w
        WHERE w.tenant_id = t.tenant_id AND w.queue = q.queue AND w.alive_at IS NOT NULL) published
    GROUP BY t.tenant_id
$$;
