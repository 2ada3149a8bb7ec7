from tests.support.shop import AGENT, changed, created, event, message, now, updated

WITH_AN_SLA = (
    changed('{text: "It is on its way."}', '{text: "It is on its way.", counts_as_response: true}')
    + "slas: [{name: standard, first_response: 1h}]"
)


def at(time, one):
    return one | {"time": f"2026-{time}:00Z"}


def report(bench, *arguments):
    return bench.cli("report", "--json", *arguments).json[0]


def test_shadow_decisions_are_held_against_what_people_then_did(bench):
    bench.controls.set_mode("shadow")
    angry = ("same", "lower", "untouched")
    bench.work(*(created(name, "#angry") for name in angry), created("tracked", "#delivery"))
    bench.work(created("refunded", "#refund AB-123456"))
    bench.work(
        updated("same", priority="urgent", team="Escalations", author=AGENT),
        updated("lower", priority="high", assignee="agent", author=AGENT),
        message("lower", "Sorry about that.", author=AGENT),
        updated("untouched", assignee="agent", author=AGENT),
        message("tracked", "It has shipped.", author=AGENT),
    )

    shadow = report(bench)["shadow"]
    actions = {one.pop("action"): one for one in shadow["actions"]}
    counts = {"same": 1, "different": 1, "untouched": 1, "unseen": 0}
    assert actions["escalate"] == counts | {"agreement": 0.5, "examples": ["lower"]}
    assert (actions["send_tracking"]["same"], actions["refund"]["unseen"], shadow["tickets"]) == (1, 1, 5)
    assert {one["what"]: sorted(one["examples"]) for one in shadow["only_people"]} == {
        "assignee": ["lower", "untouched"],
        "reply": ["lower"],
    }
    assert all(part in bench.cli("report").stdout for part in ("In shadow on 5 tickets", "50.0%", "refund (1)"))


def test_volumes_and_the_reasons_for_hand_offs_count_also_those_that_were_handed_back(bench):
    bench.work(created("A", "#delivery"), created("B", "It rains"), created("C", "#refund"), created("D", "#refund"))
    bench.staff("agent", "B").mark_answered()
    bench.staff("agent", "B").hand_back()
    bench.work()

    found = report(bench)
    assert (found["outcomes"], found["sources"]) == ({"done": 2, "handed_off": 2}, {"shop": 4})
    assert found["actions"] == [{"action": "send_tracking", "done": 1, "simulated": 0}]
    assert [(one["reason"], one["tickets"]) for one in found["hand_offs"]] == [("unmet_goal", 2), ("no_step", 1)]


def test_attainment_counts_what_was_met_and_missed_and_leaves_out_what_is_open_or_merged(bench):
    bench.publish_policy(WITH_AN_SLA)
    bench.work(
        *(at("05-04T10:00", created(name, "It rains")) for name in ("quick", "slow", "never", "merged")),
        at("05-04T10:30", message("quick", "Hello.", author=AGENT)),
        at("05-04T11:01", message("slow", "Hello.", author=AGENT)),
        at("05-04T10:05", event("merged", "merged", {"into": "quick"})),
        *now(created("open", "It rains"), created("by the agent", "#delivery")),
    )

    [row] = report(bench)["slas"]
    assert (row["met"], row["missed"], row["open"], row["attainment"]) == (2, 2, 1, 0.5)
    assert sorted(row["examples"]) == ["never", "slow"]


def test_a_reply_in_shadow_meets_no_target(bench):
    bench.publish_policy(WITH_AN_SLA)
    bench.controls.set_mode("shadow")
    bench.work(*now(created("T", "#delivery")))

    found = report(bench)
    assert (found["slas"][0]["met"], found["slas"][0]["open"], found["actions"][0]["simulated"]) == (0, 1, 1)


def test_a_report_covers_the_tickets_opened_in_its_span(bench):
    bench.work(*(at(f"05-0{day}T00:00", created(f"T{day}", "#delivery")) for day in (1, 2, 3)), *now(created("U", "")))

    assert report(bench, "--since", "2 May 2026", "--until", "2026-05-03")["days"] == {"2026-05-02": 1}
    assert report(bench, "--since", "1h")["tickets"] == 1
    assert "No ticket matches" in bench.cli("report", "--source", "other").stdout
    assert "day or the month" in bench.cli("report", "--since", "01/05/2026", status=2).stderr
