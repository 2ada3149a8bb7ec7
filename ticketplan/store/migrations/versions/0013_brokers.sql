SET LOCAL search_path = ticketplan;

-- Marks this installation's queues on the broker. It is a row, so that a dump or a move carries it along.
CREATE TABLE queue_owner (
    installation_id uuid NOT NULL DEFAULT gen_random_uuid(),
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);
INSERT INTO queue_owner DEFAULT VALUES;
GRANT SELECT ON queue_owner TO ticketplan_app;

-- How often ingest has begun an event that the broker delivered again. The row goes if it survives one.
CREATE TABLE event_attempts (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id uuid NOT NULL,
    attempts integer NOT NULL DEFAULT 1,
    PRIMARY KEY (tenant_id, id)
);
ALTER TABLE event_attempts ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON event_attempts USING (tenant_id = (SELECT current_setting('ticketplan.tenant', true)));
GRANT SELECT, INSERT, UPDATE, DELETE ON event_attempts TO ticketplan_app;
