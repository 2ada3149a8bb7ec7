"""A dry run changes nothing live, and only what arrived live is acted on live."""

import json

import pytest

from tests.promises.shops import ASK, SMALL, Shop, accept_list, dry_run, needs
from tests.support import shop as samples
from tests.support.remote import Answer
from tests.support.shop import AGENT, APPROVED_BY_A_LEAD, EMAIL, REFUND, changed, created, event, message, updated
from ticketplan.domain.jobs import Queue
from ticketplan.domain.keys import key_of

# It reads no text, so that a run needs no model.
BY_FIELD = """
version: 1
name: by_field
facts:
  wanted: {from: record, expr: "ticket.fields.wish == 'refund'", default: false}
  large: {from: record, expr: "ticket.fields.size == 'large'", default: false}
  paid: {from: agent}
goals: [{name: pay, when: {wanted: true}, want: {paid: true}}]
actions:
  - name: pay
    needs: {large: false}
    gives: {paid: true}
    do: &pay {http: {connection: shop, post: /refunds, json: {order: "{{ ticket.id }}"}}}
  - {name: pay_large, needs: {large: true}, gives: {paid: true}, approval: {role: lead}, do: *pay}
"""


def export(tmp_path, *rows, header="id,body,wish,size,status"):
    (path := tmp_path / "export.csv").write_text("\n".join([header, *rows]))
    return path


def test_a_live_delivery_counts_after_a_dry_run_of_the_same_event(bench, shop, api):
    bench.work(asked := created("T", ASK), run=dry_run(bench))
    key = bench.key("events", "read")
    assert api.get(key, "/v1/tickets/T")["simulated"] == ["refund"]

    outcomes = [api.post(key, "/v1/events", [asked])["results"][0]["outcome"] for _ in range(2)]
    bench.work()

    assert (outcomes, shop.refunds, len(bench.replies("T"))) == (["accepted", "duplicate"], [SMALL], 1)
    assert (bench.ticket("T").agenda.done, bench.ticket("T").agenda.simulated) == (REFUND, [])
    bench.assert_log_is_sound()


@pytest.mark.parametrize("live", [updated("T", tags=["seen"]), message("T", "Any news?")], ids=["tag", "message"])
def test_what_only_a_dry_run_asked_for_is_never_paid(bench, shop, live):
    bench.work(created("T", ASK), run=dry_run(bench))
    bench.work(live)

    assert (shop.posts(), bench.replies("T")) == ([], [])


@pytest.mark.parametrize(
    "dry",
    [
        updated("T", tags=["seen"]),
        message("T", "#delivery"),
        event("merged", "T", {"into": "other"}),
        event("merged", "other", {"into": "T"}),
    ],
)
def test_a_dry_run_changes_no_live_ticket_and_its_event_can_still_come_live(bench, shop, dry):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("T", ASK))
    before = bench.ticket("T"), bench.records("T")
    bench.work(dry, run=dry_run(bench))
    assert (bench.ticket("T"), bench.records("T")) == before

    bench.work(dry)
    assert len(bench.records("T")) > len(before[1])


def test_a_dry_run_changes_no_customer_record(bench, tmp_path):
    (tmp_path / "customers.csv").write_text(f"id,email,tier\nc-1,{EMAIL},pro")
    bench.cli("customers", "import", tmp_path / "customers.csv")
    before = bench.sql("SELECT * FROM customers")
    bench.work(created("dry", "#delivery", requester={"tier": "free"}), run=dry_run(bench))
    assert bench.sql("SELECT * FROM customers") == before

    bench.work(created("live", "#delivery"))
    assert [bench.ticket(name).facts["tier"] for name in ("dry", "live")] == ["free", "pro"]


def test_a_dry_run_uses_up_no_key_denies_nothing_and_opens_no_breaker(bench, shop):
    policy = changed("    gives: {tracked: true}\n", "    gives: {tracked: true}\n    once: one\n", APPROVED_BY_A_LEAD)
    bench.publish_policy(policy.replace("attempts: 3", "attempts: 1"))
    bench.work(created("told", "#delivery"), created("denied", ASK), run=dry_run(bench))
    bench.staff("lead", "denied", "lead").answer_approval(bench.approval("denied"), granted=False)
    shop.fault = lambda _: Answer(503)
    bench.work(*(created(f"T{number}", ASK) for number in range(4)), run=dry_run(bench))
    assert bench.count("breakers") == 0

    shop.fault = lambda _: None
    bench.publish_policy(changed("    approval: {role: lead, expires: 2d}\n", "", policy))
    bench.work(created("live", "#delivery"), created("paid", ASK))
    assert (bench.replies("live"), shop.refunds) == (["It is on its way."], [SMALL])


