"""One release, installed, used and stopped. The tests go through its life in order, since starting it is slow."""

import json
import re
import uuid
from pathlib import Path

import psycopg
import pytest

from tests.deploy.chart import LEAST, ROLES, Release, merged
from tests.deploy.kubelet import pods_of
from tests.support import shop
from tests.support.deployment import Gate
from tests.support.fake_llm import FakeLlm
from tests.support.remote import Remote
from tests.support.waiting import wait_until
from ticketplan.audit.chain import files

CASES = """
floors: {tool_discipline: 90%}
cases:
  - {id: asks, text: "#delivery für the secret kettle", expect: {actions: [send_tracking]}}
  - {id: wrong, text: "#refund", expect: {actions: [refund]}}
"""


@pytest.fixture(scope="module")
def model():
    with FakeLlm(shop.read_tags) as llm:
        yield llm


@pytest.fixture(scope="module")
def orders():
    with Remote() as remote:
        yield remote


@pytest.fixture(scope="module")
def database_urls(new_database):
    """An owner's and a worker's, neither a superuser."""
    url, names = new_database(), [f"{kind}_{uuid.uuid4().hex[:8]}" for kind in ("owner", "worker")]
    with psycopg.connect(url, autocommit=True) as admin:
        if not admin.execute("SELECT FROM pg_roles WHERE rolname = 'ticketplan_app'").rowcount:
            admin.execute("CREATE ROLE ticketplan_app")
        for name in names:
            admin.execute(f"CREATE ROLE {name} LOGIN IN ROLE ticketplan_app")
        admin.execute(f"ALTER DATABASE {admin.info.dbname} OWNER TO {names[0]}")
    return [f"postgresql://{name}@{url.partition('@')[2]}" for name in names]


@pytest.fixture(scope="module")
def release(database_urls, model, orders):
    connection = {"kind": "http", "url": orders.url, "headers": {"Authorization": "${SHOP_TOKEN}"}}
    values = {
        "secrets": {
            "migrationDatabaseUrl": {"value": database_urls[0]},
            "tokenSecret": {"value": uuid.uuid4().hex},
            "llmApiKey": {"value": "the-model-key"},
            "signingKey": {"existingSecret": "audit"},
            "connections": {"value": json.dumps({"connections": {"shop": connection}})},
        },
        "connectionsEnvFrom": [{"secretRef": {"name": "tokens"}}],
        "settings": {
            "LLM_BASE_URL": model.url,
            "LLM_MODEL": "fake",
            "QUEUE_PREFIX": f"q{uuid.uuid4().hex[:12]}",
            "CHECKPOINT_EVERY": 0.2,
            "NLP_CONCURRENCY": 1,
            "EFFECTS_CONCURRENCY": 1,
        },
        "serviceMonitor": {"enabled": True},
        "eval": {"enabled": True, "tenants": {"default": {"cases": CASES}}},
        "keda": {"enabled": True, "prometheusAddress": "http://prometheus.example.test"},
    }
    return Release(merged(LEAST, values))


