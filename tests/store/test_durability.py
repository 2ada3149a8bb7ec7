"""What is acknowledged is on disk, however Postgres is set up."""

from contextlib import closing

import pytest

from tests.consumers.brokers.test_refusals import commands
from tests.support import servers
from tests.support.bench import Bench
from tests.support.tenant import ticketplan
from ticketplan.installation import Installation
from ticketplan.store.database import Database
from ticketplan.store.migrator import migrate


@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("local", "local"), ("remote_apply", "remote_apply")])
def test_a_commit_waits_for_the_disk_and_a_stronger_setting_stays(database_url, default, used):
    url = f"{database_url}?options=-csynchronous_commit%3D{default}"
    with closing(Database(url)) as database, database.transaction("") as transaction:
        assert transaction.connection.execute("SHOW synchronous_commit").fetchone() == (used,)


def test_workers_and_gateways_refuse_a_postgres_without_fsync_unless_that_is_waived(redis, tag_reader, tmp_path):
    with servers.postgres(fsync="off") as postgres:
        migrate(postgres.url)
        with Bench(postgres.url, redis.url, tag_reader.url, tag_reader.url, tmp_path) as bench:
            for command in commands(tmp_path):
                if command[0] in ("worker", "serve", "up"):
                    assert "`fsync` off" in ticketplan(*command, env=bench.env, status=2, timeout=60).stderr, command

            waived = bench.settings.model_copy(update={"database_may_lose_data": True})
            with Installation(waived, print) as here:
                here.check_durable()
            for value, verdict in (("false", "wrong"), ("true", "warning")):
                # The unknown setting makes the status the same.
                env = bench.env | {"TICKETPLAN_DATABASE_MAY_LOSE_DATA": value, "TICKETPLAN_RETENTON_DAYS": "1"}
                findings = ticketplan("doctor", "--json", env=env, status=1).json
                assert [one["verdict"] for one in findings if "`fsync` off" in one["detail"]] == [verdict]
