"""The console in headless Chromium."""

import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import httpx2
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.gateway.console.visiting import HOSTILE, link_for, place_of
from tests.support.api import gateway
from tests.support.provider import identity_provider
from tests.support.shop import APPROVED_BY_A_LEAD, REFUND, created, customer
from ticketplan.domain.jobs import Queue
from ticketplan.gateway.access import passwords
from ticketplan.store import users

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed; scripts/install-chromium does that, as root")
    with sync_playwright() as playwright:
        # The mock provider's page names a style sheet on the internet, which no test may reach for.
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[loopback_only])


@pytest.fixture(autouse=True)
def _workers_apart(bench, monkeypatch):
    """Playwright's event loop runs in this thread, and the model's client starts one of its own."""
    turn = bench.turn
    with ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(bench, "turn", lambda one: pool.submit(turn, one).result() if one == "nlp" else turn(one))
        yield


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        yield page
    assert faults == []


@pytest.fixture
def go(bench, api, page):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    page.goto(link_for(bench, api))
    return lambda path: page.goto(f"{api.url}/console{path}")


def read_and_plan(bench, page, text):
    page.get_by_role("textbox").fill(text)
    with ThreadPoolExecutor() as pool:
        pool.submit(bench.run_until, (shown := threading.Event()).is_set)
        page.get_by_role("button", name="Read and plan").click()
        shown.set()


def test_a_password_signs_in_and_leads_to_the_page_that_was_asked_for(bench, api, page):
    bench.staff("lead", "T", "viewer")
    with bench.transaction() as transaction:
        passwords.set_password(transaction, users.find(transaction, "lead"), "correct horse café")
    page.goto(f"{api.url}/console/overview?days=7")
    page.get_by_label("Name or address").fill("lead")
    page.get_by_label("Tenant").fill(bench.name)
    page.get_by_label("Password").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    assert Axe().run(page).response["violations"] == []

    page.get_by_label("Password").fill("correct horse café")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{api.url}/console/overview?days=7")


def test_single_sign_on_signs_in(bench, page):
    with identity_provider() as provider:
        settings = {
            "issuer": provider,
            "client_id": "c",
            "client_secret": "s",
            "tenant": bench.name,
            "roles": "a=agent",
        }
        httpx2.put(f"{provider}/users/1", json={"preferred_username": "sso-user", "groups": ["a"]}).raise_for_status()
        with gateway(bench, **{f"oidc_{name}": value for name, value in settings.items()}) as api:
            page.goto(f"{api.url}/console/tickets")
            page.get_by_text("Use single sign-on").click()
            page.locator("input[name=sub]").fill("1")
            page.keyboard.press("Enter")
            expect(page.get_by_role("banner")).to_contain_text("sso-user")
            expect(page).to_have_url(f"{api.url}/console/tickets")


def test_a_plan_advances_live_and_its_refund_is_approved(bench, remote, page, go):
    bench.ingest(created("T", "#refund AB-123456"))
    go(place_of("T"))
    page.evaluate("window.notReloaded = true")
    bench.run_until(lambda: bench.broker.depth(Queue.EFFECTS))
    expect(page.locator("[data-progress]")).to_have_text("0 of 3 done")
    bench.work()
    expect(page.locator("[data-progress]")).to_have_text("1 of 3 done")
    expect(page.locator("#asks .call")).to_contain_text("POST /refunds")
    assert page.evaluate("window.notReloaded") and remote.refunds == []

    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("Approved refund on T")).to_be_visible()
    bench.work()
    expect(page.locator("[data-progress]")).to_have_text("3 of 3 done")
    expect(page.locator("#plan li b")).to_have_text(REFUND)
    expect(page.locator("#conversation")).to_contain_text("We have refunded order AB-123456.")
    assert remote.refunds == ["AB-123456"]


def test_the_inbox_fills_live_and_is_worked_by_keyboard(bench, remote, page, go):
    page.mouse.move(0, 0)
    expect(page.get_by_text("There are no tickets yet")).to_be_visible()
    bench.work(created("A", "#refund AB-111111", priority="high"), created("B", "#refund AB-222222"))
    expect(page.get_by_role("button", name="Approve")).to_have_count(2)

    for key in "jaa":
        page.keyboard.press(key)
    expect(page.get_by_text("Approved refund on A")).to_be_visible()
    expect(page.locator("[data-item]")).to_be_focused()
    for key in "dd":
        page.keyboard.press(key)
    expect(page.get_by_text("Denied refund on B")).to_be_visible()
    bench.work()
    assert remote.refunds == ["AB-111111"]


def test_a_corrected_fact_gives_a_new_plan(bench, page, go):
    bench.work(created("T", "#delivery"))
    go(place_of("T"))
    page.get_by_label("angry", exact=True).select_option("true")
    page.get_by_role("button", name="Set angry").click()
    expect(page.locator("[data-fact=angry] .origin")).to_contain_text("lead")
    bench.work()
    expect(page.locator("#plan")).to_contain_text("note_why")
    expect(page.locator("#head")).to_contain_text("escalations")


def test_what_the_agent_remembers_is_folded_away_and_stays_open_while_the_page_updates(bench, page, go):
    bench.ingest(created("T", "#delivery"))
    go(place_of("T"))
    expect(page.get_by_label("tracked", exact=True)).to_be_hidden()
    page.get_by_text("that the agent remembers").click()
    bench.work()
    expect(page.get_by_label("tracked", exact=True)).to_have_value("true")
    expect(page.get_by_label("tracked", exact=True)).to_be_visible()


def test_the_timeline_names_the_day_of_what_did_not_happen_today(bench, page, go):
    bench.work(created("T", "#delivery"))
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=2))
    go(place_of("T"))
    expect(page.locator("#timeline time").first).to_have_text(re.compile(r"^\w+ \w+, \d+:\d\d:\d\d$"))


