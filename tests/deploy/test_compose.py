import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.deploy.chart import ROLES, ROOT, dockerfile, read_yaml
from tests.support import servers
from tests.support.tenant import ticketplan
from ticketplan.audit.chain import files
from ticketplan.connection_file import load_connections
from ticketplan.embedded.programs import SERVER_SPECS, install
from ticketplan.gateway.config import GatewayConfig
from ticketplan.settings import Settings

IMAGE = (ROOT / "Dockerfile").read_text()
# They name its own servers, volumes and probes.
SET_BY_COMPOSE = {"database_url", "broker_url", "home", "cache_dir", "connections", "metrics_host", "metrics_port"}
SET_BY_COMPOSE |= {"signing_key", "public_key", "checkpoint_dir"}


def compose_config(env_file):
    """`config` needs no container engine."""
    program = install("compose", ["docker-compose 5.*"]) / "bin/docker-compose"
    command = [program, "--file", ROOT / "compose.yaml", "--env-file", env_file, "config", "--format", "json"]
    return subprocess.run(command, env={"HOME": str(env_file.parent)}, capture_output=True, text=True)


def make_env(file):
    subprocess.run([ROOT / "deploy/make-env", file], check=True)
    return dict(line.split("=") for line in file.read_text().splitlines())


def environment(service):
    return {name: value for name, value in service.get("environment", {}).items() if value is not None}


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    file = tmp_path_factory.mktemp("compose") / "env"
    make_env(file)
    done = compose_config(file)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_no_password_has_a_default(tmp_path):
    passwords = make_env(tmp_path / "env")
    assert len(set(passwords.values())) == 6
    for missing in passwords:
        (tmp_path / "env").write_text("".join(f"{name}=x\n" for name in passwords if name != missing))
        done = compose_config(tmp_path / "env")
        assert done.returncode != 0
        assert f"{missing} is missing a value: run deploy/make-env" in done.stderr


def test_make_env_keeps_what_is_there_and_hides_the_file_from_others(tmp_path):
    file = tmp_path / "env"
    file.write_text("OWNER_PASSWORD=mine")
    first = make_env(file)
    assert first["OWNER_PASSWORD"] == "mine"
    assert make_env(file) == first
    assert file.stat().st_mode & 0o777 == 0o600


def test_only_three_ports_are_published_and_only_on_loopback(services):
    published = {name: [port["host_ip"] for port in one["ports"]] for name, one in services.items() if "ports" in one}
    assert published == {name: ["127.0.0.1"] for name in ("gateway", "prometheus", "grafana")}


