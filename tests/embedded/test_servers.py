import json
import os
import pwd
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import kombu
import platformdirs
import psutil
import psycopg
import pytest
import redis

import ticketplan
from tests.support.servers import is_running
from tests.support.waiting import wait_until
from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.embedded.programs import SERVER_SPECS, default_cache_dir, install
from ticketplan.embedded.servers import Servers, servers

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")

COMMAND = """
import json, sys
from pathlib import Path
from ticketplan.embedded.servers import servers

with servers(Path(sys.argv[1]), Path(sys.argv[2]), lambda line: print(line, file=sys.stderr)) as urls:
    print(json.dumps(vars(urls)), flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def used_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("used")
    with opened(home) as urls:
        sql(urls, "CREATE TABLE notes (body text)")
    return home


@pytest.fixture
def home(used_home):
    """One home for many tests, as making one takes a while. Each test must leave it stopped."""
    with opened(used_home) as urls:
        sql(urls, "TRUNCATE notes")
        broker(urls).flushall()
    yield used_home
    wait_until(lambda: not processes(used_home), what="the servers to stop")


@pytest.fixture
def command():
    """Starts a process that uses a home until its input is closed."""
    started = []

    def start(home, python=sys.executable, **how):
        arguments = [python, "-c", COMMAND, home, default_cache_dir()]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen(arguments, start_new_session=True, **pipes, **how))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def opened(home, say=print):
    return servers(home, default_cache_dir(), say)


def urls_of(process):
    return Servers(**json.loads(process.stdout.readline()))


def finish(process):
    process.stdin.close()
    assert process.wait(60) == 0


def sql(urls, query, *values):
    with psycopg.connect(urls.database_url) as connection:
        cursor = connection.execute(query, values)
        return cursor.fetchall() if cursor.description else None


def broker(urls):
    return redis.Redis.from_url(urls.broker_url.replace("redis+socket", "unix"))


def write(urls):
    sql(urls, "INSERT INTO notes VALUES (%s)", "Grüße 你好")
    broker(urls).rpush("queue", "message")


def assert_written(urls):
    assert sql(urls, "SELECT body FROM notes") == [("Grüße 你好",)]
    assert broker(urls).lrange("queue", 0, -1) == [b"message"]


def processes(home):
    """The supervisor and the servers, which all work inside the home, or hold its lock."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(process.cwd()).is_relative_to(home) or (
                process.name() in ("initdb", "postgres")
                and any(Path(file.path).is_relative_to(home) for file in process.open_files())
            ):
                found.append(process)
    return [process for process in found if is_running(process)]


def supervisor_of(home):
    [supervisor] = [
        process for process in processes(home) if "ticketplan.embedded.server_supervisor" in process.cmdline()
    ]
    return supervisor


def lose_power(home, process):
    victims = [psutil.Process(process.pid), *processes(home)]
    for action in (psutil.Process.suspend, psutil.Process.kill):
        for victim in victims:
            with suppress(psutil.NoSuchProcess):
                action(victim)
    wait_until(lambda: not processes(home), what="the killed servers to go")


def test_data_outlives_the_servers_and_nothing_is_left_running(home):
    with opened(home) as urls:
        write(urls)
        assert {"postgres", "redis-server"} < {process.name() for process in processes(home)}
    assert processes(home) == []
    with opened(home) as urls:
        assert_written(urls)


def test_the_servers_are_durable_and_fit_for_the_job(home):
    with opened(home) as urls, kombu.Connection(urls.broker_url) as connection:
        assert sql(urls, "SELECT current_database(), current_setting('server_encoding'), current_setting('fsync')") == [
            ("ticketplan", "UTF8", "on")
        ]
        assert sql(urls, "SELECT lower('ÄÖ')") == [("äö",)]
        sql(urls, "CREATE ROLE someone; CREATE EXTENSION vector")
        assert connection.default_channel.client.config_get("appendonly", "maxmemory-policy") == {
            "appendonly": "yes",
            "maxmemory-policy": "noeviction",
        }


def test_the_servers_open_no_network_port(home):
    with opened(home):
        assert processes(home)
        assert [port for process in processes(home) for port in process.net_connections("inet")] == []


def test_a_failed_statement_leaves_no_customer_text_in_the_log(home):
    with opened(home) as urls, pytest.raises(psycopg.errors.CheckViolation):
        sql(urls, "CREATE TEMP TABLE t (body text CHECK (body = '')); INSERT INTO t VALUES ('my secret')")
    log = (home / "servers" / "postgres.log").read_text()
    assert "violates check constraint" in log
    assert "my secret" not in log


