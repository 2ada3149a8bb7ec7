import pytest

from tests.support.servers import free_ports
from tests.support.shop import created, write_events


@pytest.fixture
def closed():
    return f"127.0.0.1:{free_ports(1)[0]}"


def one_line(bench, *arguments, **env):
    done = bench.cli(*arguments, env={f"TICKETPLAN_{name.upper()}": value for name, value in env.items()}, status=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1), done.stderr
    assert "s3cret" not in done.stderr
    return done.stderr


@pytest.fixture
def run(tmp_path):
    return "run", write_events(tmp_path / "events.jsonl", created("T", "hello"))


@pytest.mark.parametrize("command", [None, ("migrate",), ("worker", "decide"), ("audit", "verify")])
def test_an_unreachable_database_gives_one_line(bench, run, closed, command):
    said = one_line(bench, *(command or run), database_url=f"postgresql://user:s3cret@{closed}/x")

    assert "Cannot reach the database" in said


@pytest.mark.parametrize("url", ["redis://:s3cret@{}/0", "amqp://user:s3cret@{}//"])
@pytest.mark.parametrize("command", [None, ("worker", "nlp")])
def test_an_unreachable_broker_gives_one_line(bench, run, closed, command, url):
    assert f"Cannot reach the broker at {closed}" in one_line(bench, *(command or run), broker_url=url.format(closed))


def test_an_unreachable_endpoint_gives_one_line_and_takes_in_nothing(bench, run, closed):
    assert "TICKETPLAN_LLM_BASE_URL" in one_line(bench, *run, llm_base_url=f"http://{closed}/v1", llm_api_key="s3cret")
    assert bench.count("events") == 0


def test_an_unreachable_model_hub_names_how_to_run_on_tf_idf_alone(bench, run, closed, tmp_path):
    env = {"HF_ENDPOINT": f"http://{closed}", "HF_HOME": tmp_path / "hub", "TICKETPLAN_CACHE_DIR": tmp_path / "cache"}
    done = bench.cli(*run, env=env | {"TICKETPLAN_LLM_BASE_URL": "", "TICKETPLAN_LLM_MODEL": ""}, status=2)

    assert "TICKETPLAN_EMBEDDING_MODEL=none" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("setting", [{"database_url": "s3cret nonsense"}, {"broker_url": "kafka://user:s3cret@x"}])
def test_a_url_that_cannot_be_read_is_not_repeated(bench, run, setting):
    assert "should look like" in one_line(bench, *run, **setting)


def test_a_worker_does_not_migrate_by_itself(bench, new_database):
    assert "ticketplan migrate" in one_line(bench, "worker", "ingest", database_url=new_database())


def test_a_mistake_in_the_connections_names_its_line_and_no_secret(bench, run):
    bench.settings.connections.write_text("connections:\n  shop:\n    kind: http\n    url: ftp://user:s3cret@x\n")
    assert "connections.yaml:2: " in one_line(bench, *run)

    bench.settings.connections.write_text("connections:\n  shop: {kind: http, url: '${NOT_SET_ANYWHERE}'}\n")
    assert "NOT_SET_ANYWHERE" in one_line(bench, *run)


def test_a_tenant_must_be_made_before_it_is_used(bench, run):
    name = f"new-{bench.name}"
    assert f"tenant create {name}" in one_line(bench, *run, "--tenant", name)
    assert "cannot name a tenant" in one_line(bench, "tenant", "create", "Not Valid")

    made = [bench.cli("tenant", "create", name, "--json").json[0] for _ in range(2)]
    assert [one["created"] for one in made] == [True, False]
    assert bench.cli("audit", "verify", "--tenant", name, "--json", status=1).json[0]["records"] == 0
