from urllib.parse import quote

import pytest

from tests.support.remote import DROP
from tests.support.shop import AGENT, APPROVED_BY_A_LEAD, REFUND, SHOP, changed, created, message
from tests.support.waiting import wait_until
from ticketplan.audit.chain.verification import verify

ORDER = "AB-123456"
ASK = f"#refund {ORDER}"


@pytest.fixture
def key(bench):
    bench.staff("lead", "T", "admin", "lead")
    return bench.key("all", user="lead")


def test_pages_give_every_ticket_once_although_more_arrive_and_filters_narrow_them(bench, api, key):
    bench.work(*(created(f"T{number}", "#angry" if number % 3 else "#delivery") for number in range(7)))
    first = api.get(key, "/v1/tickets", limit=3)
    bench.work(created("later", "It rains"))
    rest = api.every(key, "/v1/tickets", limit=3, cursor=first["next"])

    assert sorted(one["ticket"] for one in first["items"] + rest) == [f"T{number}" for number in range(7)]
    assert len(api.every(key, "/v1/tickets", priority="urgent", limit=1)) == 4
    assert [one["ticket"] for one in api.every(key, "/v1/tickets", outcome="handed_off")] == ["later"]
    api(key, "GET", "/v1/tickets?cursor=nonsense", status=422)


def test_a_ticket_with_a_slash_in_its_id_is_shown_and_explained(bench, api, key):
    bench.work(created("shop/web#1", "#delivery"))
    path = f"/v1/tickets/{quote('shop/web#1', safe='')}"

    assert api.get(key, path)["actions"] == ["send_tracking"]
    assert api.get(key, f"{path}/explanation")["facts"]["intent"]["origin"] == "model"
    assert "angry" in api.get(key, f"{path}/why-not/escalate")["words"]
    assert api.every(key, f"{path}/decisions")[0]["steps"] == ["send_tracking"]
    assert [one["kind"] for one in api.every(key, f"{path}/audit", limit=1)] == [
        "event",
        "extraction",
        "decision",
        "action",
    ]


def test_the_customers_view_holds_nothing_that_is_meant_for_staff(bench, api, key):
    bench.work(created("T", "#angry #delivery"))
    reminder = message("T", "SLA reminder for lead@example.test", author={"role": "system"}, automatic=True)
    bench.work(message("T", "Be careful.", author=AGENT, public=False), reminder)

    seen = api.every(bench.key("conversation"), "/v1/tickets/T/conversation")
    assert [one["body"] for one in seen] == ["#angry #delivery", "It is on its way."]
    assert len(api.every(key, "/v1/tickets/T/conversation", limit=2)) == 5


def test_an_approval_needs_a_user_with_the_role_and_is_on_record_under_their_name(bench, api, key, remote):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("T", ASK))
    bench.staff("agent", "T")
    [waiting] = api.every(key, "/v1/approvals", mine=True)
    path = f"/v1/tickets/T/approvals/{waiting['id']}/approve"
    assert api.every(bench.key("all", user="agent"), "/v1/approvals") == []
    for weak, body in ((bench.key("all", user="agent"), None), (bench.key("approve"), None), (key, {"as": "agent"})):
        api.post(weak, path, body, status=403)

    api.post(bench.key("approve", "act-as"), path, {"as": "lead", "note": "Fine"})
    api.post(key, path, status=409)
    bench.work()
    assert (remote.refunds, bench.records("T", "approval")[-1]["data"]["by"]) == ([ORDER], "lead")


def test_a_person_corrects_cancels_takes_over_and_hands_back(bench, api, key):
    bench.work(created("T", "#delivery"))
    assert (
        "Did you mean" in api.post(key, "/v1/tickets/T/corrections", {"facts": {"angyr": True}}, status=422)["detail"]
    )
    api.post(key, "/v1/tickets/T/corrections", {"facts": {"angry": True}})
    assert api.post(key, "/v1/tickets/T/cancel")["cancelled"]
    assert api.post(key, "/v1/tickets/T/take-over")["fields"]["assignee"] == "lead"
    api.post(key, "/v1/tickets/T/hand-back")
    bench.work()

    assert bench.ticket("T").agenda.done == ["send_tracking", "escalate", "note_why"]
    assert {record["data"]["by"] for record in bench.records("T") if "by" in record["data"]} == {"lead"}


def test_a_parked_write_is_listed_and_settled(bench, api, key, remote):
    bench.publish_policy(changed(", idempotent: true", ""))
    remote.fault = lambda request: request.method == "POST" and DROP
    bench.work(created("T", ASK))
    assert [one["ticket"] for one in api.every(key, "/v1/parked")] == ["T"]
    api.post(key, "/v1/parked/T/retry", status=409)
    api.post(key, "/v1/parked/T/resolve", {"done": True})
    bench.work()

    assert (bench.ticket("T").agenda.done, len(remote.posts())) == (REFUND, 1)


def test_only_a_proved_policy_is_published_and_one_can_be_rolled_back(api, key):
    unsafe = changed("needs: {order_is_theirs: true, refunded", "needs: {refunded")
    assert api.post(key, "/v1/policies/check", unsafe)["proved"] is False
    assert api.post(key, "/v1/policies", unsafe, status=422)["violations"]
    assert api.post(key, "/v1/policies", changed("sticky", "stiky"), status=422)["errors"][0]["line"] == 5
    api.post(key, "/v1/policies", changed("sticky: true", "examples: /etc/passwd"), status=422)
    api.post(key, "/v1/policies", changed("name: refunds", "name: newer", SHOP))
    api.post(key, "/v1/policies/rollback")

    assert [one["name"] for one in api.every(key, "/v1/policies")] == ["refunds", "newer", "refunds"]
    assert api.get(key, "/v1/policies/current")["published_by"] == "lead"


def test_the_log_is_exported_verified_replayed_and_followed(bench, api, key):
    bench.work(created("A", "#delivery"))
    assert verify(api(key, "GET", "/v1/audit/export").text.splitlines()).problems.listed == []
    assert not api.get(key, "/v1/audit/verify")["ok"]
    bench.cli("audit", "checkpoint")
    assert (api.get(key, "/v1/audit/verify")["ok"], api.get(key, "/v1/audit/replay")["decisions"]) == (True, 1)

    resume = wait_until(lambda: (page := api.get(key, "/v1/decisions"))["items"] and page["resume"])
    bench.work(created("B", "#delivery"))
    assert [one["ticket"] for one in wait_until(lambda: api.get(key, "/v1/decisions", cursor=resume)["items"])] == ["B"]


def test_the_controls_are_those_of_the_command_line(bench, api, key):
    api.post(key, "/v1/controls/mode", {"mode": "draft"})
    api.post(key, "/v1/controls/caps", {"actions": {"refund": 5}, "domain": "off"})
    api.post(key, "/v1/controls/pause", {"actions": ["send_tracking"], "note": "Wrong text"})
    bench.work(created("T", "#delivery"))
    assert api.get(key, "/v1/controls").items() < bench.cli("status", "--json").json[0].items()
    assert api.get(key, "/v1/report")["outcomes"] == {"waiting": 1}

    assert api.post(key, "/v1/controls/resume", {"actions": ["send_tracking"]})["paused_actions"] == []
    assert [one["by"] for one in api.every(key, "/v1/controls/history", limit=3)] == ["lead"] * 4