def test_the_servers_stay_until_their_last_user_has_gone(home, command):
    first = command(home)
    write(urls_of(first))
    supervisor = supervisor_of(home)
    with opened(home) as urls:
        finish(first)
        assert_written(urls)
        assert supervisor_of(home) == supervisor
    wait_until(lambda: not is_running(supervisor), timeout=1, what="the supervisor to end")
    assert processes(home) == []


def test_killing_the_command_that_started_them_does_not_disturb_another(home, command):
    first = command(home)
    write(urls_of(first))
    with opened(home) as urls:
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()
        assert_written(urls)


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL), (os.killpg, signal.SIGKILL)],
)
def test_the_servers_stop_however_their_user_ends(home, command, send, number):
    process = command(home)
    write(urls_of(process))
    send(process.pid, number)
    wait_until(lambda: not processes(home), what="the servers to stop")
    with opened(home) as urls:
        assert_written(urls)


def test_an_error_in_the_block_passes_through_unchanged(home):
    with pytest.raises(FileNotFoundError), opened(home):
        raise FileNotFoundError
    assert processes(home) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ties a process to its parent")
def test_the_servers_die_with_their_supervisor_and_the_next_command_starts_them_again(home):
    with opened(home) as urls:
        write(urls)
        supervisor_of(home).kill()
        wait_until(lambda: not processes(home), what="the servers to stop")
        with opened(home) as again:
            assert_written(again)


@pytest.mark.parametrize("name", ["postgres", "redis-server"])
def test_a_server_that_crashes_is_started_again(home, name):
    with opened(home) as urls:
        write(urls)
        [victim] = [child for child in supervisor_of(home).children() if child.name() == name]
        victim.kill()
        wait_until(lambda: not is_running(victim), what="the crash")

        def answers():
            with suppress(psycopg.OperationalError, redis.RedisError):
                return sql(urls, "SELECT 1") and broker(urls).ping()

        wait_until(answers, what="the restart")
        assert_written(urls)


def test_commands_that_come_and_go_at_once_always_find_the_servers(home):
    def visit(_):
        with opened(home) as urls:
            write(urls)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(visit, range(24)))
    with opened(home) as urls:
        assert sql(urls, "SELECT count(*) FROM notes") == [(24,)]


def test_a_start_during_a_shutdown_waits_for_it(home, command):
    first = command(home)
    write(urls_of(first))
    supervisor = supervisor_of(home)
    [slow] = [child for child in supervisor.children() if child.name() == "postgres"]
    [quick] = [child for child in supervisor.children() if child != slow]
    slow.suspend()
    first.kill()
    wait_until(lambda: not is_running(quick), what="the shutdown to begin")
    second = command(home)
    wait_until(lambda: any("users.lock" in f.path for f in psutil.Process(second.pid).open_files()), what="the start")
    slow.resume()
    assert_written(urls_of(second))
    finish(second)


def test_several_first_commands_make_one_database(tmp_path, command):
    commands = [command(tmp_path / "home") for _ in range(4)]
    assert len({sql(urls_of(process), "SELECT pg_postmaster_start_time()")[0] for process in commands}) == 1
    for process in commands:
        process.stdin.close()
    assert [process.wait(60) for process in commands] == [0] * 4
    assert processes(tmp_path) == []


@pytest.mark.parametrize("tail", [b"*3\r\n$5\r\nRPUSH\r\n$5\r\nque", b"\0" * 4096], ids=["cut", "zeros"])
def test_a_start_after_a_power_cut_keeps_what_was_written(home, command, tail):
    process = command(home)
    write(urls_of(process))
    lose_power(home, process)
    [journal] = home.glob("servers/redis/appendonlydir/*.incr.aof")
    with journal.open("ab") as file:
        file.write(tail)
    # The old process ids now mean nothing, or were never written out.
    (home / "servers/postgres/data/postmaster.pid").write_text("")
    (home / "servers/postgres/data/.s.PGSQL.5432.lock").write_text("")
    with opened(home) as urls:
        assert_written(urls)


def test_a_redis_journal_past_mending_is_kept_aside_and_the_user_is_told(home):
    [base] = home.glob("servers/redis/appendonlydir/*.base.*")
    base.write_bytes(b"REDIS0012 and then rubbish")
    said = []
    with opened(home, said.append) as urls:
        assert broker(urls).ping()
    [kept] = home.glob("servers/redis/damaged-*")
    assert any(str(kept) in line for line in said)


