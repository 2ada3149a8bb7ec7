SET LOCAL search_path = ticketplan;

-- The highest version holds. The rest says who changed a mode, a pause or a cap, and when.
CREATE TABLE controls (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    version integer NOT NULL,
    document text NOT NULL,
    change text NOT NULL,
    changed_by text NOT NULL,
    note text,
    changed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (tenant_id, version)
);

-- A copy of the holds in the tickets' states, in the order in which they are called.
CREATE TABLE places (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    action text NOT NULL,
    line_key uuid NOT NULL,
    line text NOT NULL,
    called boolean NOT NULL,
    rank smallint NOT NULL,
    since timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, ticket_id, action)
);
CREATE INDEX places_in_line ON places (tenant_id, called, line_key, rank, since);

-- What counted towards a cap in the last hour.
CREATE TABLE uses (
    tenant_id text COLLATE "C" NOT NULL,
    counter uuid NOT NULL,
    used_at timestamptz NOT NULL
);
CREATE INDEX uses_by_counter ON uses (tenant_id, counter, used_at);
CREATE INDEX uses_by_time ON uses (tenant_id, used_at);

CREATE TABLE breakers (
    tenant_id text COLLATE "C" NOT NULL,
    connection text NOT NULL,
    state text NOT NULL,
    PRIMARY KEY (tenant_id, connection)
);

-- Only a hash of each address, so that the block outlives an erasure.
CREATE TABLE bounces (
    tenant_id text COLLATE "C" NOT NULL,
    address_key uuid NOT NULL,
    bounced_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, address_key)
);

-- An original is its own `original_id`. `signs` has a bit for each number of `vector`, to find the near ones quickly.
CREATE TABLE links (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    kind uuid NOT NULL,
    original_id uuid NOT NULL,
    signs bit varying,
    vector integer[],
    linked_at timestamptz NOT NULL,
    solved boolean NOT NULL DEFAULT false,
    untold boolean NOT NULL DEFAULT false,
    PRIMARY KEY (tenant_id, ticket_id)
);
CREATE INDEX links_open ON links (tenant_id, kind, linked_at) WHERE NOT solved;
CREATE INDEX links_by_original ON links (tenant_id, original_id);
CREATE INDEX links_untold ON links (tenant_id) WHERE untold;

ALTER TABLE users
    ADD COLUMN skills text[] NOT NULL DEFAULT '{}',
    ADD COLUMN capacity integer,
    ADD COLUMN away boolean NOT NULL DEFAULT false,
    ADD COLUMN assigned_at timestamptz;

-- What came from a file is retried as a dry run.
ALTER TABLE quarantine ADD COLUMN live boolean NOT NULL DEFAULT false;

-- The assignee, while the ticket is unsolved.
ALTER TABLE tickets ADD COLUMN holder text;
CREATE INDEX tickets_by_holder ON tickets (tenant_id, holder) WHERE holder IS NOT NULL;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['controls', 'places', 'uses', 'breakers', 'bounces', 'links']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
    END LOOP;
END $$;
GRANT SELECT, INSERT ON controls TO ticketplan_app;
GRANT SELECT, INSERT, UPDATE, DELETE ON places, uses, breakers, bounces, links TO ticketplan_app;
GRANT UPDATE (ticket_id) ON events TO ticketplan_app;
CREATE POLICY schedule ON places FOR SELECT TO CURRENT_USER USING (true);
CREATE POLICY schedule ON links FOR SELECT TO CURRENT_USER USING (true);

-- A tenant is always due while a ticket stands in line: room can come at any moment, and no wake-up can get lost.
CREATE OR REPLACE FUNCTION schedule() RETURNS TABLE (tenant_id text, due_at timestamptz, alive_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = ticketplan, pg_temp AS $$
    SELECT t.tenant_id,
           least(min(waiting.due_at),
                 (SELECT min(a.due_at) FROM alarms a WHERE a.tenant_id = t.tenant_id),
                 (SELECT now() FROM places p WHERE p.tenant_id = t.tenant_id AND NOT p.called LIMIT 1),
                 (SELECT now() FROM links l WHERE l.tenant_id = t.tenant_id AND l.untold LIMIT 1)),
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
