import pytest

from tests.support.remote import DROP, Answer
from tests.support.shop import AGENT, APPROVED_BY_A_LEAD, EMAIL, REFUND, changed, created, message, raw, updated
from ticketplan.domain.errors import CheckError, UsageError
from ticketplan.store import events, runs
from ticketplan.store.runs import RunTerms

ORDER = "AB-123456"
ASK = f"#refund {ORDER}"
UNSAFE = changed(", idempotent: true", "")


@pytest.fixture
def waiting(bench):
    """The id of an approval that waits on ticket T."""
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("T", ASK))
    return bench.approval("T")


def test_a_lead_lists_the_exact_call_approves_it_and_is_on_record(bench, remote, waiting):
    bench.cli("user", "create", "Lead", "--role", "LEAD", "--email", "lead@example.test")
    [listed] = bench.cli("approval", "list", "--for", "lead@example.test", "--json").json
    assert (listed["id"], listed["arguments"]["json"], remote.posts()) == (waiting, {"order": ORDER}, [])

    bench.cli("approval", "approve", "T", waiting, "--as", "lead", "--note", "Looks right")
    bench.work()

    assert (remote.refunds, bench.ticket("T").agenda.done) == ([ORDER], REFUND)
    story = bench.cli("audit", "show", "T").stdout
    assert all(line in story for line in (f"lead approved refund ({waiting})", "Looks right", "Approved by lead"))
    assert "settle_refund" in bench.cli("explain", "T", "--decision", "2").stdout
    bench.assert_log_is_sound()


@pytest.mark.parametrize(
    ("roles", "email", "why"), [((), None, "needs the role lead"), (("lead",), EMAIL.upper(), "their own request")]
)
def test_neither_a_user_without_the_role_nor_the_requester_can_approve(bench, waiting, roles, email, why):
    with pytest.raises(CheckError, match=why):
        bench.staff("someone", "T", *roles, email=email).answer_approval(waiting, granted=True)

    assert bench.ticket("T").asking


def test_an_approval_for_a_named_person_is_theirs_alone(bench, remote):
    bench.publish_policy(changed("role: lead", 'person: "{{ requester.manager }}"', APPROVED_BY_A_LEAD))
    bench.work(created("T", ASK, requester={"manager": "Manager@example.test"}))

    with pytest.raises(CheckError, match="to decide"):
        bench.staff("lead", "T", "lead").answer_approval(bench.approval("T"), granted=True)
    bench.staff("manager", "T", email="manager@example.test").answer_approval(bench.approval("T"), granted=True)
    bench.work()
    assert remote.refunds == [ORDER]


@pytest.mark.parametrize("change", ["message", "policy"])
@pytest.mark.parametrize("before_the_click", [True, False])
def test_new_text_or_a_new_policy_voids_an_approval_whether_or_not_it_was_given(
    bench, remote, waiting, change, before_the_click
):
    lead = bench.staff("lead", "T", "lead")
    if not before_the_click:
        lead.answer_approval(waiting, granted=True)
    if change == "message":
        bench.ingest(message("T", "one more thing"))
    else:
        bench.publish_policy(changed("name: refunds", "name: newer", APPROVED_BY_A_LEAD))
    if before_the_click:
        with pytest.raises(CheckError, match="void"):
            lead.answer_approval(waiting, granted=True)
    bench.work()

    assert remote.posts() == []
    assert bench.approval("T") != waiting


def test_an_approval_given_in_a_dry_run_does_not_count_live(bench, remote):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    with bench.transaction() as transaction:
        run = runs.start(transaction, RunTerms(live=False))
    bench.work(asked := created("T", ASK), run=run)
    bench.staff("lead", "T", "lead").answer_approval(bench.approval("T"), granted=True)
    bench.work(asked)

    assert (remote.posts(), bench.ticket("T").asking) == ([], True)


def test_one_approval_covers_the_retries_of_its_call(bench, remote, waiting):
    remote.fault = lambda _: Answer(429) if len(remote.posts()) == 1 else None
    bench.staff("lead", "T", "lead").answer_approval(waiting, granted=True)
    bench.work()

    assert (len(remote.posts()), remote.refunds, bench.ticket("T").approvals) == (2, [ORDER], {})


def test_erasing_a_ticket_takes_its_waiting_approval_with_it(bench, waiting):
    bench.cli("audit", "erase", "T")

    assert bench.cli("approval", "list", "--json").json == []
    assert bench.sql("SELECT count(*) FROM tickets WHERE state::text LIKE %s", [f"%{ORDER}%"]) == [(0,)]
    assert bench.count("alarms") == 0


def test_a_correction_is_the_facts_origin_and_can_be_withdrawn(bench):
    bench.work(created("T", "#delivery"))
    assert "Did you mean 'angry'" in bench.cli("ticket", "correct", "T", "angyr=yes", status=2).stderr
    bench.staff("agent", "T").correct({"angry": "yes"})
    bench.work()

    assert bench.records("T", "decision")[-1]["data"]["facts"]["angry"] == {
        "value": True,
        "origin": "person",
        "by": "agent",
    }
    assert "a person's correction, by agent" in bench.cli("explain", "T").stdout
    assert bench.cli("ticket", "correct", "T", "--withdraw", "angry", "--json").json[0]["facts"]["angry"] is False
    bench.assert_log_is_sound()


