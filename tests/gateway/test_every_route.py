"""Walks the routes that the application has, so that a new one cannot be forgotten."""

import json
import os
import subprocess
import sys
import uuid

import pytest

from tests.support.shop import APPROVED_BY_A_LEAD, changed, created
from ticketplan.gateway.access.scopes import ROLES, Scope
from ticketplan.gateway.app import ROUTES

OPEN = {
    "/healthz",
    "/readyz",
    "/v1/sign-in",
    "/v1/sign-in/sso",
    "/v1/sign-in/sso/callback",
    "/v1/webhooks/{connection}",
}
BODIES = {
    "correct": {"facts": {"angry": True}},
    "cancel_specialist": {"run": "3f9a01bc"},
    "submit_events": [],
    "set_mode": {"mode": "shadow"},
    "set_cut_over": {"helpdesk": "shop", "time": "2026-01-01T00:00:00Z"},
    "set_caps": {"recipient": 1},
    "check_policy": APPROVED_BY_A_LEAD,
    "publish_policy": changed("name: refunds", "name: theirs", APPROVED_BY_A_LEAD),
}
# A stream would go on for ever.
ENDING = {"follow": "false", "after": "0"}
TABLES = ("tickets", "audit_records", "quarantine", "controls", "publications", "events", "work", "api_keys")
GUARDED = [route for module in ROUTES for route in module.routes.routes if route.path not in OPEN]


@pytest.fixture
def names(bench):
    """A tenant with something behind every kind of id, and those ids."""
    bench.publish_policy(changed("name: refunds", "name: PRIVATE-policy", APPROVED_BY_A_LEAD))
    bench.work(created("PRIVATE-1", "#refund AB-123456 PRIVATE words"), b"PRIVATE and broken")
    bench.controls.pause(["escalate"])
    [(quarantined,)] = bench.sql("SELECT id FROM quarantine")
    return {
        "ticket": "PRIVATE-1",
        "approval": bench.approval("PRIVATE-1"),
        "id": quarantined,
        "action": "refund",
        "version": 2,
    }


def visit(api, credential, route, names):
    [method], body = route.methods, BODIES.get(route.name)
    sent = {"content": body} if isinstance(body, str) else {"json": body}
    headers = {"Authorization": f"Bearer {credential}"} if credential else {}
    query = ENDING if route.path.endswith("/stream") else {}
    return api.client.request(method, route.path.format(**names), headers=headers, params=query, **sent)


def stored(bench):
    return [bench.sql(f"SELECT t::text FROM {table} t ORDER BY 1") for table in TABLES]


def test_only_health_sign_in_and_signed_webhooks_need_no_credential(bench, api, names):
    paths = api.get(bench.key(), "/openapi.json")["paths"]
    assert set(paths) == OPEN | {route.path for route in GUARDED}
    forged = bench.key("all")[:-1] + "x", bench.key("all")[:-64] + "0" * 64
    for route in GUARDED:
        for credential in (None, "nonsense", *forged):
            assert visit(api, credential, route, names).status_code == 401, route.path
    for path in ("/docs", "/redoc", "/v1"):
        api(None, "GET", path, status=404)


def test_another_tenants_strongest_credential_sees_and_changes_nothing(bench, neighbour, api, names):
    neighbour.staff("lead", "T", "admin", "lead")
    key, before = neighbour.key("all", user="lead"), stored(bench)
    for route in GUARDED:
        answer = visit(api, key, route, names)
        assert answer.status_code < 500 and "PRIVATE" not in answer.text.replace("no ticket 'PRIVATE-1'", ""), (
            route.path
        )
        if "{ticket}" in route.path or "{id}" in route.path:
            assert answer.status_code == 404, route.path

    assert stored(bench) == before
    assert "PRIVATE words" in visit(api, bench.key("all"), next(r for r in GUARDED if r.name == "export"), names).text