def test_a_draft_is_still_at_the_edited_place_after_its_check(page, go):
    go("/policy/draft")
    page.locator("#draft").evaluate("draft => draft.scrollTop = 300")
    page.get_by_role("button", name="Check it against past tickets").click()
    expect(page.get_by_text("this is the policy in force")).to_be_visible()
    expect(page.locator("#draft")).to_have_js_property("scrollTop", 300)


def test_a_page_catches_up_after_the_gateway_restarts(bench, page):
    bench.ingest(created("T", "#refund AB-123456"))
    with gateway(bench) as api:
        page.goto(link_for(bench, api))
        page.goto(f"{api.url}/console{place_of('T')}")
        page.evaluate("window.notReloaded = true")
        expect(page.locator("#connection")).to_have_text("Live")
    expect(page.locator("#connection")).to_have_text("Reconnecting…")
    bench.work()

    with gateway(bench, urlsplit(api.url).port):
        expect(page.locator("[data-progress]")).to_have_text("3 of 3 done")
        expect(page.locator("#connection")).to_have_text("Live")
        assert page.evaluate("window.notReloaded")


def test_a_tab_shows_and_does_nothing_of_a_tenant_that_another_tab_signs_in_to(bench, neighbour, api, page, go):
    bench.work(created("T", "#refund AB-111111"))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(neighbour.work, created("T", "Hello AB-222222")).result()
    go("/")
    ticket, trying = page.context.new_page(), page.context.new_page()
    ticket.goto(f"{api.url}/console{place_of('T')}")
    trying.goto(f"{api.url}/console/try")
    read_and_plan(bench, trying, "#refund AB-111111")
    expect(page.locator("#connection")).to_have_text("Live")
    page.mouse.move(0, 0)

    page.context.new_page().goto(link_for(neighbour, api))
    bench.work(created("U", "#refund AB-333333"))
    ticket.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    trying.get_by_label("intent").select_option("delivery")

    for tab in (page, ticket, trying):
        expect(tab.get_by_role("alert")).to_contain_text("to another tenant")
        expect(tab.get_by_role("banner")).to_contain_text(bench.name)
        expect(tab.locator("main")).not_to_contain_text("AB-222222")
    ticket.get_by_role("button", name="Take over").click()
    page.get_by_role("button", name="Approve").click()
    for tab in (page, ticket):
        expect(tab.get_by_text("nothing was done")).to_be_visible()
        expect(tab.get_by_role("banner")).to_contain_text(neighbour.name)
    assert bench.ticket("T").standing == "waiting"
    assert not bench.ticket("T").taken_over and not neighbour.ticket("T").taken_over


def test_what_was_typed_stays_when_the_session_ends(bench, api, page, go):
    bench.work(created("T", "#refund AB-111111"))
    go("/")
    page.locator("[data-no-enter]").fill("Half a note")
    api.now += 8 * 3600
    bench.work(created("U", "#refund AB-222222"))

    expect(page.get_by_role("alert")).to_contain_text("Your session has ended")
    expect(page.locator("[data-no-enter]")).to_have_value("Half a note")


def test_a_text_is_tried_and_a_flipped_fact_changes_its_plan_while_nothing_is_executed(bench, remote, page, go):
    go("/try")
    read_and_plan(bench, page, f"#refund AB-123456 {HOSTILE}")
    expect(page.locator("#plan li b")).to_have_text(REFUND)
    page.get_by_label("intent").select_option("delivery")
    expect(page.locator("#plan li b")).to_have_text(["send_tracking"])
    assert (remote.requests, bench.count("tickets"), page.evaluate("window.ran")) == ([], 0, None)


def test_html_and_script_in_a_ticket_are_shown_as_text(bench, page, go):
    fields = {"title": HOSTILE, "tags": [HOSTILE], "team": HOSTILE, "author": customer("<b>@example.test")}
    bench.ingest(created(HOSTILE, HOSTILE, **fields))
    go(place_of(HOSTILE))
    bench.work(HOSTILE.encode())
    expect(page.locator("#asks")).to_contain_text("Hand-off")
    expect(page.locator("#conversation .said").first).to_have_text(HOSTILE)

    for path in (None, "/", "/tickets", f"/tickets?q={HOSTILE}", f"{place_of(HOSTILE)}?why_not={HOSTILE}"):
        path and go(path)
        assert page.locator("main img, main script").count() == 0 and page.evaluate("window.ran") is None
        assert "<script>window.ran" in page.inner_text("main") or page.input_value("[data-search]") == HOSTILE


@pytest.mark.parametrize(("scheme", "width"), [("light", 1360), ("dark", 380)])
def test_axe_finds_nothing_on_any_page_and_none_is_wider_than_the_screen(bench, page, go, scheme, width):
    bench.controls.set_mode("draft")
    bench.work(created("T", "#refund #angry AB-123456"), created("D", "#delivery"), created("H", "It rains"), b"broken")
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    for path in ("/", "/tickets", place_of("T"), "/try", "/policy", "/policy/draft", "/overview", "/nowhere"):
        go(path)
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert [(one["id"], one["nodes"][0]["html"]) for one in Axe().run(page).response["violations"]] == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        assert page.evaluate("[...document.querySelectorAll('nav')].every(one => one.scrollWidth <= one.clientWidth)")


@pytest.mark.parametrize("width", [800, 1024, 1240])
def test_the_list_leaves_room_for_titles_on_a_small_screen(bench, page, go, width):
    bench.work(created("T", "#angry", author=customer("somebody.with.a.long.name@example.test")))
    page.set_viewport_size({"width": width, "height": 900})
    go("/tickets")
    assert page.locator(".list td").first.bounding_box()["width"] > 200
