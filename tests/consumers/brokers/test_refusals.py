"""A broker whose queues are another installation's, and a Redis that loses events."""

import subprocess
import uuid

import pytest
from redis import Redis

from tests.support import servers, shop
from tests.support.tenant import ticketplan
from tests.support.waiting import wait_until
from ticketplan.domain.errors import OutageError
from ticketplan.domain.jobs import Queue
from ticketplan.store.migrator import migrate

BOTH = pytest.mark.parametrize("server", ["redis", "rabbitmq"], indirect=True)


@pytest.fixture
def installation(new_database, prefix, tag_reader, tmp_path):
    """Gives the settings of a new one on that broker. All have one prefix."""

    def make(broker_url, database_url=None):
        if database_url is None:
            migrate(database_url := new_database())
        given = {"HOME": tmp_path, "DATABASE_URL": database_url, "BROKER_URL": broker_url, "QUEUE_PREFIX": prefix}
        given |= {"LLM_BASE_URL": tag_reader.url, "LLM_MODEL": "fake"}
        return {f"TICKETPLAN_{name}": value for name, value in given.items()}

    return make


def commands(tmp_path):
    events = shop.write_events(tmp_path / "events.jsonl", shop.created("T", "Hello"))
    policy = tmp_path / "policy.yaml"
    policy.write_text(shop.SHOP)
    workers = [("worker", role) for role in ("ingest", "decide", "actions", "effects", "clock")]
    serving = [(command, "--port", "0") for command in ("serve", "up")]
    return [*workers, *serving, ("run", events, "--policy", policy), ("migrate",), ("tenant", "create", "more")]


def about_the_broker(env):
    findings = ticketplan("doctor", "--json", env=env | {"TICKETPLAN_RETENTON_DAYS": "1"}, status=1).json
    return [(one["verdict"], one["detail"]) for one in findings if one["check"] == "broker"]


@BOTH
def test_a_second_installation_is_refused_until_it_claims_the_prefix(server, installation, connect, tmp_path):
    production, staging = installation(server.url), installation(server.url)
    ticketplan("migrate", env=production)
    connect(server.url).send_events("default", [b"{}"])

    for command in commands(tmp_path):
        assert "belong to another installation" in ticketplan(*command, env=staging, status=2).stderr, command
    assert "belong to another installation" in ticketplan("worker", "nlp", env=staging, status=2).stderr
    assert "another installation" in ticketplan("status", env=staging).stdout
    assert [verdict for verdict, _ in about_the_broker(staging)] == ["wrong"]
    assert connect(server.url).events_waiting("default") == 1

    [claimed] = ticketplan("broker", "claim", "--json", env=staging).json

    assert claimed["installation_id"] in dict(about_the_broker(staging))["ok"]
    assert "belong to another installation" in ticketplan("worker", "ingest", env=production, status=2).stderr
    reader = production | {"TICKETPLAN_DATABASE_URL": "", "TICKETPLAN_INSTALLATION_ID": uuid.uuid4()}
    assert "belong to another installation" in ticketplan("worker", "nlp", env=reader, status=2).stderr


def test_a_dump_restored_elsewhere_is_the_same_installation(redis, installation, new_database, postgres):
    original, copy = installation(redis.url), installation(redis.url, new_database())
    ticketplan("migrate", env=original)

    dump = subprocess.check_output([postgres.server.bin / "pg_dump", "-Fc", original["TICKETPLAN_DATABASE_URL"]])
    subprocess.run([postgres.server.bin / "pg_restore", "-d", copy["TICKETPLAN_DATABASE_URL"]], input=dump, check=True)

    assert about_the_broker(copy) == about_the_broker(original)
    assert [verdict for verdict, _ in about_the_broker(copy)] == ["ok"]


@BOTH
def test_a_running_worker_marks_a_wiped_broker_again_and_stops_when_it_is_taken_over(server, connect, prefix):
    ours, theirs = (connect(server.url, installation_id=str(uuid.uuid4())) for _ in range(2))
    ours.depth(Queue.DECIDE)
    if server.url.startswith("redis"):
        with Redis(port=server.port) as redis:
            redis.delete(f"{prefix}.owner")
            wait_until(lambda: not ours.receive(Queue.DECIDE, 0.1) and redis.exists(f"{prefix}.owner"), 10)
    else:
        ours._connection.channel.exchange_delete(f"{prefix}.owner")
        wait_until(lambda: not ours.receive(Queue.DECIDE, 0.1) and prefix in server.ctl("list_exchanges"))
    with pytest.raises(OutageError, match="another installation"):
        theirs.depth(Queue.DECIDE)

    theirs.claim()

    with pytest.raises(OutageError, match="another installation"):
        wait_until(lambda: ours.receive_events(["default"], 0.1), 10)


def test_a_stock_redis_is_refused_unless_that_is_waived_and_the_doctor_says_so(installation, tmp_path):
    with servers.redis(appendonly="no") as stock:
        env = installation(stock.url)
        waived = env | {"TICKETPLAN_BROKER_MAY_LOSE_EVENTS": "true"}

        for command in commands(tmp_path):
            assert "appendonly yes" in ticketplan(*command, env=env, status=2).stderr, command
        ticketplan("migrate", env=waived)
        assert "TICKETPLAN_BROKER_MAY_LOSE_EVENTS=true" in dict(about_the_broker(env))["wrong"]
        assert "appendonly yes" in dict(about_the_broker(waived))["warning"]


@pytest.mark.parametrize(
    ("settings", "forbidden", "remedy"),
    [
        ({"maxmemory": "1gb", "maxmemory-policy": "allkeys-lru"}, "config", "noeviction"),
        ({"appendfsync": "no"}, "debug", "appendfsync everysec"),
        ({}, "info", "Allow this user INFO"),
        ({"maxmemory": "1gb", "maxmemory-policy": "volatile-lru"}, "config", None),
    ],
)
def test_how_redis_loses_events_is_found_even_where_config_is_forbidden(connect, settings, forbidden, remedy):
    with servers.redis(**settings) as server, Redis(port=server.port) as redis:
        redis.execute_command("ACL", "SETUSER", "default", f"-{forbidden}")

        losses = connect(server.url).losses()

    assert [remedy in loss for loss in losses] == ([True] if remedy else [])


def test_a_full_redis_is_still_read(connect):
    with servers.redis() as server, Redis(port=server.port) as redis:
        own = {"installation_id": str(uuid.uuid4())}
        (first := connect(server.url, **own)).declare("t")
        first.send_events("t", [b"1", b"2"])
        redis.config_set("maxmemory", "1")

        events = (second := connect(server.url, **own)).receive_events(["t", "new"], 0.1)
        second.acknowledge()

        assert ([one.raw for one in events], second.events_waiting("t")) == ([b"1", b"2"], 0)