def test_every_role_runs_read_only_after_the_migration_with_settings_that_load(services, monkeypatch):
    for role in ROLES:
        service = services[role]
        assert service["command"][:2] == (["serve", "--host"] if role == "gateway" else ["worker", role])
        assert service["read_only"]
        assert service["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
        names = [name.removeprefix("TICKETPLAN_") for name in service["environment"] if name.startswith("TICKETPLAN_")]
        assert {name.lower() for name in names} <= {*Settings.model_fields, "tenant", "user"}
        with monkeypatch.context() as patch:
            for name, value in environment(service).items():
                patch.setenv(name, value)
            assert (Settings().database_url is None) == (role == "nlp")


def test_the_nlp_service_shares_no_network_and_no_password_with_the_database(services):
    assert not set(services["nlp"]["networks"]) & set(services["postgres"]["networks"])
    passwords = [value for name, value in environment(services["postgres"]).items() if "PASSWORD" in name]
    assert [password for password in passwords if password in json.dumps(services["nlp"])] == []


def test_every_mounted_file_exists_and_the_connections_file_loads(services):
    mounts = [mount for one in services.values() for mount in one.get("volumes", []) if mount["type"] == "bind"]
    assert [mount for mount in mounts if not (Path(mount["source"]).is_file() and mount["read_only"])] == []
    sources = {mount["target"]: mount["source"] for mount in mounts}
    file = sources[services["effects"]["environment"]["TICKETPLAN_CONNECTIONS"]]
    assert load_connections(Settings(connections=file)).connections == {}


def test_prometheus_scrapes_every_role_and_both_it_and_grafana_use_the_charts_files(services):
    def source(service, target):
        [found] = [mount["source"] for mount in services[service]["volumes"] if mount["target"].startswith(target)]
        return Path(found)

    config = read_yaml(source("prometheus", "/etc/prometheus/prometheus.yml"))
    [job], [rules] = config["scrape_configs"], config["rule_files"]
    ports = {role: services[role]["environment"]["TICKETPLAN_METRICS_PORT"] for role in ROLES}
    assert set(job["static_configs"][0]["targets"]) == {f"{role}:{port}" for role, port in ports.items()}
    assert source("prometheus", f"/etc/prometheus/{rules}") == ROOT / "helm/files/alerts.yaml"
    [provider] = read_yaml(source("grafana", "/etc/grafana/provisioning/dashboards"))["providers"]
    assert source("grafana", provider["options"]["path"]) == ROOT / "helm/files/dashboard.json"


def test_the_roles_that_postgres_starts_with_can_migrate_and_work(services):
    # A server of its own, since roles belong to the whole server and these have fixed names.
    with servers.postgres() as postgres:
        psql = [install("servers", SERVER_SPECS) / "bin/psql", "-X", "-v", "ON_ERROR_STOP=1", postgres.url]
        subprocess.run([*psql, "-f", ROOT / "deploy/roles.sql"], env=environment(services["postgres"]), check=True)

        def database(service):
            url = services[service]["environment"]["TICKETPLAN_DATABASE_URL"]
            place = postgres.url.partition("@")[2]
            return {"TICKETPLAN_DATABASE_URL": url.replace("@postgres/ticketplan", f"@{place}")}

        ticketplan(*services["migrate"]["command"], env=database("migrate"))
        assert "default" in ticketplan("tenant", "list", env=database("gateway")).stdout


def test_the_signing_key_is_made_once_and_the_gateway_gets_only_its_public_half(services, tmp_path):
    # `config` writes a dollar sign doubled, as the file does.
    command = [part.replace("$$", "$") for part in services["keygen"]["entrypoint"]]
    key = tmp_path / "key.pem"
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "TICKETPLAN_SIGNING_KEY": str(key)}
    variables["PUBLIC_KEY_FILE"] = str(tmp_path / "public.pem")
    made = []
    for _ in range(2):
        subprocess.run(command, env=variables, check=True)
        made.append(files.public_pem(files.private_key(key).public_key()))
    assert made[0] == made[1] == (tmp_path / "public.pem").read_text()
    [mount] = [one for one in services["gateway"]["volumes"] if one["type"] == "volume"]
    assert {**mount, "read_only": None} in [{**one, "read_only": None} for one in services["keygen"]["volumes"]]
    public = services["gateway"]["environment"]["TICKETPLAN_PUBLIC_KEY"]
    assert public == services["keygen"]["environment"]["PUBLIC_KEY_FILE"] and mount["source"] != "audit"
    assert Path(public).is_relative_to(mount["target"]) and mount["target"] in IMAGE


def test_every_setting_in_the_env_file_reaches_a_container(tmp_path):
    make_env(file := tmp_path / "env")
    settings = {f"TICKETPLAN_{name.upper()}" for name in Settings.model_fields.keys() - SET_BY_COMPOSE - {"run"}}
    short = {"TICKETPLAN_PUBLIC_URL", "TICKETPLAN_OIDC_ISSUER"}
    lines = [f"{name.removeprefix('TICKETPLAN_') if name in short else name}=given\n" for name in settings]
    file.write_text(file.read_text() + "".join(lines))

    services = json.loads(compose_config(file).stdout)["services"]

    reached = {
        role: {name for name, value in environment(services[role]).items() if value == "given"} for role in ROLES
    }
    assert set().union(*reached.values()) == settings
    assert {f"TICKETPLAN_{name.upper()}" for name in GatewayConfig.model_fields} <= reached["gateway"]
    assert [role for role in ROLES if "TICKETPLAN_LLM_API_KEY" in reached[role]] == ["nlp"]


def test_the_images_home_is_on_a_volume():
    [home] = re.findall(r"TICKETPLAN_HOME=(\S+)", IMAGE)
    assert Path(home).is_relative_to(dockerfile("VOLUME"))


def test_git_ignores_the_secrets_that_the_manual_has_a_user_write(tmp_path):
    secrets = [".env", "deploy/connections.env", "signing-key.pem", "signing.pem", "connections.yaml", "my-values.yaml"]
    (tmp_path / "deploy").mkdir()
    for name in (*secrets, "policy.yaml"):
        (tmp_path / name).write_text("x")
    (tmp_path / ".gitignore").write_text((ROOT / ".gitignore").read_text())

    staged = subprocess.check_output("git init -q && git add -A && git ls-files", shell=True, cwd=tmp_path, text=True)

    assert staged.split() == [".gitignore", "policy.yaml"]


def test_the_build_context_holds_what_the_wheel_needs_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    patterns = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert patterns[0] == "*"
    kept = {pattern[1:] for pattern in patterns if pattern.startswith("!")}
    assert kept == {*packages, project["project"]["readme"], "LICENSE", "constraints.txt", "pyproject.toml"}
