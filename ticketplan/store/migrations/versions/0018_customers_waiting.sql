SET LOCAL search_path = ticketplan;

-- Copies of what the state says, for lists and metrics.
ALTER TABLE tickets ADD COLUMN needs_person boolean NOT NULL DEFAULT false, ADD COLUMN unanswered_since timestamptz;
CREATE INDEX tickets_unanswered ON tickets (tenant_id) WHERE unanswered_since IS NOT NULL;

-- A live delivery counts even if a dry run has brought the same event.
ALTER TABLE events ADD COLUMN live boolean NOT NULL DEFAULT true;
GRANT UPDATE (live, received_at) ON events TO ticketplan_app;

-- A step waits for the events of its ticket and of its customer. One that names nobody may concern any ticket.
ALTER TABLE inbox
    ADD COLUMN ticket_id uuid,
    ADD COLUMN customer_id uuid DEFAULT '00000000-0000-0000-0000-000000000000',
    ADD COLUMN size integer NOT NULL DEFAULT 1048576,
    ADD COLUMN attempts integer NOT NULL DEFAULT 0,
    ADD COLUMN attempted_at timestamptz;
CREATE INDEX inbox_by_ticket ON inbox (tenant_id, ticket_id);
CREATE INDEX inbox_by_customer ON inbox (tenant_id, customer_id) WHERE customer_id IS NOT NULL;

-- A dry run takes nobody's turn.
ALTER TABLE users ADD COLUMN dry_assigned_at timestamptz;

-- The tickets of a `ticketplan run`. The workers that it starts work on no others.
CREATE TABLE run_tickets (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    run_id uuid NOT NULL,
    PRIMARY KEY (tenant_id, ticket_id, run_id)
);

-- The tickets that a new policy has something to say about.
CREATE TABLE wakeups (
    tenant_id text COLLATE "C" NOT NULL,
    ticket_id uuid NOT NULL,
    due_at timestamptz NOT NULL,
    PRIMARY KEY (tenant_id, ticket_id)
);
CREATE INDEX wakeups_by_time ON wakeups (tenant_id, due_at);

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['run_tickets', 'wakeups']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
        EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %I TO ticketplan_app', name);
    END LOOP;
END $$;
CREATE POLICY schedule ON wakeups FOR SELECT TO CURRENT_USER USING (true);

-- A mission's row of work names its ticket in the payload. A dry run loses a ticket once anything live comes for it.
CREATE FUNCTION in_run(run uuid, ticket uuid, payload json DEFAULT NULL) RETURNS boolean LANGUAGE sql STABLE
RETURN EXISTS (
    SELECT FROM run_tickets r WHERE ticket_id = coalesce((payload ->> 'ticket')::uuid, ticket) AND run_id = run
    AND ((SELECT live FROM runs WHERE id = run) OR NOT EXISTS (SELECT FROM events WHERE ticket_id = r.ticket_id AND live)));

CREATE OR REPLACE FUNCTION schedule() RETURNS TABLE (tenant_id text, due_at timestamptz, alive_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = ticketplan, pg_temp AS $$
    SELECT t.tenant_id,
           least(min(waiting.due_at),
                 (SELECT min(a.due_at) FROM alarms a WHERE a.tenant_id = t.tenant_id),
                 (SELECT min(u.due_at) FROM wakeups u WHERE u.tenant_id = t.tenant_id),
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

-- Unlike jsonb's operators, this respells nothing that a fingerprint covers.
CREATE FUNCTION pg_temp.with_key(state json, name text, given json) RETURNS json LANGUAGE sql AS $$
    SELECT json_object_agg(key, value) FROM (
        SELECT * FROM json_each(state) WHERE key <> name UNION ALL SELECT name, given) entries
$$;

DO $$
DECLARE
    tenant text;
BEGIN
    FOR tenant IN SELECT tenant_id FROM schedule() LOOP
        PERFORM set_config('ticketplan.tenant', tenant, true);

        -- A dry run's event used to make a live ticket dry. If it brought the newest message, people have the ticket.
        UPDATE tickets t SET state = pg_temp.with_key(pg_temp.with_key(state, 'live', 'true'), 'backlog', to_json(coalesce((
            SELECT body::json #>> '{data,live}' = 'false' FROM audit_records r
            WHERE r.tenant_id = tenant AND r.ticket_id = t.id AND kind = 'event' AND body::json #>> '{data,role}' = 'customer'
            ORDER BY seq DESC LIMIT 1), false) OR state -> 'backlog' IS NOT NULL))
        WHERE tenant_id = tenant AND state ->> 'live' = 'false' AND EXISTS (
            SELECT FROM audit_records r WHERE r.tenant_id = tenant AND r.ticket_id = t.id
            AND (kind = 'event' AND body::json #>> '{data,live}' = 'true'
                 OR kind = 'intent' AND body::json #>> '{data,writes}' = 'true'));
        UPDATE events e SET live = false FROM tickets t
        WHERE e.tenant_id = tenant AND t.tenant_id = tenant AND t.id = e.ticket_id AND state ->> 'live' = 'false'
          AND NOT EXISTS (SELECT FROM inbox i WHERE i.tenant_id = tenant AND i.event_id = e.id);
        DELETE FROM once_keys k USING tickets t
        WHERE k.tenant_id = tenant AND t.tenant_id = tenant AND t.id = k.ticket_id AND state ->> 'live' = 'false';

        -- The newest message is unanswered if nobody has responded, asked back or solved the ticket since.
        UPDATE tickets
        SET state = pg_temp.with_key(state, 'unanswered_since', state #> '{message,stamp,0}'),
            unanswered_since = (state #>> '{message,stamp,0}')::timestamptz, needs_person = standing <> 'working'
        WHERE tenant_id = tenant AND state -> 'message' IS NOT NULL AND state -> 'merged' IS NULL
          AND coalesce(state ->> 'live', 'true') = 'true' AND NOT EXISTS (
            SELECT FROM (SELECT json_array_elements(state -> 'timeline') AS moment UNION ALL SELECT json_array_elements(
                coalesce(state -> 'before_simulation', state -> 'agenda') -> 'moments')) moments
            WHERE moment ->> 1 IN ('response', 'solved', 'pending')
              AND moment ->> 0 >= (state #>> '{message,stamp,0}') COLLATE "C");
        UPDATE tickets SET needs_person = true WHERE tenant_id = tenant AND (asking OR standing = 'parked');
        DELETE FROM card_cursors WHERE tenant_id = tenant;
    END LOOP;
    PERFORM set_config('ticketplan.tenant', '', true);
END $$;
DROP FUNCTION pg_temp.with_key;