def test_a_start_after_a_half_made_database_makes_it_again(tmp_path, command):
    process = command(tmp_path)
    wait_until((tmp_path / "servers/postgres/new/global/pg_control").exists, what="initdb to get going")
    lose_power(tmp_path, process)
    with opened(tmp_path) as urls:
        assert sql(urls, "SELECT current_database()") == [("ticketplan",)]


def test_a_server_that_cannot_start_gives_its_reason_in_one_line(home):
    version = home / "servers/postgres/data/PG_VERSION"
    before = version.read_text()
    version.write_text("9\n")
    try:
        with (
            pytest.raises(OutageError, match=r"^[^\n]*Postgres did not start.*incompatible.*postgres\.log$"),
            opened(home),
        ):
            pass
    finally:
        version.write_text(before)


def test_any_path_umask_and_locale_will_do(tmp_path, command):
    relative = Path("my hömé, 100% 'o\"dd' $x?", "x" * 200, "y" * 200)
    strange = {"LC_ALL": "xx_YY.bogus", "PYTHONUTF8": "1", "PGPORT": "1", "PGDATA": "elsewhere", "TZ": "Nowhere/Land"}
    process = command(relative, cwd=tmp_path, umask=0o077, env=os.environ | strange)
    urls = urls_of(process)
    sql(urls, "CREATE TABLE notes (body text)")
    write(urls)
    with opened(tmp_path / relative) as mine, kombu.Connection(mine.broker_url) as connection:
        finish(process)
        assert_written(mine)
        assert connection.default_channel.client.llen("queue") == 1


def test_a_new_home_is_private_and_a_folder_in_other_use_keeps_its_mode(tmp_path, command):
    empty, in_use = tmp_path / "empty", tmp_path / "in use"
    for folder in (empty, in_use):
        folder.mkdir()
        folder.chmod(0o755)
    (in_use / "notes.txt").touch()
    for process in [command(empty, umask=0), command(in_use, umask=0)]:
        finish(process)
    modes = [stat.S_IMODE(folder.stat().st_mode) for folder in (empty, in_use, in_use / "servers")]
    assert modes == [0o700, 0o755, 0o700]


def test_a_home_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="TICKETPLAN_HOME"), opened(tmp_path / "file"):
        pass


def test_windows_is_told_what_to_use_instead(tmp_path, monkeypatch):
    cache = default_cache_dir()
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(UsageError, match="WSL"), servers(tmp_path, cache, print):
        pass


@needs_root
def test_for_root_postgres_runs_as_a_user_of_its_own(home):
    with opened(home):
        assert {process.username() for process in processes(home) if process.name() == "postgres"} == {"ticketplan-db"}


@needs_root
def test_root_is_told_when_postgres_cannot_reach_the_cache(tmp_path):
    prefix = install("servers", SERVER_SPECS)
    copy = tmp_path / "cache" / "programs" / prefix.name
    copy.mkdir(parents=True)
    (copy / "bin").symlink_to(prefix / "bin")
    (copy / ".installed").write_bytes(bytes(copy))
    tmp_path.chmod(0o700)
    with (
        pytest.raises(OutageError, match=r"ticketplan-db.*TICKETPLAN_CACHE_DIR"),
        servers(tmp_path, tmp_path / "cache", print),
    ):
        pass
    assert processes(tmp_path) == []


@needs_root
def test_an_ordinary_user_gets_the_same_and_root_keeps_out_of_their_home(command):
    install("servers", SERVER_SPECS)
    account = pwd.getpwnam("daemon")
    how = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
    python = python_for(how)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The checkout may be where only root can read it.
        for package in (ticketplan, platformdirs):
            shutil.copytree(package.__path__[0], folder / package.__name__)
        for path in (folder, *folder.rglob("*")):
            os.chown(path, account.pw_uid, account.pw_gid)
        home = folder / "home"
        for end in (finish, subprocess.Popen.kill):
            process = command(home, python, cwd="/", env={"PYTHONPATH": name}, **how)
            assert sql(urls_of(process), "SELECT 1") == [(1,)]
            assert {server.username() for server in processes(home)} == {"daemon"}
            end(process)
            wait_until(lambda: not processes(home), what="the servers to stop")
        with pytest.raises(UsageError, match="belongs to another user"), opened(home):
            pass


def python_for(how):
    for python in (sys.executable, shutil.which("python3", path=os.defpath)):
        with suppress(OSError, TypeError):
            if subprocess.run([python, "-c", "import tomllib"], cwd="/", **how).returncode == 0:
                return python
    pytest.skip("no Python 3.11 that an ordinary user may run")
