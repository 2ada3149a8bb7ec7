import pytest
import redis as redis_client

from tests.support import servers, shop
from tests.support.bench import Bench
from tests.support.remote import Answer
from tests.support.tenant import ticketplan
from ticketplan.audit.chain import files
from ticketplan.store.migrator import migrate


@pytest.fixture
def alone(new_database, tag_reader, remote, tmp_path):
    """The doctor looks at every tenant, and these tests spoil the servers."""
    migrate(url := new_database())
    with servers.redis() as redis, Bench(url, redis.url, tag_reader.url, remote.url, tmp_path) as bench:
        yield bench


def complaints(findings):
    return [f"{one['verdict']} {one['check']}: {one['detail']}" for one in findings if one["verdict"] != "ok"]


def assert_each_is_found_once(expected, findings):
    found = complaints(findings)
    counts = {parts: sum(all(part in one for part in parts) for one in found) for parts in expected}
    assert (counts, len(found)) == (dict.fromkeys(expected, 1), len(expected)), found


def test_a_sound_installation_has_nothing_wrong_and_the_doctor_writes_nothing_outside(alone, remote, tmp_path):
    files.create_key(tmp_path / "key")

    findings = alone.cli("doctor", "--json", env={"TICKETPLAN_SIGNING_KEY": tmp_path / "key"}).json

    assert_each_is_found_once([("warning database", "superuser")], findings)
    assert {"broker", "model", "connection shop", f"tenant {alone.name}"} < {one["check"] for one in findings}
    assert [request.method for request in remote.requests] == ["GET"]


def test_each_thing_that_is_misconfigured_is_named_with_its_fix(alone, remote):
    alone.publish_policy(shop.APPROVED_BY_A_LEAD)
    alone.connect(orders={"kind": "http", "url": remote.url, "tenants": ["nobody"]})
    remote.fault = lambda _: Answer(401)
    alone.ingest(shop.created("unread", "Hello"))
    alone.sql("UPDATE work SET due_at = now() - interval '2 hours'")
    with redis_client.Redis.from_url(alone.env["TICKETPLAN_BROKER_URL"]) as redis:
        redis.config_set("maxmemory", "1gb", "maxmemory-policy", "allkeys-lru", "appendonly", "no")
    env = {"TICKETPLAN_RETENTON_DAYS": 30, "TICKETPLAN_GATEWAY_SERVICE_HOST": "10.0.0.1"}
    env |= {"TICKETPLAN_LLM_BASE_URL": "", "TICKETPLAN_LLM_MODEL": "", "TICKETPLAN_BROKER_MAY_LOSE_EVENTS": "true"}
    env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{servers.free_ports(1)[0]}"}

    findings = alone.cli("doctor", "--json", env=env, status=1).json

    expected = [
        ("wrong settings", "Did you mean TICKETPLAN_RETENTION_DAYS?"),
        ("warning database", "superuser"),
        ("warning broker", "noeviction"),
        ("warning broker", "appendonly yes"),
        ("warning signing key", "audit keygen"),
        ("warning traces", "cannot be reached"),
        ("warning connections", "tenant nobody"),
        ("wrong connection orders", "`headers`"),
        ("wrong tenant", "no http connection named 'shop'"),
        ("wrong tenant", "cannot read 'intent'"),
        ("wrong tenant", "cannot read 'angry'"),
        ("warning tenant", "--role lead"),
        ("warning tenant", "worker nlp"),
    ]
    assert_each_is_found_once(expected, findings)


def test_it_goes_on_past_what_it_cannot_reach_and_shows_no_password(new_database, tmp_path):
    nowhere = f"127.0.0.1:{servers.free_ports(1)[0]}"
    env = {"HOME": tmp_path, "DATABASE_URL": new_database(), "BROKER_URL": f"redis://:hunter2@{nowhere}"}
    env |= {"LLM_BASE_URL": f"http://{nowhere}/v1", "LLM_MODEL": "m", "SIGNING_KEY": tmp_path / "missing"}

    said = ticketplan("doctor", env={f"TICKETPLAN_{name}": value for name, value in env.items()}, status=1).stdout

    assert [line.split()[1] for line in said.splitlines() if "WRONG" in line] == [
        *("database:", "broker:", "model:", "signing")
    ]
    assert "ticketplan migrate" in said
    assert "hunter2" not in said
