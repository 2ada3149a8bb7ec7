SET LOCAL search_path = ticketplan;

CREATE TABLE checkpoints (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    number bigint NOT NULL,
    body text NOT NULL,  -- The signed line, as it is exported and copied out.
    PRIMARY KEY (tenant_id, number)
);

-- The newest head of each chain that a checkpoint holds. The signer's notes; verification does not rely on them.
CREATE TABLE signed_heads (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    seq integer NOT NULL,
    hash text NOT NULL,
    PRIMARY KEY (tenant_id, ticket_id)
);

-- Every record with a txid below `reached` has been seen by the signer. A dump restored elsewhere keeps these numbers
-- while the cluster's own start again; `written_by` then no longer equals the row's xmin, and the row is void.
CREATE TABLE checkpoint_cursors (
    tenant_id text COLLATE "C" PRIMARY KEY,
    reached xid8 NOT NULL,
    written_by xid8 NOT NULL
);

-- The record that last erased the whole ticket. While it is the chain's head, there is nothing more to erase.
ALTER TABLE tickets ADD COLUMN erased_seq integer NOT NULL DEFAULT 0;

-- The key of an erased event stays, so that a redelivery cannot bring the text back.
ALTER TABLE quarantine ADD COLUMN erased boolean NOT NULL DEFAULT false;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['checkpoints', 'signed_heads', 'checkpoint_cursors']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
    END LOOP;
END $$;

GRANT SELECT, INSERT ON checkpoints TO ticketplan_app;
GRANT SELECT, INSERT, UPDATE ON signed_heads, checkpoint_cursors TO ticketplan_app;
GRANT UPDATE (origin, reason, raw, erased) ON quarantine TO ticketplan_app;
