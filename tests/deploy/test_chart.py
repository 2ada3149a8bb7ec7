import json
import re
import tomllib

import kubernetes_validate
import pytest

from tests.deploy.chart import CHART, EVERYTHING, LEAST, ROLES, ROOT, Release, dockerfile, helm, merged, read_yaml
from tests.support import shop
from ticketplan.planner.errors import PolicyError
from ticketplan.settings import Settings

CUSTOM = {"ScaledObject", "ServiceMonitor", "PrometheusRule"}
CONNECTED = {"gateway", "ingest", "effects", "clock", "doctor"}


@pytest.fixture(scope="module")
def least():
    return Release(LEAST)


@pytest.fixture(scope="module")
def full():
    return Release(EVERYTHING)


@pytest.mark.parametrize("values", [LEAST, EVERYTHING], ids=["least", "everything"])
def test_the_chart_passes_a_strict_lint(values):
    said = helm("lint", "--strict", CHART, values=values).stdout
    assert "0 chart(s) failed" in said
    assert "WARNING" not in said


@pytest.mark.parametrize("version", ["1.27", "1.37"])
def test_every_built_in_resource_fits_the_strict_schemas_of_kubernetes(least, full, version):
    built_in = [one for one in least.resources + full.resources if one["kind"] not in CUSTOM]
    assert {kubernetes_validate.validate(one, version, strict=True) for one in built_in} == {version}
    assert {one["kind"] for one in built_in} == {
        *("ConfigMap", "CronJob", "Deployment", "Ingress", "Job", "NetworkPolicy", "PersistentVolumeClaim"),
        *("Pod", "PodDisruptionBudget", "Secret", "Service"),
    }


def test_those_schemas_would_notice_a_misspelt_field(least):
    misspelt = json.loads(json.dumps(least.all("Deployment")[0]).replace("livenessProbe", "lifenessProbe"))
    with pytest.raises(kubernetes_validate.ValidationError, match="lifenessProbe"):
        kubernetes_validate.validate(misspelt, "1.37", strict=True)


def test_by_default_each_role_has_a_deployment_and_no_operator_is_needed(least):
    assert set(least.by_role("Deployment")) == ROLES
    assert {one["kind"] for one in least.resources} == {
        "Deployment",
        "Job",
        "PersistentVolumeClaim",
        "Pod",
        "PodDisruptionBudget",
        "Service",
    }


def test_the_default_image_has_the_version_of_the_package_and_a_digest_outranks_it(least):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert least.container("nlp")["image"] == f"registry.example.test/ticketplan:{version}"
    pinned = Release(merged(LEAST, {"image": {"digest": "sha256:" + "a" * 64}}))
    assert pinned.container("nlp")["image"] == f"registry.example.test/ticketplan@sha256:{'a' * 64}"


def test_each_secret_reaches_only_the_pods_that_use_it(full):
    holders = {}
    for role in full.pods:
        for name in full.secrets_of(role):
            holders.setdefault(name.removeprefix("desk-ticketplan-"), set()).add(role)
    assert holders == {
        "database-url": ROLES - {"nlp"} | {"doctor", "eval"},
        "migrate": {"migrate"},
        "broker": ROLES | {"doctor"},
        "token-secret": {"gateway", "doctor"},
        "sign-on": {"gateway", "doctor"},
        "llm-api-key": {"nlp", "doctor", "eval"},
        "llm-fallback-api-key": {"nlp", "doctor", "eval"},
        "judge-api-key": {"nlp", "doctor", "eval"},
        "audit": {"clock", "gateway", "doctor"},
        "audit-public": {"clock", "gateway"},
        "connections": CONNECTED,
        "tokens": CONNECTED,
    }


def test_the_gateway_gets_the_signing_key_only_on_request_and_one_clock_lets_go_of_its_volume_first():
    release = Release(merged(LEAST, {"secrets": {"signingKey": {"existingSecret": "audit"}}}))
    assert {role for role in ROLES if "audit" in release.secrets_of(role)} == {"clock"}
    assert release.by_role("Deployment")["clock"]["spec"]["strategy"]["rollingUpdate"]["maxSurge"] == 0
    [claim] = release.all("PersistentVolumeClaim")
    assert claim["metadata"]["annotations"] == {"helm.sh/resource-policy": "keep"}


