"""Against oidc-provider-mock, an OpenID provider on loopback."""

from contextlib import contextmanager

import httpx2
import pytest

from tests.support.api import gateway
from tests.support.provider import identity_provider
from ticketplan.gateway.access import identities
from ticketplan.gateway.config import GatewayConfig
from ticketplan.gateway.problems import Problem

LEAD = {"preferred_username": "lead", "email": "lead@example.test", "email_verified": True, "groups": ["cn=leads"]}
ROLES = "cn=leads=lead;cn=leads=agent"


@pytest.fixture(scope="module")
def faults():
    return {}


@pytest.fixture(scope="module")
def provider(faults):
    with identity_provider(faults) as url:
        yield url


@pytest.fixture
def sign_on(bench, provider):
    @contextmanager
    def start(**changed):
        settings = {"issuer": provider, "client_id": "ticketplan", "client_secret": "s", "tenant": bench.name} | changed
        with gateway(bench, **{f"oidc_{name}": value for name, value in settings.items()}) as api:
            yield api

    return start


def way_back(api, provider, subject, claims):
    httpx2.put(f"{provider}/users/{subject}", json=claims).raise_for_status()
    there = api(None, "GET", "/v1/sign-in/sso", status=302).headers["location"]
    answer = httpx2.post(there, data={"sub": subject})
    assert answer.is_redirect, answer.text
    return answer.headers["location"]


def test_groups_make_a_user_with_roles_and_losing_them_ends_the_session(sign_on, provider):
    with sign_on(roles=ROLES) as api:
        token = api(None, "GET", way_back(api, provider, "1", LEAD)).json()["access_token"]
        assert api.get(token, "/v1/me")["roles"] == ["lead", "agent"]

        api(None, "GET", way_back(api, provider, "1", LEAD | {"groups": ["other"]}), status=403)
        api(token, "GET", "/v1/me", status=401)


def test_without_a_map_of_groups_only_a_verified_address_finds_a_user(bench, sign_on, provider):
    bench.staff("boss", "T", "admin", email=LEAD["email"])
    with sign_on() as api:
        unverified = LEAD | {"email_verified": False, "preferred_username": "boss"}
        api(None, "GET", way_back(api, provider, "2", unverified), status=403)
        assert api(None, "GET", way_back(api, provider, "3", LEAD)).json()["user"] == "boss"
        api(None, "GET", way_back(api, provider, "4", LEAD), status=403)


def test_a_name_at_the_provider_takes_over_no_user(bench, sign_on, provider):
    bench.staff("lead", "T", "admin")
    with sign_on(roles=ROLES) as api:
        assert "Another user" in api(None, "GET", way_back(api, provider, "5", LEAD), status=403).text


def test_a_sign_in_counts_once_and_only_in_the_browser_that_began_it(sign_on, provider):
    with sign_on(roles=ROLES) as api:
        address = way_back(api, provider, "6", LEAD)
        cookies = dict(api.client.cookies)
        assert httpx2.get(address).status_code == 401
        api(None, "GET", address)
        assert httpx2.get(address, cookies=cookies).status_code == 401


def test_the_providers_own_token_opens_the_api_only_with_our_audience(sign_on, provider):
    def token_for(client):
        asked = {"client_id": client, "redirect_uri": "http://127.0.0.1/back"}
        query = asked | {"response_type": "code", "scope": "openid email profile", "nonce": "n"}
        back = httpx2.post(f"{provider}/oauth2/authorize", params=query, data={"sub": "7"}).headers["location"]
        form = asked | {"grant_type": "authorization_code", "code": httpx2.URL(back).params["code"]}
        return httpx2.post(f"{provider}/oauth2/token", data=form, auth=(client, "s")).json()["id_token"]

    with sign_on(roles=ROLES, audience="our-api") as api:
        api(None, "GET", way_back(api, provider, "7", LEAD))
        assert api.get(token_for("our-api"), "/v1/me")["user"] == "lead"
        api(token_for("another-application"), "GET", "/v1/me", status=401)


def accounts(bench):
    return bench.sql("SELECT u::text, l::text FROM users u LEFT JOIN logins l USING (tenant_id, name)")