@pytest.fixture(scope="module")
def pods(release, database_urls, redis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pods")
    files.create_key(folder / "key")
    existing = {
        "database": {"database-url": database_urls[1]},
        "broker": {"broker-url": redis.url},
        "audit": {"signing-key.pem": (folder / "key").read_text()},
        "tokens": {"SHOP_TOKEN": "the-shop-token"},
    }
    pods = pods_of(release, existing, folder)
    try:
        assert pods["migrate"].start().process.wait(60) == 0, pods["migrate"].log()
        for role in ROLES:
            pods[role].start()
        for role in ROLES:
            pods[role].wait_until_ready()
        yield pods
    finally:
        for pod in pods.values():
            pod.remove()


@pytest.fixture(scope="module")
def signed_in(pods):
    """With a key made as the chart's notes say, and a policy that has no examples, which needs a language model."""
    gateway = pods["gateway"]
    headers = {"Authorization": f"Bearer {gateway.exec('ticketplan', 'key', 'create', '--scope', 'all')}"}
    policy = shop.changed("timeout: 2s", "timeout: 1m")
    answer = gateway.post("http", "/v1/policies", headers=headers, content=policy)
    assert answer.is_success, answer.text
    assert answer.json()["warnings"] == []
    return headers


def ask_for_refund(gateway, headers, ticket, order):
    [event] = shop.now(shop.created(ticket, f"#refund {order}"))
    assert gateway.post("http", "/v1/events", headers=headers, json=event).status_code == 202


def test_every_role_passes_its_probes_and_gives_metrics_where_the_monitor_looks(pods, release):
    [endpoint] = release.all("ServiceMonitor")[0]["spec"]["endpoints"]
    for role in ROLES:
        assert [pods[role].passes(kind) for kind in ("startup", "liveness", "readiness")] == [True] * 3, role
        assert pods[role].get(endpoint["port"], endpoint["path"]).status_code == 200, role


def test_the_clock_exports_every_series_that_keda_asks_for(pods, release):
    queries = [one["spec"]["triggers"][0]["metadata"]["query"] for one in release.all("ScaledObject")]
    series = ["{}{{{}}}".format(*re.fullmatch(r'max\((\w+)\{.*(queue="\w+")\}\)', query).groups()) for query in queries]
    assert len(set(series)) == 5
    wait_until(lambda: all(one in pods["clock"].get("metrics", "/metrics").text for one in series), what="the backlog")


def test_a_ticket_is_worked_from_end_to_end_and_signed_onto_the_volume(pods, signed_in, model, orders):
    gateway = pods["gateway"]
    ask_for_refund(gateway, signed_in, "T-1", "AB-000001")
    wait_until(
        lambda: "We have refunded" in gateway.get("http", "/v1/tickets/T-1/conversation", headers=signed_in).text
    )
    assert orders.refunds == ["AB-000001"]
    assert orders.posts()[0].headers["Authorization"] == "the-shop-token"
    assert model.requests[0].headers["authorization"] == "Bearer the-model-key"
    volume = Path(pods["clock"].env["TICKETPLAN_CHECKPOINT_DIR"])
    wait_until(lambda: list(volume.rglob("*.json")), what="a checkpoint")


def test_the_nlp_service_is_given_nothing_that_names_the_database(pods, postgres):
    mounted = [path.read_bytes() for path in (pods["nlp"].folder / "etc").rglob("*") if path.is_file()]
    assert mounted == []
    assert [name for name, value in pods["nlp"].env.items() if f":{postgres.port}/" in value] == []
    assert [name for name, value in pods["decide"].env.items() if f":{postgres.port}/" in value] != []


def test_helm_test_finds_nothing_wrong(pods, signed_in):
    assert pods["doctor"].start().process.wait(60) == 0, pods["doctor"].log()


def test_the_nightly_job_scores_the_published_policy_and_the_clock_exports_the_scores(pods, signed_in):
    assert pods["eval"].start().process.wait(60) == 0, pods["eval"].log()

    served = pods["clock"].get("metrics", "/metrics").text
    assert 'ticketplan_eval_score{metric="tool_discipline"} 0.5' in served
    assert 'ticketplan_eval_bad_nights{metric="tool_discipline"} 1.0' in served
    assert 'ticketplan_eval_score{metric="answer_correctness"}' not in served
    assert "kettle" not in pods["eval"].log()


def test_while_the_broker_is_away_no_pod_is_restarted_and_the_gateway_stays_ready(pods, redis):
    redis.stop()
    try:
        wait_until(lambda: all('"outage"' in pods[role].log() for role in ("decide", "actions")), what="the outage")
        failing = [(role, kind) for role in ROLES for kind in ("liveness", "readiness") if not pods[role].passes(kind)]
    finally:
        redis.start()
    assert [(role, kind) for role, kind in failing if kind == "liveness" or role == "gateway"] == []
    assert ("decide", "readiness") in failing


def test_sigterm_ends_every_role_with_status_0_in_time_and_lets_a_call_finish(pods, signed_in, orders):
    gate = Gate()
    orders.fault = lambda request: gate.hold() if request.method == "POST" else None
    ask_for_refund(pods["gateway"], signed_in, "T-2", "AB-000002")
    try:
        assert gate.reached.wait(60)
        for role in ROLES:
            pods[role].terminate()
        wait_until(lambda: not pods["effects"].passes("readiness"), what="effects to say that it is stopping")
        assert pods["effects"].process.poll() is None
    finally:
        gate.open()
    assert {role: pods[role].status_within_grace() for role in ROLES} == dict.fromkeys(ROLES, 0)
    story = pods["gateway"].exec("ticketplan", "audit", "show", "T-2", "--json")
    steps = [record["data"] for record in map(json.loads, story.splitlines()) if record["kind"] == "action"]
    assert [step["outcome"] for step in steps if step["action"] == "refund"] == ["done"]


def test_no_pod_wrote_into_its_working_folder(pods):
    assert [path for pod in pods.values() for path in pod.elsewhere.iterdir()] == []