def test_a_takeover_stops_a_reply_that_waits_on_the_queue_and_handing_back_lets_it_go(bench):
    bench.ingest(created("T", "#delivery"))
    bench.run_until(lambda: bench.ticket("T").course)
    late_reply = message("T", "On it.", author=AGENT)
    bench.staff("agent", "T")
    bench.cli("ticket", "take-over", "T", "--as", "agent")
    bench.work(updated("T", tags=["seen"]))
    assert (bench.replies("T"), bench.ticket("T").fields()["assignee"]) == ([], "agent")

    bench.cli("ticket", "hand-back", "T", "--as", "agent")
    bench.work(late_reply)
    assert len(bench.replies("T")) == 1


def test_handing_back_leaves_a_persons_fields_locked_unless_it_unlocks_them(bench):
    bench.work(created("T", "#angry"))
    bench.work(updated("T", priority="low", author=AGENT), message("T", "Mine.", author=AGENT))
    agent = bench.staff("agent", "T")
    for unlock, priority in ((False, "low"), (True, "urgent")):
        agent.hand_back(unlock=unlock)
        bench.work()
        assert bench.ticket("T").fields()["priority"] == priority


def test_the_hand_off_leaves_a_private_summary(bench):
    bench.work(created("T", "#angry #refund"))

    [(public, note)] = bench.sql("SELECT public, body FROM messages WHERE body LIKE 'Handed off%'")
    assert not public
    assert all(part in note for part in ("settle_refund", "has_order_id", "intent=refund", "escalate, note_why"))


def test_cancelling_withdraws_the_approval_and_nothing_runs_until_the_ticket_is_handed_back(bench, waiting):
    bench.cli("ticket", "cancel", "T")
    bench.work(message("T", "#angry hello?"))
    assert (bench.ticket("T").approvals, bench.count("alarms"), bench.ticket("T").agenda.done) == (
        {},
        0,
        ["look_up_order"],
    )

    bench.staff("agent", "T").hand_back()
    bench.work()
    assert ("escalate" in bench.ticket("T").agenda.done, bench.ticket("T").asking) == (True, True)


def test_cancelling_reaches_a_retry_that_is_backing_off(bench, remote):
    remote.fault = lambda request: request.method == "POST" and Answer(429, None, {"Retry-After": "3600"})
    bench.ingest(created("T", ASK))
    bench.run_until(lambda: ("refund", "retry") in bench.outcomes("T"))
    bench.staff("agent", "T").cancel()

    assert (bench.count("work"), bench.count("once_keys")) == (0, 0)


@pytest.mark.parametrize(("answer", "standing"), [(None, "handed_off"), (DROP, "parked")])
def test_a_call_that_is_out_when_the_plan_is_cancelled_is_recorded_and_nothing_follows(bench, remote, answer, standing):
    remote.fault = lambda request: request.method == "POST" and (bench.staff("agent", "T").cancel() or answer)
    bench.work(created("T", ASK))

    assert (len(remote.posts()), bench.replies("T"), bench.ticket("T").standing) == (1, [], standing)


@pytest.mark.parametrize(("flag", "posts"), [("--done", 1), ("--not-done", 2)])
def test_a_person_says_whether_a_parked_write_happened(bench, remote, flag, posts):
    bench.publish_policy(UNSAFE)
    remote.fault = lambda request: request.method == "POST" and len(remote.posts()) == 1 and DROP
    bench.work(created("T", ASK))
    with pytest.raises(CheckError, match="cannot be checked or safely repeated"):
        bench.staff("agent", "T").retry_parked()
    with pytest.raises(UsageError, match="--done or --not-done"):
        bench.staff("agent", "T").resolve_parked(done=None)

    bench.cli("parked", "resolve", "T", flag)
    bench.work()
    assert (len(remote.posts()), bench.ticket("T").agenda.done, bench.count("once_keys")) == (posts, REFUND, 2)
    bench.assert_log_is_sound()


def test_retrying_a_parked_idempotent_write_keeps_its_key(bench, remote):
    remote.fault = lambda request: request.method == "POST" and remote.serve(request) and DROP
    bench.work(created("T", ASK))
    remote.fault = lambda _: None
    bench.cli("parked", "retry", "T")
    bench.work()

    assert (remote.refunds, bench.ticket("T").agenda.done) == ([ORDER], REFUND)


def test_a_quarantined_event_stays_until_it_is_accepted_or_dropped(bench):
    bench.ingest(b"broken")
    with bench.transaction() as transaction:
        events.quarantine(transaction, raw(created("T", "#delivery")), "ticketplan run", "a fault of ours", live=False)
    broken, sound = (item["id"] for item in bench.cli("parked", "list", "--json").json)

    assert "still broken" in bench.cli("parked", "retry", broken, status=1).stderr
    bench.cli("parked", "retry", sound)
    assert (bench.count("quarantine"), bench.ticket("T").live) == (1, False)
    bench.cli("parked", "resolve", broken)
    assert bench.count("quarantine") == 0
