"""What counts as a restore with no command, and what does not. The shop pays whatever it is asked to."""

import shutil
import subprocess
from contextlib import closing, contextmanager

import psycopg
import pytest

from tests.store.test_restore import CHECKED, ask
from tests.support import servers, shop
from tests.support.bench import Bench
from tests.support.waiting import wait_until
from ticketplan.audit.chain import files
from ticketplan.audit.chain.signer import Signer
from ticketplan.consumers.brokers.factory import open_broker
from ticketplan.service.restores import set_aside_lost
from ticketplan.settings import Settings
from ticketplan.store import controls, lineage, tenants
from ticketplan.store.database import SCHEMA_VERSION, Database
from ticketplan.store.migrator import migrate

# Embedded mode sees a copy by its files. Someone else's server does not tell.
EXTERNAL = {"ticketplan.copy": ""}
LOST = ask("lost", "AB-000002")


def run(server, program, *arguments):
    subprocess.run([server.server.bin / program, *arguments], check=True, capture_output=True)


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as admin:
        cursor = admin.execute(statement)
        return cursor.fetchone() if cursor.description else None


def is_noticed(url):
    with closing(Database(url)) as database, database.transaction("") as transaction:
        return lineage.notice(transaction) is not None


def put_back(server, backup, *signals):
    server.stop()
    data = server.server.folder / "data"
    shutil.rmtree(data)
    subprocess.run(["cp", "-a", backup, data], check=True)
    for name in signals:
        (data / name).touch()
    subprocess.run(["chown", "-R", "--reference", server.server.folder, data], check=True)


@pytest.fixture(scope="module")
def server():
    with servers.postgres(fsync="off", **EXTERNAL) as running:
        yield running


@pytest.fixture
def working(server, redis, tag_reader, remote, tmp_path):
    """Gives workers that have made one refund, and that are not started again."""

    @contextmanager
    def start():
        execute(server.url, f"CREATE DATABASE {(name := f'd{abs(hash(tmp_path))}')}")
        migrate(url := f"{server.url.rpartition('/')[0]}/{name}")
        with Bench(url, redis.url, tag_reader.url, remote.url, tmp_path) as bench:
            bench.url = url
            bench.publish_policy(CHECKED)
            bench.work(ask("first", "AB-000001"))
            yield bench

    return start


def restored_at(bench):
    with bench.transaction() as transaction:
        return controls.current(transaction).restored_at


def lose_a_refund(server, bench, backup, *signals, after=lambda: None):
    run(server, "pg_basebackup", "--checkpoint=fast", "--no-sync", f"--pgdata={backup}", f"--dbname={server.url}")
    bench.work(LOST)
    after()
    put_back(server, backup, *signals)
    bench.database.close()


def forget_last_write(bench):
    bench.broker.keep_last_write(b"")


def test_a_replica_that_lagged_is_promoted_under_running_workers(server, working, remote, tmp_path):
    with working() as bench:
        lose_a_refund(server, bench, tmp_path / "backup", "standby.signal")
        forget_last_write(bench)
        server.server.launch()
        control = server.server.folder / "data" / "postmaster.pid"
        wait_until(lambda: control.exists() and control.read_text().split()[-1] in ("ready", "standby"))
        execute(server.url, "SELECT pg_promote()")

        bench.work(LOST)

        assert (bench.ticket("lost").standing, len(remote.posts())) == ("done", 2)


def test_files_that_are_put_back_are_given_away_by_the_broker(server, working, remote, tmp_path):
    with working() as bench:
        lose_a_refund(server, bench, tmp_path / "backup")
        server.start()
        assert not is_noticed(bench.url)

        bench.work(LOST)
        noted = restored_at(bench)
        bench.connect(shop={"kind": "http", "url": remote.url})
        bench.work(ask("next", "AB-000003"))

        assert (len(remote.posts()), restored_at(bench)) == (3, noted)


def test_files_that_are_put_back_are_given_away_by_the_checkpoints(server, working, remote, tmp_path):
    files.create_key(tmp_path / "key")
    with working() as bench:
        signer = Signer(bench.database, files.private_key(tmp_path / "key"), bench.settings.home / "checkpoints")
        lose_a_refund(server, bench, tmp_path / "backup", after=lambda: signer.catch_up(bench.name))
        forget_last_write(bench)
        server.start()

        bench.work(LOST)

        assert (bench.ticket("lost").standing, len(remote.posts())) == ("done", 2)


def test_checkpoints_that_an_earlier_installation_left_in_the_home_are_no_restore(bench, new_database, tmp_path):
    files.create_key(tmp_path / "key")
    bench.work(shop.created("T", "#delivery"))
    Signer(bench.database, files.private_key(tmp_path / "key"), tmp_path).catch_up(bench.name)
    migrate(url := new_database())
    with closing(Database(url)) as database:
        tenants.create(database, bench.name, shop.policy(shop.SHOP))

        set_aside_lost(database, tmp_path, bench.name)

        with database.transaction(bench.name) as transaction:
            assert controls.current(transaction).restored_at is None
    assert len(files.OutsideCopy(tmp_path, bench.name).lost()) == 1


def test_a_restart_a_crash_and_a_rewritten_table_are_no_restore(server, working, remote):
    with working() as bench:
        for number, upset in enumerate([server.stop, server.kill, lambda: execute(bench.url, "VACUUM FULL FREEZE")]):
            upset()
            server.start()
            bench.database.close()
            migrate(bench.url)
            bench.work(ask(f"T{number}", f"AB-10000{number}"))

        assert (restored_at(bench), len(remote.refunds)) == (None, 4)


@pytest.mark.parametrize("schema", ["0011", SCHEMA_VERSION])
def test_a_dump_counts_in_another_cluster_and_an_upgrade_does_not(server, new_database, tmp_path, schema):
    migrate(url := new_database(), up_to=schema)
    execute(url, "INSERT INTO ticketplan.tenants VALUES ('default')")
    run(server, "pg_dump", "--format=custom", f"--file={tmp_path}/backup", url)
    execute(server.url, f"CREATE DATABASE dump_{schema}")
    execute(server.url, "DO $$ BEGIN CREATE ROLE ticketplan_app; EXCEPTION WHEN duplicate_object THEN END $$")
    copy = f"{server.url.rpartition('/')[0]}/dump_{schema}"
    run(server, "pg_restore", f"--dbname={copy}", tmp_path / "backup")

    migrate(url)
    migrate(copy)

    assert [is_noticed(url), is_noticed(copy), is_noticed(copy)] == [False, True, False]


def test_the_broker_keeps_only_the_last_write_and_shows_it_again_and_again(rabbitmq):
    with closing(open_broker(Settings(queue_prefix="last-write").consumers(rabbitmq.url))) as broker:
        assert broker.last_write() is None
        broker.keep_last_write(b"1")
        broker.keep_last_write(b"2")

        wait_until(lambda: broker.last_write() == b"2")
        assert [broker.last_write() for _ in range(20)] == [b"2"] * 20
