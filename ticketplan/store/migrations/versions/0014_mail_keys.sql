SET LOCAL search_path = ticketplan;

-- A key is a digest of a Message-ID, or of a thread and an address.
CREATE TABLE mail_keys (
    tenant_id text COLLATE "C" NOT NULL,
    key uuid NOT NULL,
    event_id uuid NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant_id, event_id, key)
);
CREATE INDEX mail_keys_by_key ON mail_keys (tenant_id, key, made_at);

ALTER TABLE mail_keys ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON mail_keys USING (tenant_id = (SELECT current_setting('ticketplan.tenant', true)));
GRANT SELECT, INSERT, DELETE ON mail_keys TO ticketplan_app;

-- An address can be guessed from its key, so the keys go with the mail's bytes, whichever release erases those.
CREATE FUNCTION forget_mail_keys() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM ticketplan.mail_keys WHERE tenant_id = OLD.tenant_id AND event_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER forget_mail_keys AFTER UPDATE OF raw ON events
FOR EACH ROW WHEN (NEW.raw IS NULL) EXECUTE FUNCTION forget_mail_keys();