def test_a_key_or_a_role_that_is_too_weak_is_refused_and_changes_nothing(bench, api, names):
    holders = [({scope}, bench.key(scope)) for scope in Scope]
    for role, scopes in (ROLES | {"no-role": set()}).items():
        bench.staff(role, "T", role)
        holders.append(({*scopes, Scope.APPROVE}, bench.key("all", user=role)))
    before, refused = stored(bench), set()
    for route in GUARDED:
        for scopes, key in holders:
            if route.access and scopes.isdisjoint(route.access):
                assert visit(api, key, route, names).status_code == 403, (route.path, scopes)
                refused.add(route.path)

    assert {route.path for route in GUARDED} - refused == {"/openapi.json", "/v1/me", "/v1/sign-out"}
    assert stored(bench) == before


def test_a_parameter_or_a_key_that_a_route_does_not_know_is_refused_and_changes_nothing(bench, api, names):
    bench.staff("lead", "T", "admin", "lead")
    key, before = bench.key("all", user="lead"), stored(bench)
    for route in GUARDED:
        [method], path, body = route.methods, route.path.format(**names), BODIES.get(route.name)
        assert "'since_ever'" in api(key, method, f"{path}?since_ever=1", body, status=422).json()["detail"]
        if route.name not in ("submit_events", "check_policy", "publish_policy"):
            detail = api(key, method, path, (body or {}) | {"dry_run": True}, status=422).json()["detail"]
            assert "dry_run" in detail or "takes none" in detail, route.path

    assert stored(bench) == before


def test_a_filter_is_never_dropped_in_silence(bench, api):
    key = bench.key("read", "a2a")
    for query, words in {
        "policy=2&since=2030-01-01": "unknown query parameter 'policy'",
        "asignee=lead": "Did you mean 'assignee'?",
        "tag=a&tag=b": "'tag' is given more than once",
    }.items():
        assert words in api(key, "GET", f"/v1/tickets?{query}", status=422).json()["detail"]

    call = {"jsonrpc": "2.0", "id": 1, "method": "ListTasks", "params": {"context": "c"}}
    error = api.post(key, "/a2a", call, headers={"A2A-Version": "1.0"})["error"]
    assert error["code"] == -32602 and "Did you mean 'contextId'?" in error["message"]
    api(None, "GET", "/healthz?probe=1")


def test_no_scope_that_only_reads_opens_a_route_that_writes():
    reading = {Scope.READ, Scope.CONVERSATION, Scope.AUDIT}
    assert [route.path for route in GUARDED if route.methods != {"GET"} and not reading.isdisjoint(route.access)] == []


def test_schemathesis_finds_no_server_error(bench, api, names, tmp_path):
    bench.staff("lead", "T", "admin", "lead")
    key = bench.key("all", user="lead")
    schema = api.get(key, "/openapi.json")
    # So that it also gets past the 404 of a made-up id.
    for parameter in (
        p for path in schema["paths"].values() for one in path.values() for p in one.get("parameters", ())
    ):
        if parameter["in"] == "path" and parameter["name"] in names:
            known = names[parameter["name"]]
            known = str(known) if isinstance(known, uuid.UUID) else known
            parameter["schema"] = {"anyOf": [{"const": known}, parameter["schema"]]}
    for path in (path for path in schema["paths"] if path.endswith("/stream")):
        parameters = schema["paths"][path]["get"]["parameters"]
        parameters[:] = [one for one in parameters if one["name"] != "follow"]
    (tmp_path / "ending.py").write_text(
        "import schemathesis\n@schemathesis.hook\ndef before_call(context, case, kwargs):\n"
        "    if case.path.endswith('/stream'): case.query = dict(case.query or {}, follow='false')\n"
    )
    (tmp_path / "openapi.json").write_text(json.dumps(schema))
    api.now = None
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", "--url", api.url, "--seed", "1"),
            *("--checks", "not_a_server_error", "--max-examples", "15", "--phases", "examples,coverage,fuzzing"),
            *("--header", f"Authorization: Bearer {key}", "--suppress-health-check", "all", "--no-color"),
        ],
        cwd=tmp_path,
        env=os.environ | {"SCHEMATHESIS_HOOKS": "ending"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    assert f"Tested: {sum(map(len, schema['paths'].values()))}" in done.stdout