@pytest.mark.parametrize("live", [[], ["--live"]])
def test_the_workers_of_a_run_take_none_of_a_deployments_work(bench, shop, tmp_path, live):
    bench.publish_policy(BY_FIELD)
    wish = {"wish": "refund"}
    bench.ingest(created("planned", "Hello", fields=wish), created("lost", "Hello", fields=wish))
    bench.turn(Queue.DECIDE)
    bench.sql("UPDATE work SET alive_at = NULL WHERE ticket_id = (SELECT id FROM tickets WHERE subject = 'lost')")
    bench.send(created("queued", "Hello", fields=wish))
    with Shop() as sandbox:
        local = {"connections": {"shop": {"kind": "http", "url": sandbox.url, "tenants": [bench.name]}}}
        (tmp_path / "local.yaml").write_text(json.dumps(local))
        env = {"TICKETPLAN_CONNECTIONS": tmp_path / "local.yaml"}
        [own] = bench.cli("run", export(tmp_path, "own,Hello,refund,,"), *live, "--json", env=env).json

    assert (own["actions"], sandbox.refunds, bench.ticket("queued")) == (["pay"], ["own"] * len(live), None)
    bench.ingest()
    bench.work()
    assert sorted(shop.refunds) == ["lost", "planned", "queued"]


def test_a_run_says_what_it_did_and_a_changed_row_is_an_update(bench, shop, tmp_path):
    bench.publish_policy(BY_FIELD)
    rows = "A,Hello,refund,,open", "B,Hello,refund,large,open", "old,Hello,refund,,solved"

    def run(*rows, live=True):
        done = bench.cli("run", export(tmp_path, *rows), "--source", "shop", *["--live"] * live)
        return " ".join(done.stderr.split())

    run(*rows, live=False)
    assert "3 tickets that only dry runs had seen started afresh" in run(*rows)
    assert (shop.refunds, needs(bench, "B")) == (["A"], ["approval"])
    again = run(*rows)
    assert "3 events had been seen before" in again and "dry run" not in again
    assert "left 1 ticket alone" in run("B,Hello,refund,large,closed", live=False)

    assert "1 row had changed" in run(rows[0], "B,Hello,refund,large,closed")
    assert (needs(bench, "B"), bench.ticket("B").fields()["status"]) == ([], "closed")
    records = bench.count("audit_records")
    run(rows[0], "B,Hello,refund,large,closed")
    run(*rows)
    assert (bench.ticket("B").fields()["status"], shop.refunds) == ("closed", ["A"])
    assert bench.count("audit_records") == records


def test_another_systems_row_with_the_same_id_updates_nothing(bench, tmp_path):
    bench.publish_policy(BY_FIELD)
    run, header = ("run", "--source", "shop", "--no-workers", "--timeout", "0"), "id,title,status"
    bench.cli(*run, export(tmp_path, "1,Printer,open", header=header), status=2)
    bench.work()

    assert "known id" in bench.cli(*run, export(tmp_path, "1,Parcel,closed", header=header), status=1).stderr
    assert bench.ticket("1").fields()["status"] == "open"


def test_a_solved_row_is_solved_after_its_comments(bench, tmp_path):
    header = "Issue key,Issue id,Summary,Description,Status,Reporter,Reporter Id,Created,Comment"
    path = export(
        tmp_path, "A-1,1,Help,#refund,Done,Pat,u1,2024-03-01 09:00,2024-03-02 09:00;u1;Any news?", header=header
    )
    bench.work(*bench.cli("read", path, "--source", "shop", "--json").json)

    assert (bench.ticket("A-1").text_revision, bench.ticket("A-1").solved_by_others) == (2, True)


def test_a_ticket_stays_with_the_policy_that_it_was_run_under(bench, shop, tmp_path):
    (tmp_path / "policy.yaml").write_text(BY_FIELD)
    opening = samples.write_events(tmp_path / "events.jsonl", created("T", "Hello", author=AGENT))
    bench.cli("run", opening, "--policy", tmp_path / "policy.yaml", "--live")
    bench.work(updated("T", fields={"wish": "refund"}))

    assert shop.refunds == ["T"]


def test_of_two_exports_in_one_run_the_later_row_counts(bench, shop, tmp_path):
    bench.publish_policy(BY_FIELD)
    january = export(tmp_path, "A,Hello,refund,,open").rename(tmp_path / "january.csv")
    bench.cli("run", january, export(tmp_path, "A,Hello,refund,,closed"), "--live")

    assert shop.posts() == []


def test_a_dry_run_loses_a_ticket_once_a_live_list_names_it(bench):
    run, asked = dry_run(bench), created("T", ASK)
    with bench.transaction() as transaction:
        transaction.rows("runs.enlist", run=run, ids=[key_of("shop", "T")])
    accept_list(bench, asked)

    assert bench.sql("SELECT in_run(%s, %s)", [run, key_of("shop", "T")]) == [(False,)]
