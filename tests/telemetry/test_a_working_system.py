"""Real workers get a little of everything to do, while Prometheus scrapes them and a collector takes their spans."""

import json
import math
import re
from collections import Counter
from types import SimpleNamespace

import httpx2
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.deploy.chart import CHART, ROLES, ROOT
from tests.support import shop
from tests.support.deployment import Deployment
from tests.support.fake_llm import FakeLlm, completion
from tests.support.remote import DROP
from tests.support.waiting import wait_until
from tests.telemetry.collector import Collector
from tests.telemetry.prometheus import ALERTS, scraping
from ticketplan.domain.keys import key_of

POLICY = (
    shop.changed(", idempotent: true", "").replace(
        "  - name: note_why\n", "  - name: note_why\n    approval: {role: lead}\n"
    )
    + "slas: [{name: gold, when: {tier: pro}, first_response: 1h}]\n"
)
SECRET = "my-secret-words"
THEIR_TRACE, THEIR_SPAN = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
REFUNDS = 12

_client = httpx2.Client(trust_env=False, timeout=30)


def read(text):
    answer = completion(json.dumps(shop.read_tags(text) | ({"unsure": ["intent"]} if "#maybe" in text else {})))
    answer.body["usage"] = {"prompt_tokens": 120, "completion_tokens": 9}
    return answer


def ask(ticket, text, **data):
    return shop.now(shop.created(ticket, f"{text} {SECRET}", **data))[0]


@pytest.fixture(scope="module")
def system(new_database, redis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("watched")
    helpdesks = {"quiet": {"kind": "native", "tenant": "t7", "silent_after": "1ms"}}
    with Collector() as collector:
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "100"}
        with Deployment(new_database(), redis, folder, helpdesks, env | {"TICKETPLAN_METRICS_PORT": "0"}) as running:
            tenant, gateway = running.tenant(POLICY, "t7"), running.serve()
            urls = {role: metrics_url(running, role) for role in ROLES}
            with scraping(urls, tmp_path_factory.mktemp("prometheus")) as prometheus:
                # A rate needs a sample from before the work.
                wait_until(lambda: len(prometheus("query", query="up == 1")["result"]) == len(ROLES), 60, "a scrape")
                give_work(running, tenant, gateway)
                evaluate_two_nights(tenant, folder)
                yield SimpleNamespace(
                    running=running, tenant=tenant, urls=urls, prometheus=prometheus, collector=collector
                )


def metrics_url(running, role):
    return wait_until(lambda: re.findall(r'"url": "([^"]+/metrics)"', running.log(role)), what="metrics")[-1]


def evaluate_two_nights(tenant, folder):
    (folder / "cases.yaml").write_text("cases: [{id: asks, text: '#delivery', ground_truth: It is on its way.}]")
    with FakeLlm(read_tags_or_judge) as model:
        env = {f"TICKETPLAN_{use}_BASE_URL": model.url for use in ("LLM", "JUDGE")} | {
            "TICKETPLAN_JUDGE_MODEL": "judge"
        }
        for _ in range(2):
            tenant.cli("eval", folder / "cases.yaml", "--nightly", env=env)


def read_tags_or_judge(text):
    return {"reason": "It asks.", "verdict": "pass"} if '"reply"' in text else shop.read_tags(text)


def give_work(running, tenant, gateway):
    running.llm.answer = read
    running.remote.fault = lambda request: DROP if request.body == {"order": "ZZ-999999"} else None
    refunds = [ask(f"R-{n}", f"#refund AB-{n:06}") for n in range(1, REFUNDS)]
    late = shop.created("late", "It rains", author=shop.customer("pro@example.test"), requester={"tier": "pro"})
    others = {"doubt": "#maybe #delivery", "unreadable": "#rubbish", "asks": "#angry", "parks": "#refund ZZ-999999"}
    tenant.send(*refunds, refunds[0], b"no event", late, *(ask(*one) for one in others.items()))
    headers = {"Authorization": f"Bearer {tenant.key('all')}", "traceparent": f"00-{THEIR_TRACE}-{THEIR_SPAN}-01"}
    assert _client.post(f"{gateway}/v1/events", json=ask("R-0", "#refund AB-000000"), headers=headers).is_success
    running.at_rest(tenant, REFUNDS + 5)


def scrape(system, *roles):
    """By name and labels, summed over the roles."""
    found = Counter()
    for role in roles or ROLES:
        for family in text_string_to_metric_families(_client.get(system.urls[role]).text):
            for sample in family.samples:
                found[sample.name.removeprefix("ticketplan_"), *sorted(sample.labels.values())] += sample.value
    return found