def test_a_clock_with_no_key_keeps_its_checkpoints_and_an_ingress_may_waive_tls():
    release = Release(merged(LEAST, {"ingress": {"enabled": True, "host": "tickets.example.test", "allowHttp": True}}))
    assert release.env("clock")["TICKETPLAN_CHECKPOINT_DIR"] == "/var/lib/ticketplan/checkpoints"
    assert [len(release.all(kind)) for kind in ("PersistentVolumeClaim", "Ingress")] == [1, 1]


def test_no_secret_is_written_outside_a_secret(full):
    rest = json.dumps([one for one in full.resources if one["kind"] != "Secret"])
    given = [secret["value"] for secret in EVERYTHING["secrets"].values() if "value" in secret]
    assert sorted(value for secret in full.secrets().values() for value in secret.values()) == sorted(given)
    assert [value for value in given if value in rest] == []


def test_all_that_the_migration_needs_from_the_chart_is_an_earlier_hook(full):
    def hook(kind):
        annotations = full.by_role(kind)["migrate"]["metadata"]["annotations"]
        assert annotations["helm.sh/hook"] == "pre-install,pre-upgrade"
        return int(annotations["helm.sh/hook-weight"])

    assert max(hook("Secret"), hook("NetworkPolicy")) < hook("Job")
    assert full.secrets_of("migrate") == {full.by_role("Secret")["migrate"]["metadata"]["name"]}
    assert [name for name, secret in full.secrets().items() if "owner-password" in str(secret)] == [
        "desk-ticketplan-migrate"
    ]


def test_with_one_database_user_the_migration_has_its_own_copy_or_the_existing_secret(least):
    assert least.secrets_of("migrate") == {"database"}
    release = Release(merged(LEAST, {"secrets": {"databaseUrl": {"existingSecret": "", "value": "postgresql://x"}}}))
    assert release.secrets_of("migrate") == {"desk-ticketplan-migrate"}
    assert release.secrets()["desk-ticketplan-migrate"] == {"database-url": "postgresql://x"}


def test_a_changed_secret_rolls_the_pods_that_use_it_and_no_others(full):
    changed = Release(merged(EVERYTHING, {"secrets": {"connections": {"value": "helpdesks: {}"}}}))
    assert {role for role in ROLES if changed.pods[role] != full.pods[role]} == CONNECTED & ROLES


def test_every_pod_is_unprivileged_and_read_only(least, full):
    for release in (least, full):
        for role, pod in release.pods.items():
            context = pod["spec"]["securityContext"]
            assert (context["runAsNonRoot"], context["seccompProfile"]["type"]) == (True, "RuntimeDefault")
            assert f"{context['runAsUser']}:{context['runAsGroup']}" == dockerfile("USER")
            assert pod["spec"]["automountServiceAccountToken"] is pod["spec"]["enableServiceLinks"] is False
            assert release.container(role)["securityContext"] == {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            }


def test_every_variable_is_a_real_setting_given_once_and_written_as_the_product_reads_it(full):
    known = {f"TICKETPLAN_{name.upper()}" for name in Settings.model_fields}
    for role in full.pods:
        assert {name for name in full.env(role) if name.startswith("TICKETPLAN_")} <= known
        assert len(full.env(role)) == len(full.container(role)["env"])
    gateway = full.env("gateway")
    assert (gateway["TICKETPLAN_GATEWAY_MAX_BODY"], gateway["TICKETPLAN_OIDC_TRUST_EMAIL"]) == ("10485760", "true")


def test_the_grace_periods_outlast_the_longest_calls(least, full):
    def grace(release, role):
        return release.pods[role]["spec"]["terminationGracePeriodSeconds"]

    with pytest.raises(PolicyError, match="timeout"):
        shop.policy(shop.changed("timeout: 2s", f"timeout: {grace(least, 'effects')}s"))
    assert grace(least, "nlp") > Settings().llm_timeout
    assert grace(full, "nlp") == 231


