import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from tests.support.shop import created
from tests.support.tenant import ticketplan
from ticketplan.domain.errors import UsageError
from ticketplan.store.database import SCHEMA_VERSION, Database, NotMigratedError
from ticketplan.store.migrator import migrate

TABLES = """
SELECT relname, relrowsecurity AND relforcerowsecurity FROM pg_class
WHERE relnamespace = 'ticketplan'::regnamespace AND relkind = 'r'
AND relname NOT IN ('alembic_version', 'queue_progress', 'lineage', 'queue_owner')
"""


def test_every_table_has_forced_row_security_and_the_tenant_in_every_key(bench):
    tables = dict(bench.sql(TABLES))
    unkeyed = bench.sql(
        """SELECT conname FROM pg_constraint c WHERE conrelid::regclass::text = ANY (%s) AND contype IN ('p', 'u', 'f')
           AND conkey[1] <> (SELECT attnum FROM pg_attribute WHERE attrelid = conrelid AND attname = 'tenant_id')""",
        [list(tables)],
    )

    assert {"tickets", "work", "audit_records"} <= tables.keys()
    assert all(tables.values())
    assert unkeyed == []


@pytest.mark.parametrize("tenant", ["someone-else", ""])
def test_no_table_shows_a_row_to_another_tenant_even_when_the_login_is_a_superuser(bench, tenant):
    bench.work(created("T", "#refund AB-123456"))
    bench.ingest(created("U", "hello"), b"broken")
    tables = dict(bench.sql(f"{TABLES} AND has_any_column_privilege(oid, 'SELECT')"))
    assert dict(bench.sql(TABLES)).keys() - tables.keys() == {"hash_keys"}

    with bench.database.transaction(tenant) as transaction:
        execute = transaction.connection.execute
        assert {execute(f"SELECT count(*) FROM {table}").fetchone() for table in tables} == {(0,)}
        assert execute("UPDATE tickets SET subject = 'mine'").rowcount == execute("DELETE FROM work").rowcount == 0


def test_the_tenant_and_the_role_do_not_outlive_their_transaction(bench):
    with bench.transaction() as transaction:
        connection = transaction.connection

    left = connection.execute("SELECT current_setting('ticketplan.tenant'), current_user = session_user").fetchone()
    assert left == ("", True)


def test_the_view_across_tenants_gives_only_ids_and_times(bench):
    bench.ingest(created("T", "hello"))

    with bench.database.transaction("") as transaction:
        cursor = transaction.connection.execute("SELECT * FROM schedule() WHERE tenant_id = %s", [bench.name])
        assert [column.name for column in cursor.description] == ["tenant_id", "due_at", "alive_at"]
        assert cursor.fetchone()[2] is not None


def test_replicas_may_migrate_at_once_and_again(new_database):
    url = new_database()
    with closing(Database(url)) as database:
        with pytest.raises(NotMigratedError):
            database.check()
        with ThreadPoolExecutor(3) as pool:
            runs = list(
                pool.map(lambda _: ticketplan("migrate", "--json", env={"TICKETPLAN_DATABASE_URL": url}), "123")
            )
        database.check()
    assert [run.json for run in runs] == [[{"schema": SCHEMA_VERSION}]] * 3


def test_a_database_that_a_newer_release_migrated_is_left_alone(new_database):
    migrate(url := new_database())
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("UPDATE ticketplan.alembic_version SET version_num = '9000'")

    with pytest.raises(UsageError, match="A newer Ticketplan"):
        migrate(url)


def test_an_application_role_that_owns_a_table_is_refused(new_database):
    url = new_database()
    migrate(url)
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("ALTER TABLE ticketplan.tickets OWNER TO ticketplan_app")

    with closing(Database(url)) as database, pytest.raises(UsageError, match="exempt from row-level security"):
        database.check()


def test_a_user_who_may_not_migrate_is_told_what_to_grant(new_database):
    url, user = new_database(), f"u{uuid.uuid4().hex[:8]}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {user} LOGIN")

    with pytest.raises(UsageError, match="needs CREATE on the database"):
        migrate(f"postgresql://{user}@{url.partition('@')[2]}")
