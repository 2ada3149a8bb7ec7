-- The application works as this role, whoever it signs in as. It owns nothing, so row-level security binds it.
DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'ticketplan_app') THEN
        CREATE ROLE ticketplan_app NOLOGIN;
    END IF;
EXCEPTION WHEN duplicate_object OR unique_violation THEN
    NULL;  -- Roles are shared by the cluster, and another database's migration got there first.
END $$;

DO $$
BEGIN
    SET LOCAL ROLE ticketplan_app;
    RESET ROLE;
EXCEPTION WHEN insufficient_privilege THEN
    EXECUTE format('GRANT ticketplan_app TO %I', current_user);
END $$;

SET LOCAL search_path = ticketplan;

CREATE TABLE tenants (
    tenant_id text COLLATE "C" PRIMARY KEY CHECK (tenant_id ~ '^[a-z0-9][a-z0-9_-]{0,62}$'),
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE policies (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    hash text NOT NULL,
    name text NOT NULL,
    document text NOT NULL,  -- Text, because the hash is over these very bytes.
    PRIMARY KEY (tenant_id, hash)
);

-- The highest version is the tenant's policy.
CREATE TABLE publications (
    tenant_id text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    hash text NOT NULL,
    note text NOT NULL,
    published_by text NOT NULL,
    published_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, version),
    FOREIGN KEY (tenant_id, hash) REFERENCES policies
);

-- The terms on which `ticketplan run` sends its events. They are here because a message is not trusted to set them.
CREATE TABLE runs (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id uuid NOT NULL,
    live boolean NOT NULL,
    policy text,
    started_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id),
    FOREIGN KEY (tenant_id, policy) REFERENCES policies
);

-- The key outlives an erasure of the bytes, so that a redelivery cannot bring the text back.
CREATE TABLE events (
    tenant_id text COLLATE "C" NOT NULL,
    id uuid NOT NULL,
    ticket_id uuid NOT NULL,
    raw bytea,
    received_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX events_by_ticket ON events (tenant_id, ticket_id);

CREATE TABLE quarantine (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id uuid NOT NULL,
    origin text NOT NULL,
    reason text NOT NULL,
    raw bytea NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id)
);

-- Documents are json, not jsonb, which would reorder keys and respell numbers under a fingerprint.
CREATE TABLE customers (
    tenant_id text COLLATE "C" NOT NULL,
    id uuid NOT NULL,
    email_key uuid,
    record json NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX customers_by_email ON customers (tenant_id, email_key);

CREATE TABLE tickets (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    id uuid NOT NULL,
    source text NOT NULL,
    subject text NOT NULL,
    state json,
    standing text NOT NULL DEFAULT 'waiting',
    audit_seq integer NOT NULL DEFAULT 0,
    audit_head text,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, id)
) WITH (fillfactor = 70);
CREATE INDEX tickets_by_subject ON tickets (tenant_id, subject);

-- The conversation on Ticketplan's own copy of the ticket. `seq` is the audit record that brought the message.
CREATE TABLE messages (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    seq integer NOT NULL,
    role text NOT NULL,
    public boolean NOT NULL,
    body text NOT NULL,
    sent_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, ticket_id, seq)
);

-- A ticket's next piece of work. It waits while alive_at is null; from then on a message is on its way,
-- and alive_at is the last time at which that message, or the worker who took it, was known to exist.
CREATE TABLE work (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    id uuid NOT NULL,
    queue text NOT NULL,
    payload json NOT NULL,
    due_at timestamptz NOT NULL,
    alive_at timestamptz,
    attempts integer NOT NULL DEFAULT 0,
    attempted_at timestamptz,
    delay_reason text,
    PRIMARY KEY (tenant_id, ticket_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, autovacuum_vacuum_cost_delay = 0);
CREATE INDEX work_waiting ON work (tenant_id, queue, due_at) WHERE alive_at IS NULL;
CREATE INDEX work_published ON work (tenant_id, queue, alive_at) WHERE alive_at IS NOT NULL;

CREATE TABLE once_keys (
    tenant_id text COLLATE "C" NOT NULL,
    key uuid NOT NULL,
    ticket_id uuid NOT NULL,
    taken_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, key)
);

CREATE TABLE audit_records (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    seq integer NOT NULL,
    kind text NOT NULL,
    body text NOT NULL,
    hash text NOT NULL,
    -- Transactions commit out of order. A feed follows this, below the oldest running transaction, and skips none.
    txid xid8 NOT NULL DEFAULT pg_current_xact_id(),
    PRIMARY KEY (tenant_id, ticket_id, seq)
);
CREATE INDEX audit_feed ON audit_records (tenant_id, txid);

-- Text, details, arguments, results and errors. The chain holds only their salted hash, so they can be erased.
CREATE TABLE audit_attachments (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    seq integer NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (tenant_id, ticket_id, seq)
);

-- For each queue, when the newest message that has been taken from it was sent. It holds nothing of any tenant.
CREATE TABLE queue_progress (
    queue text PRIMARY KEY,
    reached timestamptz NOT NULL
);

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['tenants', 'policies', 'publications', 'runs', 'events', 'quarantine', 'customers',
        'tickets', 'messages', 'work', 'once_keys', 'audit_records', 'audit_attachments']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
    END LOOP;
END $$;

GRANT USAGE ON SCHEMA ticketplan TO ticketplan_app;
GRANT SELECT ON alembic_version TO ticketplan_app;
GRANT SELECT, INSERT ON tenants, policies, publications, runs, audit_records TO ticketplan_app;
GRANT SELECT, INSERT, UPDATE ON tickets, queue_progress TO ticketplan_app;
GRANT SELECT, INSERT, UPDATE (raw) ON events TO ticketplan_app;
GRANT SELECT, INSERT, DELETE ON quarantine, messages, once_keys, audit_attachments TO ticketplan_app;
GRANT SELECT, INSERT, UPDATE, DELETE ON customers, work TO ticketplan_app;

-- The only view across tenants: their ids and when their work falls due.
CREATE FUNCTION schedule() RETURNS TABLE (tenant_id text, due_at timestamptz, alive_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = ticketplan, pg_temp AS $$
    SELECT t.tenant_id, min(waiting.due_at), min(published.alive_at)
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
REVOKE ALL ON FUNCTION schedule FROM PUBLIC;
GRANT EXECUTE ON FUNCTION schedule TO ticketplan_app;

-- Forced security binds the owner too, and the function runs as the owner.
CREATE POLICY schedule ON tenants FOR SELECT TO CURRENT_USER USING (true);
CREATE POLICY schedule ON work FOR SELECT TO CURRENT_USER USING (true);
