SET LOCAL search_path = ticketplan;

-- The application's role cannot read this. It can only have a value hashed.
CREATE TABLE hash_keys (
    tenant_id text COLLATE "C" PRIMARY KEY REFERENCES tenants,
    secret bytea NOT NULL DEFAULT uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())
);

-- What a person has refused to approve.
CREATE TABLE denials (
    tenant_id text COLLATE "C" NOT NULL,
    key uuid NOT NULL,
    ticket_id uuid NOT NULL,
    PRIMARY KEY (tenant_id, key, ticket_id)
);

-- The `per` facts of erased tickets. Each is found again when its ticket names the same detail.
CREATE TABLE sealed_memory (
    tenant_id text COLLATE "C" NOT NULL,
    key uuid NOT NULL,
    value json NOT NULL,
    PRIMARY KEY (tenant_id, key)
);

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['hash_keys', 'denials', 'sealed_memory']
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format(
            'CREATE POLICY own_rows ON %I USING (tenant_id = (SELECT current_setting(''ticketplan.tenant'', true)))',
            name);
    END LOOP;
END $$;
GRANT SELECT, INSERT, UPDATE ON denials, sealed_memory TO ticketplan_app;

-- A plain hash of an address or an order's number confirms a guess at it.
CREATE FUNCTION keyed(plain uuid) RETURNS uuid
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path = ticketplan, pg_temp AS $$
DECLARE
    key bytea;
BEGIN
    SELECT secret INTO STRICT key FROM hash_keys WHERE tenant_id = current_setting('ticketplan.tenant');
    RETURN left(encode(sha256(key || uuid_send(plain)), 'hex'), 32)::uuid;
END $$;
REVOKE ALL ON FUNCTION keyed FROM PUBLIC;
GRANT EXECUTE ON FUNCTION keyed TO ticketplan_app;

CREATE FUNCTION make_hash_key() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = ticketplan, pg_temp AS $$
BEGIN
    INSERT INTO hash_keys (tenant_id) VALUES (NEW.tenant_id);
    RETURN NEW;
END $$;
CREATE TRIGGER make_hash_key AFTER INSERT ON tenants FOR EACH ROW EXECUTE FUNCTION make_hash_key();

-- `call` stands for the write's arguments, and `done` says that it is known to have taken effect.
ALTER TABLE once_keys
    ADD COLUMN call uuid, ADD COLUMN done boolean NOT NULL DEFAULT false, ADD COLUMN is_keyed boolean NOT NULL DEFAULT false;
GRANT UPDATE (done) ON once_keys TO ticketplan_app;
ALTER TABLE bounces ADD COLUMN is_keyed boolean NOT NULL DEFAULT false;

-- While replicas roll, a worker of the previous release must still collide with a key that is taken.
CREATE FUNCTION key_row() RETURNS trigger LANGUAGE plpgsql SET search_path = ticketplan, pg_temp AS $$
BEGIN
    IF TG_TABLE_NAME = 'bounces' THEN NEW.address_key := keyed(NEW.address_key); ELSE NEW.key := keyed(NEW.key); END IF;
    NEW.is_keyed := true;
    RETURN NEW;
END $$;
CREATE TRIGGER key_row BEFORE INSERT ON once_keys FOR EACH ROW WHEN (NOT NEW.is_keyed) EXECUTE FUNCTION key_row();
CREATE TRIGGER key_row BEFORE INSERT ON bounces FOR EACH ROW WHEN (NOT NEW.is_keyed) EXECUTE FUNCTION key_row();

-- The same as tickets.keys.key_of.
CREATE FUNCTION pg_temp.key_of(VARIADIC parts text[]) RETURNS uuid LANGUAGE sql AS $$
    SELECT left(encode(sha256(convert_to(array_to_json(parts)::text, 'UTF8')), 'hex'), 32)::uuid
$$;

DO $$
DECLARE
    tenant text;
    one record;
    hash text;
    sealed text;
BEGIN
    FOR tenant IN SELECT tenant_id FROM schedule() LOOP
        PERFORM set_config('ticketplan.tenant', tenant, true);
        INSERT INTO hash_keys (tenant_id) VALUES (tenant);
        UPDATE once_keys SET key = keyed(key), is_keyed = true WHERE tenant_id = tenant;
        UPDATE bounces SET address_key = keyed(address_key), is_keyed = true WHERE tenant_id = tenant;
        UPDATE uses SET counter = keyed(counter) WHERE tenant_id = tenant;

        INSERT INTO denials
        SELECT tenant, keyed(call::uuid), id FROM tickets, json_array_elements_text(state -> 'denied') AS call
        WHERE tenant_id = tenant AND call ~ '^[0-9a-f]{32}$' ON CONFLICT DO NOTHING;

        -- What was done for an order, or may have been, counts for every other ticket. The newest ticket knows best.
        -- The arguments are not known any more. A detail that a later message replaced is still beside the audit log.
        INSERT INTO once_keys (tenant_id, key, ticket_id, done, is_keyed, taken_at)
        SELECT DISTINCT ON (fact, lower(detail))
            tenant, keyed(pg_temp.key_of('per', fact, slot.value, lower(detail))), t.id, slot.done, true, t.updated_at
        FROM tickets t,
             LATERAL (SELECT *, true AS done
                      FROM json_each_text(coalesce(state -> 'before_simulation', state -> 'agenda') -> 'memory')
                      UNION ALL
                      SELECT *, false FROM json_each_text(state #> '{intent,remember}')
                      WHERE state #> '{intent,unknown}' IS NOT NULL OR state #> '{intent,lease_until}' IS NOT NULL) slot,
             split_part(slot.key, '@', 1) AS fact,
             LATERAL (SELECT json_array_elements_text(found.value) AS detail
                      FROM audit_attachments a JOIN audit_records r USING (tenant_id, ticket_id, seq),
                           json_each(a.body::json #> '{content,details}') found
                      WHERE a.tenant_id = tenant AND a.ticket_id = t.id AND r.kind = 'extraction') details
        WHERE t.tenant_id = tenant AND slot.key LIKE '%@%'
          AND split_part(slot.key, '@', 2) = replace(pg_temp.key_of(source, subject, detail)::text, '-', '')
        ORDER BY fact, lower(detail), t.updated_at DESC, slot.done
        ON CONFLICT DO NOTHING;

        FOR one IN SELECT id, state FROM tickets WHERE tenant_id = tenant AND (state ->> 'erased')::boolean LOOP
            INSERT INTO sealed_memory
            SELECT tenant, keyed(pg_temp.key_of('memory', key)), value
            FROM json_each(coalesce(one.state -> 'before_simulation', one.state -> 'agenda') -> 'memory')
            WHERE key LIKE '%@%' ON CONFLICT DO NOTHING;
            sealed := one.state::text;
            FOR hash IN SELECT DISTINCT (regexp_matches(
                concat(one.state -> 'first_cc', one.state -> 'cc' -> 1, one.state -> 'voices', one.state -> 'denied',
                       one.state -> 'agenda' -> 'memory', one.state -> 'before_simulation' -> 'memory'),
                '[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}', 'g'))[1]
            LOOP
                sealed := replace(sealed, hash, keyed(hash::uuid)::text);
            END LOOP;
            UPDATE tickets SET state = sealed::json WHERE tenant_id = tenant AND id = one.id;
        END LOOP;
    END LOOP;
    PERFORM set_config('ticketplan.tenant', '', true);
END $$;
DROP FUNCTION pg_temp.key_of;
