SET LOCAL search_path = ticketplan;

-- What the stream tells beside the audit records: a draft so far, or a delay. It is kept for a day.
CREATE TABLE stream_notes (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY,
    seq integer NOT NULL,  -- The audit record that it follows.
    kind text NOT NULL,
    body text NOT NULL,
    made_at timestamptz NOT NULL,
    txid xid8 NOT NULL DEFAULT pg_current_xact_id(),
    PRIMARY KEY (tenant_id, ticket_id, number)
);
CREATE INDEX stream_notes_feed ON stream_notes (tenant_id, txid);
CREATE INDEX stream_notes_by_time ON stream_notes (tenant_id, made_at);

-- Each ticket as lists, the inbox and the charts need it. Gateways derive these, so that no worker pays for them.
CREATE TABLE cards (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    first_seen timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    opened_at timestamptz NOT NULL,
    due_at timestamptz,
    urgency smallint NOT NULL,
    sla_met smallint NOT NULL,
    sla_missed smallint NOT NULL,
    unaided boolean NOT NULL,
    standing text COLLATE "C" NOT NULL,
    status text COLLATE "C" NOT NULL,
    priority text COLLATE "C" NOT NULL,
    source text COLLATE "C" NOT NULL,
    team text COLLATE "C",
    assignee text COLLATE "C",
    needs text[] COLLATE "C",
    hand_offs text[] COLLATE "C" NOT NULL,
    tags text[] COLLATE "C" NOT NULL,
    subject text NOT NULL,
    title text NOT NULL,
    requester text,
    words text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, ticket_id)
);
CREATE INDEX cards_by_age ON cards (tenant_id, first_seen, ticket_id);
CREATE INDEX cards_working ON cards (tenant_id) WHERE standing = 'working';
CREATE INDEX cards_in_need ON cards (tenant_id, urgency DESC, due_at, updated_at) INCLUDE (needs) WHERE needs IS NOT NULL;

-- How far the cards are. As with checkpoint_cursors, a row whose xmin is not `written_by` was restored, and is void.
CREATE TABLE card_cursors (
    tenant_id text COLLATE "C" PRIMARY KEY,
    horizon text NOT NULL,
    -- Tickets from before this one, in the order of tickets_by_age, have yet to get their first card.
    unseen_time timestamptz,
    unseen_id uuid,
    written_by xid8 NOT NULL
);

CREATE TABLE trials (
    tenant_id text COLLATE "C" NOT NULL,
    id uuid NOT NULL,
    asked_at timestamptz NOT NULL DEFAULT now(),
    answer text,
    PRIMARY KEY (tenant_id, id)
);

CREATE TABLE sign_in_links (
    tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
    digest text NOT NULL,
    user_name text,  -- Null for the link of `up`, whose user is made when it is first opened.
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, digest),
    FOREIGN KEY (tenant_id, user_name) REFERENCES users ON DELETE CASCADE
);

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['stream_notes', 'cards', 'card_cursors', 'trials', 'sign_in_links']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %I TO ticketplan_app', name);
    END LOOP;
END $$;