def test_every_query_of_every_panel_gets_data_from_prometheus(system):
    panels = json.loads((CHART / "files/dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels if panel["type"] != "row" for target in panel["targets"]]
    left = {query.replace("$__rate_interval", "10m").replace("$namespace", ".*") for query in queries}

    def all_have_data():
        for query in left.copy():
            if any(math.isfinite(float(one["value"][1])) for one in system.prometheus("query", query=query)["result"]):
                left.remove(query)
        return not left

    assert len(left) > 30
    try:
        wait_until(all_have_data)
    finally:
        assert left == set()


def test_the_alerts_name_only_series_that_exist_and_notice_what_is_wrong(system):
    selectors = {one for rule in ALERTS.values() for one in re.findall(r"ticketplan_\w+(?:\{.*?\})?", rule["expr"])}

    def noticed():
        return {one["labels"]["alertname"].removeprefix("Ticketplan") for one in system.prometheus("alerts")["alerts"]}

    expected = {"WorkParked", "SlaBreached", "SourceInTrouble", "CustomerWaiting"}
    wait_until(lambda: noticed() == expected, what="four alerts")
    assert [one for one in selectors if not system.prometheus("query", query=one)["result"]] == []


def test_the_counts_are_those_of_what_happened(system):
    expected = {
        ("events_total", "accepted"): REFUNDS + 5,
        ("events_total", "duplicate"): 1,
        ("events_total", "quarantined"): 1,
        ("actions_total", "done", "http"): 2 * REFUNDS + 1,
        ("actions_total", "http", "unknown"): 1,
        # The late, the doubtful, the unreadable and the one that waits for an approval each get a notice.
        ("actions_total", "done", "reply"): REFUNDS + 4,
        ("call_seconds_count",): 2 * REFUNDS + 2,
        ("hand_offs_total", "unreadable"): 1,
        ("hand_offs_total", "doubt"): 1,
        ("readings_total", "unsure"): 1,
        ("readings_total", "sure"): REFUNDS + 3,
        ("model_tokens_total", "endpoint", "input"): 120 * len(system.running.llm.requests),
        ("sla_alarms_total", "breached", "first_response"): 1,
        ("end_to_end_seconds_count",): REFUNDS + 5,
        ("parked", "ticket"): 1,
        ("parked", "event"): 1,
        ("approvals",): 1,
        ("sources_in_trouble", "silent"): 1,
    }
    found = scrape(system)

    assert {name: found[name] for name in expected} == expected
    assert min(found["approval_age_seconds",], found["model_errors_total", "endpoint", "unreadable"]) > 0


def test_no_label_span_or_log_holds_a_customers_words_and_no_label_a_name(system):
    metrics = "".join(_client.get(url).text for url in system.urls.values())
    told = "".join(map(system.running.log, ROLES)) + str(system.collector.bodies)

    assert [word for word in (SECRET, "AB-0000", "example.test", "R-1") if word in metrics + told] == []
    assert [word for word in ('"t7"', "look_up_order", '"shop"', '"quiet"') if word in metrics] == []


def test_the_manual_lists_every_metric(system):
    served = "".join(_client.get(url).text for url in system.urls.values())
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/monitoring.md").read_text(), re.MULTILINE)

    assert set(re.findall(r"^# TYPE ticketplan_(\w+)", served, re.MULTILINE)) == set(listed)


@pytest.mark.parametrize("ticket", ["R-0", "R-1"])
def test_one_trace_follows_an_event_through_every_queue(system, ticket):
    def spans():
        found = [one for one in system.collector.spans if one.attributes["ticketplan.ticket"] == key_of("shop", ticket)]
        stages = Counter(one.name for one in found if one.attributes.get("ticketplan.reading") != "unknown_questions")
        return stages >= Counter(ingest=1, nlp=1, decide=1, effects=4, call=2, actions=1) and found

    found = wait_until(spans, what="all spans")
    [root] = [one for one in found if one.name == "ingest"]
    [reading] = [one.attributes for one in found if one.attributes.get("ticketplan.reading") == "read"]

    assert {one.trace for one in system.collector.spans if one in found or one.trace == root.trace} == {root.trace}
    assert len([one for one in system.collector.spans if one.trace == root.trace]) == len(found)
    assert {one.parent for one in found if one != root} == {root.id}
    assert (root.trace == THEIR_TRACE, root.parent) == ((True, THEIR_SPAN) if ticket == "R-0" else (False, ""))
    assert [reading[f"gen_ai.usage.{name}_tokens"] for name in ("input", "output")] == [120, 9]
    assert "fake" in reading["gen_ai.request.model"]
    assert reading["ticketplan.model.milliseconds"] > 0
    assert len({one.service for one in found}) == 5


def test_a_log_line_leads_to_the_trace_and_to_the_tickets_story(system):
    lines = [json.loads(line) for role in ROLES for line in system.running.log(role).splitlines()]
    [line] = [line for line in lines if line["event"] == "call_not_done"]

    [call] = wait_until(lambda: [one for one in system.collector.spans if one.failed and one.name == "call"])
    assert (call.trace, line["ticket"]) == (line["trace_id"], key_of("shop", "parks"))
    assert system.tenant.cli("audit", "show", line["ticket"], "--json").json[0]["ticket"] == "parks"


def test_the_counts_of_prefork_children_outlive_them(system):
    def calls():
        return scrape(system, "effects")["call_seconds_count",]

    before, children = calls(), psutil.Process(system.running.workers["effects"].pid).children()
    assert len(children) == 2
    for child in children:
        child.kill()
    system.tenant.send(ask("after", "#refund AB-777777"))

    wait_until(lambda: system.tenant.replies("after"), 60)
    assert calls() == before + 2


def test_a_worker_that_is_stuck_fails_its_probe_while_the_backlog_ages_and_then_recovers(system):
    running, tenant = system.running, system.tenant
    running.kill("actions")
    running.env["TICKETPLAN_STUCK_AFTER"] = "2"
    tenant.send(ask("held", "#delivery"))
    wait_until(lambda: scrape(system, "clock")["backlog", "actions"] == 1, what="the backlog")

    with tenant.transaction() as transaction:
        transaction.connection.execute("SELECT FROM tickets FOR UPDATE")
        running.start("actions")
        probe = metrics_url(running, "actions").replace("metrics", "healthz")
        wait_until(lambda: _client.get(probe).status_code == 503, what="the probe to fail")
        assert scrape(system, "clock")["backlog_age_seconds", "actions"] > 2

    wait_until(lambda: _client.get(probe).status_code == 200 and tenant.replies("held"), what="the worker to go on")