def test_a_first_sign_in_that_is_refused_links_nobody_and_leaves_the_roles(bench, sign_on, provider):
    bench.staff("boss", "T", "admin", email=LEAD["email"])
    before = accounts(bench)
    with sign_on(roles=ROLES) as api:
        api(None, "GET", way_back(api, provider, "8", LEAD | {"groups": ["other"]}), status=403)
        assert accounts(bench) == before
        assert api(None, "GET", way_back(api, provider, "9", LEAD)).json()["user"] == "boss"


def test_an_absent_roles_claim_lets_nobody_in_and_changes_nothing(bench, sign_on, provider):
    """Keycloak 22 sends no claim for someone with no groups, either: keycloak/keycloak, issue 22340."""
    with sign_on(roles=ROLES) as api:
        token = api(None, "GET", way_back(api, provider, "10", LEAD)).json()["access_token"]
        before, without = accounts(bench), {name: value for name, value in LEAD.items() if name != "groups"}

        assert "sent no claim groups" in api(None, "GET", way_back(api, provider, "10", without), status=403).text
        assert accounts(bench) == before
        assert api.get(token, "/v1/me")["roles"] == ["lead", "agent"]


@pytest.mark.parametrize("path", ["/userinfo", "/oauth2/token"])
def test_a_provider_that_limits_its_rate_is_an_outage(bench, sign_on, provider, faults, path):
    with sign_on(roles=ROLES) as api:
        api(None, "GET", way_back(api, provider, "11", LEAD))
        before, faults[path] = accounts(bench), 429

        assert api(None, "GET", way_back(api, provider, "11", LEAD), status=503).headers["retry-after"]
        assert accounts(bench) == before
        api(None, "GET", way_back(api, provider, "11", LEAD))


def test_the_provider_is_asked_again_after_an_hour(sign_on, provider):
    with sign_on(roles=ROLES) as api:
        token = api(None, "GET", way_back(api, provider, "12", LEAD)).json()
        api.now += 3590
        api.get(token["access_token"], "/v1/me")
        api.now += 10
        api(token["access_token"], "GET", "/v1/me", status=401)
    assert token["expires_in"] == 3600


def test_an_unlinked_user_is_signed_out_and_can_sign_in_with_another_account(bench, sign_on, provider):
    bench.staff("boss", "T", "admin", email=LEAD["email"])
    with sign_on() as api:
        token = api(None, "GET", way_back(api, provider, "13", LEAD)).json()["access_token"]
        assert "--unlink" in api(None, "GET", way_back(api, provider, "14", LEAD), status=403).text
        bench.cli("user", "update", "boss", "--unlink")

        api(token, "GET", "/v1/me", status=401)
        assert api(None, "GET", way_back(api, provider, "14", LEAD)).json()["user"] == "boss"


@pytest.mark.parametrize(
    ("email", "more", "trust", "is_let_in"),
    [
        ("boss@example.test", {}, False, False),
        ("boss@example.test", {}, True, False),
        ("boss@example.test", {"hd": "other.test"}, False, False),
        ("boss@example.test", {"hd": "example.test"}, False, True),
        ("ticketplan.example@gmail.com", {}, False, True),
    ],
)
def test_google_vouches_only_for_gmail_and_an_organisations_accounts(bench, email, more, trust, is_let_in):
    """The claims are those of developers.google.com/identity/gsi/web/guides/verify-google-id-token."""
    bench.staff("boss", "T", "admin", email=email)
    claims = {"iss": "https://accounts.google.com", "sub": "1", "email": email, "email_verified": True} | more
    before, config = accounts(bench), GatewayConfig(oidc_tenant=bench.name, oidc_trust_email=trust)

    def sign_in():
        return identities.sign_in(bench.database, identities.Identity.of(claims, config))

    if is_let_in:
        assert sign_in().user.name == "boss"
    else:
        with pytest.raises(Problem) as refusal:
            sign_in()
        assert (refusal.value.status, accounts(bench)) == (403, before)


@pytest.mark.parametrize("roles", [None, ROLES])
def test_an_address_that_only_looks_like_a_users_is_not_theirs(bench, sign_on, provider, roles):
    bench.staff("kate", "T", "admin", email="kate@example.test")
    before, alike = accounts(bench), {"email": "\u212aate@example.test", "preferred_username": "\u212aate"}
    with sign_on(roles=roles) as api:
        api(None, "GET", way_back(api, provider, "15", LEAD | alike), status=403)
    assert accounts(bench) == before
