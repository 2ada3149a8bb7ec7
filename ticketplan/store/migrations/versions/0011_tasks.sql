SET LOCAL search_path = ticketplan;

-- Whose each A2A context is. Both are digests, since a caller may put anything into an id.
CREATE TABLE a2a_contexts (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id uuid NOT NULL,
    owner uuid NOT NULL,
    PRIMARY KEY (tenant_id, id),
    UNIQUE (tenant_id, id, owner)
);

-- A task is its ticket. A ticket can move again after it is done and a task cannot, so its end is kept here.
CREATE TABLE a2a_tasks (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    context uuid NOT NULL,
    owner uuid NOT NULL,
    ended text CHECK (ended IN ('completed', 'canceled')),
    ended_seq integer,  -- The last audit record that belongs to the task.
    ended_at timestamptz,
    verdict json,  -- An erasure clears it, as a tag may quote the customer.
    PRIMARY KEY (tenant_id, ticket_id),
    FOREIGN KEY (tenant_id, context, owner) REFERENCES a2a_contexts (tenant_id, id, owner),
    CHECK (num_nulls(ended, ended_seq, ended_at) IN (0, 3))
);
CREATE INDEX a2a_tasks_by_owner ON a2a_tasks (tenant_id, owner, context);

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['a2a_contexts', 'a2a_tasks']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %I TO ticketplan_app', name);
    END LOOP;
END $$;
