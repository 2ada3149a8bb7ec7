import time
from datetime import timedelta

import jwt
import pytest

from tests.support.api import TOKEN_SECRET, gateway
from ticketplan.domain.errors import UsageError
from ticketplan.gateway.access import keys, passwords
from ticketplan.settings import load_settings
from ticketplan.store import users

PASSWORD = "correct horse café"


@pytest.fixture
def sign_in(bench, api):
    bench.staff("lead", "T", "agent", email="lead@example.test")
    with bench.transaction() as transaction:
        passwords.set_password(transaction, users.find(transaction, "lead"), PASSWORD)

    def attempt(password=PASSWORD, user="Lead@example.test", **more):
        return api.post(None, "/v1/sign-in", {"tenant": bench.name, "user": user, "password": password}, **more)

    return attempt


def test_a_key_is_stored_only_as_a_hash_and_by_default_only_sends_events(bench, api):
    key = bench.cli("key", "create", "--label", "shop").stdout.strip()

    assert api.get(key, "/v1/me")["scopes"] == ["events"]
    assert key[-64:] not in str(bench.sql("SELECT * FROM api_keys")) + bench.cli("key", "list", "--json").stdout


def test_a_key_ends_when_it_is_revoked_expires_or_loses_its_user(bench, api):
    bench.staff("lead", "T", "admin")
    revoked, orphaned = bench.key("all"), bench.key("all", user="lead")
    with bench.transaction() as transaction:
        expired, _ = keys.create(transaction, ["all"], lasts=timedelta(0))
    for key in (revoked, orphaned):
        api.post(key, "/v1/events", [])
    bench.cli("key", "revoke", revoked)
    bench.cli("user", "remove", "lead")

    api(revoked, "GET", "/v1/tickets", status=401)
    api.now += 1
    for key in (revoked, orphaned, expired):
        api.post(key, "/v1/events", [], status=401)


def test_a_users_key_cannot_do_more_than_they(bench):
    bench.staff("viewer", "T", "viewer")
    with pytest.raises(UsageError, match="do not allow policies"):
        bench.key("policies", user="viewer")


def test_a_token_follows_its_users_roles_as_they_are_now(bench, api, sign_in):
    token = sign_in("correct horse cafe\u0301")["access_token"]
    api.get(token, "/v1/tickets")
    bench.staff("lead", "T")

    api(token, "GET", "/v1/tickets", status=403)


@pytest.mark.parametrize("end", ["time", "sign-out", "new password", "removed and made again"])
def test_a_token_ends(bench, api, sign_in, end):
    token = sign_in()["access_token"]
    if end == "time":
        api.now += 8 * 3600
    elif end == "sign-out":
        api(token, "POST", "/v1/sign-out", status=204)
    else:
        if end != "new password":
            bench.sql("DELETE FROM users")
            bench.staff("lead", "T", "admin")
        bench.cli("user", "password", "lead", input=f"{PASSWORD}\n")

    api(token, "GET", "/v1/me", status=401)


def test_a_token_that_we_did_not_sign_for_the_api_is_refused(api, sign_in):
    claims = jwt.decode(sign_in()["access_token"], options={"verify_signature": False})
    api.get(jwt.encode(claims, TOKEN_SECRET), "/v1/me")

    forged = [
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, "x" * 40),
        jwt.encode(claims | {"aud": "sign-on"}, TOKEN_SECRET),
    ]
    for token in forged:
        api(token, "GET", "/v1/me", status=401)


def test_a_wrong_password_and_an_unknown_user_look_alike_and_guessing_is_slowed_down(api, sign_in):
    assert sign_in("wrong", status=401) == sign_in(user="nobody", status=401)
    for _ in range(4):
        sign_in("wrong", status=401)
    sign_in(status=429)
    api.now += 60
    assert sign_in()["user"] == "lead"


def test_there_is_no_default_secret(bench):
    with gateway(bench, token_secret=None) as api:
        problem = api.post(None, "/v1/sign-in", {"user": "lead", "password": PASSWORD}, status=403)
        claims = {"iss": "ticketplan", "aud": "api", "sub": "lead", "tenant": bench.name, "exp": time.time() + 60}
        api(jwt.encode(claims, "None" * 8), "GET", "/v1/me", status=401)

    assert "TICKETPLAN_TOKEN_SECRET" in problem["detail"]


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("TOKEN_SECRET", "short", "TICKETPLAN_TOKEN_SECRET: .* at least 32"),
        ("OIDC_ISSUER", "http://id.example.test", "https://"),
        ("OIDC_ISSUER", "https://id.example.test", "needs both"),
    ],
)
def test_a_setting_that_would_be_unsafe_or_incomplete_is_refused(monkeypatch, name, value, words):
    monkeypatch.setenv(f"TICKETPLAN_{name}", value)
    with pytest.raises(UsageError, match=words):
        load_settings()