def test_a_roles_own_placement_outranks_that_of_all_pods(full):
    assert full.pods["nlp"]["spec"]["nodeSelector"] == {"pool": "large"}
    assert full.pods["migrate"]["spec"]["nodeSelector"] == {"pool": "small"}


def test_each_selector_finds_its_own_pods(full):
    for kind, field in [
        ("Deployment", "selector"),
        ("PodDisruptionBudget", "selector"),
        ("NetworkPolicy", "podSelector"),
    ]:
        for role, resource in full.by_role(kind).items():
            assert full.selected(resource["spec"][field]["matchLabels"]) == {role}
    services = full.by_role("Service")
    assert full.selected(services["gateway"]["spec"]["selector"]) == {"gateway"}
    assert full.selected(services["metrics"]["spec"]["selector"]) >= ROLES


def test_no_disruption_budget_can_block_a_drain(least):
    budgets = {role: budget["spec"] for role, budget in least.by_role("PodDisruptionBudget").items()}
    assert set(budgets) == ROLES
    assert {(one["maxUnavailable"], one["unhealthyPodEvictionPolicy"]) for one in budgets.values()} == {
        (1, "AlwaysAllow")
    }


def test_network_policies_keep_the_nlp_service_from_the_database(full):
    ports = {
        role: {port["port"] for rule in policy["spec"]["egress"] for port in rule["ports"]}
        for role, policy in full.by_role("NetworkPolicy").items()
    }
    assert set(ports) == set(full.pods)
    assert (ports["nlp"], ports["decide"], ports["migrate"]) == ({53, 6379, 8080}, {53, 5432, 6379}, {53, 5432})
    assert ports["eval"] == {53, 5432, 8080, 443}


def test_an_empty_list_of_peers_admits_nobody():
    release = Release(merged(LEAST, {"networkPolicy": {"enabled": True, "gatewayFrom": [], "metricsFrom": []}}))
    policies = [policy["spec"] for policy in release.all("NetworkPolicy")]
    assert [(policy["policyTypes"], policy["ingress"]) for policy in policies] == [(["Ingress"], [])] * len(ROLES)


def test_keda_scales_on_the_backlog_and_then_owns_the_number_of_replicas(full):
    scaled, deployments = full.by_role("ScaledObject"), full.by_role("Deployment")
    assert set(scaled) == {"ingest", "nlp", "actions", "effects"}
    assert {role for role, one in deployments.items() if "replicas" not in one["spec"]} == set(scaled)
    service = full.by_role("Service")["metrics"]["metadata"]["name"]
    assert scaled["ingest"]["spec"] == {
        "scaleTargetRef": {"name": deployments["ingest"]["metadata"]["name"]},
        "minReplicaCount": 1,
        "maxReplicaCount": 4,
        "triggers": [
            {
                "type": "prometheus",
                "authenticationRef": {"name": "prometheus"},
                "metadata": {
                    "serverAddress": "http://prometheus:9090",
                    "query": f'max(ticketplan_backlog{{namespace="support",service="{service}",queue="events"}})',
                    "threshold": "2000",
                    "ignoreNullValues": "false",
                    "authModes": "bearer",
                },
            }
        ],
    }


def test_the_service_monitor_finds_the_metrics_and_names_the_jobs_as_the_alerts_expect(full):
    [monitor] = full.all("ServiceMonitor")
    wanted, [endpoint] = monitor["spec"]["selector"]["matchLabels"], monitor["spec"]["endpoints"]
    [service] = [one for one in full.all("Service") if wanted.items() <= one["metadata"]["labels"].items()]
    assert [port["name"] for port in service["spec"]["ports"]] == [endpoint["port"]]
    assert [(one["targetLabel"], one["replacement"]) for one in endpoint["relabelings"]] == [("job", "ticketplan-$1")]


def test_the_alerts_and_the_dashboard_arrive_unchanged(full):
    [rule], dashboard = full.all("PrometheusRule"), full.by_role("ConfigMap")[None]
    assert rule["spec"] == read_yaml(CHART / "files/alerts.yaml")
    assert json.loads(dashboard["data"]["ticketplan.json"]) == json.loads((CHART / "files/dashboard.json").read_text())


