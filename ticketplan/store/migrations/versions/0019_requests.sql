SET LOCAL search_path = ticketplan;

-- Erasure reaches the examples of requests and of their answers too. Nothing else in a stored policy can change.
CREATE OR REPLACE FUNCTION but_for_examples(document text) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN document::jsonb || jsonb_build_object(
    'facts', (SELECT jsonb_object_agg(key, value - 'examples') FROM jsonb_each(document::jsonb -> 'facts')),
    'requests', (
        SELECT jsonb_object_agg(r.key, (r.value - 'examples' - 'counter_examples') || jsonb_build_object(
            'collect', (SELECT jsonb_object_agg(a.key, a.value - 'examples') FROM jsonb_each(r.value -> 'collect') a)))
        FROM jsonb_each(document::jsonb -> 'requests') r));

-- As json, which keeps the order of the other keys.
CREATE FUNCTION pg_temp.with_key(state json, name text, given json) RETURNS json LANGUAGE sql AS $$
    SELECT json_object_agg(key, value) FROM (
        SELECT * FROM json_each(state) WHERE key <> name UNION ALL SELECT name, given) entries
$$;

-- A ticket in which a person had a part is not `resolved`. Of an approval or a sent draft, only the log has known.
DO $$
DECLARE
    tenant text;
BEGIN
    FOR tenant IN SELECT tenant_id FROM schedule() LOOP
        PERFORM set_config('ticketplan.tenant', tenant, true);
        UPDATE tickets t SET state = pg_temp.with_key(state, 'agenda', pg_temp.with_key(state -> 'agenda', 'conversation',
            pg_temp.with_key(state #> '{agenda,conversation}', 'with_staff', 'true')))
        WHERE tenant_id = tenant AND state IS NOT NULL AND id IN (
            SELECT ticket_id FROM audit_records WHERE tenant_id = tenant AND (kind IN ('correction', 'release')
                OR kind = 'approval' AND body::json #>> '{data,status}' IN ('granted', 'denied')));
    END LOOP;
    PERFORM set_config('ticketplan.tenant', '', true);
END $$;
DROP FUNCTION pg_temp.with_key;
