"""Walks the pages that the console has, so that a new one cannot be forgotten."""

import httpx2
import pytest

from tests.gateway.console.visiting import Visitor, link_for, place_of
from tests.support.api import gateway
from tests.support.shop import created
from ticketplan.domain.keys import key_of
from ticketplan.gateway.access import links
from ticketplan.gateway.access.scopes import ROLES, Scope
from ticketplan.gateway.console.site import PAGES

GUARDED = [page for page in PAGES if page.needs is not None and page.name != "sign_out"]
TABLES = ("tickets", "audit_records", "controls", "publications", "work")


@pytest.fixture
def visit(bench, lead):
    """Each form is filled in so that it would work. Nothing may have changed afterwards."""
    bench.work(created("T", "#refund AB-123456 PRIVATE"))
    fields = {"id": bench.approval("T"), "answer": "approve", "fact": "angry", "value": "true", "act": "cancel"}
    fields |= {
        "revision": bench.ticket("T").text_revision,
        "mode": "shadow",
        "version": 1,
        "follow": "false",
        "after": 0,
    }

    def send(client, page, csrf="", **more):
        [method] = page.methods
        path = page.path_format.removeprefix("/console").format(key=key_of("shop", "T"), rest="nowhere")
        given = {"data" if method == "POST" else "params": fields | {"csrf": csrf}}
        return client.request(method, path, follow_redirects=False, **given, **more)

    def stored():
        return [bench.sql(f"SELECT t::text FROM {table} t ORDER BY 1") for table in TABLES]

    before = stored()
    yield send
    assert stored() == before


def test_only_the_way_in_needs_no_session_and_a_key_is_none(bench, api, visit):
    assert {page.path.removeprefix("/console") for page in PAGES if page.needs is None} == {
        *("", "/sign-in", "/sign-in/sso", "/enter", "/static/{name}")
    }
    stranger = Visitor(api)
    for page in GUARDED:
        answer = visit(stranger.client, page, stranger.csrf, headers={"authorization": f"Bearer {bench.key('all')}"})
        assert answer.headers["location"].startswith("/console/sign-in"), page.path


def test_a_form_needs_this_sessions_token_and_this_site(bench, api, lead, visit):
    other = Visitor(api, link_for(bench, api, "other"))
    for page in (page for page in PAGES if page.methods == {"POST"}):
        for csrf, site in (("", "same-origin"), (other.csrf, "same-origin"), (lead.csrf, "same-site")):
            assert visit(lead.client, page, csrf, headers={"sec-fetch-site": site}).status_code == 403, page.path


def test_a_role_that_is_too_weak_is_refused(bench, api, visit):
    for role in ("no-role", "viewer", "agent"):
        visitor = Visitor(api, link_for(bench, api, role, role))
        for page in GUARDED:
            if page.needs and {Scope.APPROVE, *ROLES.get(role, ())}.isdisjoint(page.needs):
                assert visit(visitor.client, page, visitor.csrf).status_code == 403, (role, page.path)
        visit(visitor.client, next(page for page in PAGES if page.name == "answer_approval"), visitor.csrf)
        assert "You cannot answer that approval" in visitor.open("/")
        assert ("PRIVATE" in visitor.text) == (role != "no-role")


def test_another_tenants_admin_sees_and_changes_nothing(neighbour, api, visit):
    theirs = Visitor(api, link_for(neighbour, api))
    for page in GUARDED:
        answer = visit(theirs.client, page, theirs.csrf)
        assert answer.status_code < 500 and "PRIVATE" not in answer.text, page.path
    theirs.open(place_of("T"), 404)


def test_a_link_works_once_and_makes_an_owner_who_can_approve(bench, api, lead):
    with bench.transaction() as transaction:
        link = links.create(transaction, api.url)
    assert httpx2.head(link).status_code == 405
    bench.work(created("T", "#refund AB-123456"))

    assert "Approved refund on T" in Visitor(api, link).press("Approve")
    assert "has been used" in httpx2.get(link).text


def test_signing_out_ends_the_session_and_its_cookie_opens_no_route_of_the_api(api, lead):
    cookies = dict(lead.client.cookies)
    assert httpx2.get(f"{api.url}/v1/me", cookies=cookies).status_code == 401
    assert httpx2.get(f"{api.url}/console/", cookies=cookies).status_code == 200
    lead.press("Sign out")
    assert httpx2.get(f"{api.url}/console/", cookies=cookies).status_code == 303


@pytest.mark.parametrize("back", ["//example.test", "https://example.test", "/../v1", "/\\example.test"])
def test_a_form_leads_nowhere_outside_the_console(lead, back):
    sent = {"csrf": lead.csrf, "act": "pause", "back": back}
    assert lead.client.post("/controls", data=sent, follow_redirects=False).headers["location"] == "/console/"


def test_the_stream_of_a_page_that_was_made_for_someone_else_is_refused(bench, neighbour, api, lead):
    [viewer] = lead.page.xpath("//main/@data-viewer")
    asked = {"viewer": viewer, "follow": "false"}
    assert lead.client.get("/stream", params=asked).status_code == 200
    for tenant, name in ((neighbour, "lead"), (bench, "other")):
        lead.client.get(link_for(tenant, api, name))
        assert lead.client.get("/stream", params=asked).status_code == 412


def test_the_cookie_is_kept_to_tls_behind_a_proxy_that_no_setting_names(bench):
    signs = [
        {"x-forwarded-proto": "https"},
        {"forwarded": 'for=192.0.2.1;proto="https"'},
        {"referer": "https://desk.example.test/"},
        {"host": "desk.example.test", "sec-fetch-site": "none"},
    ]
    with gateway(bench, public_url=None, gateway_proxies="192.0.2.9") as api:
        for headers in (*signs, {"sec-fetch-site": "none"}):
            cookie = api.client.get(link_for(bench, api), headers=headers).headers["set-cookie"]
            assert ("Secure" in cookie) == (headers in signs), headers
