SET LOCAL search_path = ticketplan;

-- How far each helpdesk's feed has been read, and when it is read next.
CREATE TABLE polls (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    name text COLLATE "C" NOT NULL,
    cursor text,
    since timestamptz,  -- The cut-over that the cursor was read under. With an earlier one, reading starts again.
    due_at timestamptz NOT NULL DEFAULT now(),
    hurried boolean NOT NULL DEFAULT false,  -- A webhook has come since the last poll began.
    not_before timestamptz NOT NULL DEFAULT now(),  -- A lease's end, or a pause after a failure. No webhook shortens it.
    lease uuid,
    polled_at timestamptz,
    failures integer NOT NULL DEFAULT 0,
    failure text,
    PRIMARY KEY (tenant_id, name)
);

ALTER TABLE polls ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON polls USING (tenant_id = (SELECT current_setting('ticketplan.tenant', true)));
GRANT SELECT, INSERT, UPDATE ON polls TO ticketplan_app;