def test_each_tenant_has_a_nightly_job_with_its_own_cases_and_a_name_that_a_cron_job_may_have(full):
    def job(cron):
        pod = cron["spec"]["jobTemplate"]["spec"]["template"]["spec"]
        arguments, volumes = pod["containers"][0]["args"], {one["name"]: one for one in pod["volumes"]}
        return arguments[arguments.index("--tenant") + 1], volumes["cases"]["configMap"]["name"]

    own = full.by_role("ConfigMap")["eval"]
    assert dict(map(job, full.all("CronJob"))) == {"default": own["metadata"]["name"], "our_shop": "shop-cases"}
    assert own["data"] == {"cases.yaml": "cases: []"}
    for cron in Release(EVERYTHING, "a" * 53).all("CronJob") + full.all("CronJob"):
        assert re.fullmatch("[a-z0-9-]{1,52}", cron["metadata"]["name"])
    [plain] = Release(merged(LEAST, {"eval": {"enabled": True}})).all("CronJob")
    assert plain["metadata"]["name"] == "desk-ticketplan-eval-default"


def test_the_longest_release_name_gives_distinct_names_that_fit():
    resources = Release(EVERYTHING, "a" * 53).resources
    assert len({(one["kind"], one["metadata"]["name"]) for one in resources}) == len(resources)
    assert max(len(one["metadata"]["name"]) for one in resources if one["kind"] != "Secret") <= 63


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ({"image": {"repository": ""}}, "image.repository is required"),
        ({"secrets": {"brokerUrl": {"existingSecret": ""}}}, "secrets.brokerUrl needs"),
        ({"secrets": {"brokerUrl": {"value": "redis://x"}}}, "Keep one"),
        ({"secrets": {"tokenSecret": {"value": "short"}}}, "tokenSecret"),
        ({"settings": {"DATABASE_URL": "postgresql://x"}}, "Use secrets.databaseUrl"),
        ({"settings": {"TICKETPLAN_LOG_LEVEL": "debug"}}, "without TICKETPLAN_"),
        ({"settings": {"JUDGE_FACTUALITY_API_KEY": "key"}}, "eval.env from a Secret"),
        ({"settings": {"METRICS_PORT": 1}}, "set by the chart"),
        ({"settings": {"LLM_MODEL": "reader"}}, "or neither"),
        ({"pods": {"env": [{"name": "TICKETPLAN_DATABASE_URL", "value": "x"}]}}, "would reach the NLP service"),
        ({"connectionsEnvFrom": [{"secretRef": {"name": "x"}}]}, "without secrets.connections"),
        ({"checkpoints": {"verifyInGateway": True}}, "needs secrets.signingKey"),
        ({"secrets": {"signingKey": {"value": "x"}}, "roles": {"clock": {"replicas": 2}}}, "must be ReadWriteMany"),
        ({"roles": {"nlp": {"replica": 2}}}, "'replica' not allowed"),
        ({"roles": {"planner": {}}}, "'planner' not allowed"),
        ({"roles": {"clock": {"autoscaling": {"enabled": True}}}}, "/roles/clock"),
        ({"roles": {"nlp": {"autoscaling": {"minReplicas": 9}}}}, "above maxReplicas"),
        ({"podDisruptionBudget": {"maxUnavailable": 0}}, "maxUnavailable"),
        ({"ingress": {"enabled": True}}, "/ingress/host"),
        ({"ingress": {"enabled": True, "host": "tickets.example.test"}}, "Set ingress.tlsSecret"),
        ({"secrets": {"publicKey": {"value": "x"}}}, "needs secrets.signingKey"),
        ({"networkPolicy": {"egress": {"enabled": True}}}, "/networkPolicy/egress/database"),
        ({"keda": {"enabled": True}}, "/keda/prometheusAddress"),
        ({"keda": {"enabled": True, "prometheusAddress": "http://x"}}, "Set serviceMonitor.enabled"),
    ],
)
def test_a_mistake_in_the_values_is_refused_by_name(mistake, said):
    assert said in helm("template", CHART, values=merged(LEAST, mistake), status=1).stderr
