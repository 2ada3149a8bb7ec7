SET LOCAL search_path = ticketplan;

-- Rises with each promotion and each point-in-time restore. Null on a standby, and where a host hides its WAL.
CREATE FUNCTION timeline() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::bigint;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;
END $$;

-- A dump or a template gives new object ids, and embedded mode gives a new name to each copy of its files.
-- A restart, VACUUM FULL and pg_upgrade change none of these.
CREATE FUNCTION whereabouts() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT concat_ws(' ', oid, 'ticketplan.tickets'::regclass::oid, current_setting('ticketplan.copy', true))
    FROM pg_database WHERE datname = current_database()
$$;

-- One row, about the database as a whole. Once it has been loaded from a dump, `written_by` differs from its xmin.
CREATE TABLE lineage (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    whereabouts text,
    timeline bigint,
    written_by xid8 NOT NULL DEFAULT pg_current_xact_id(),
    restore_noted_at timestamptz
);
GRANT SELECT, UPDATE ON lineage TO ticketplan_app;

-- A database that has been in use may be a restored one. The first look at it decides that.
INSERT INTO lineage (whereabouts, timeline)
VALUES (CASE WHEN NOT EXISTS (SELECT FROM schedule()) THEN whereabouts() END, timeline());
