"""No write without the authority that the policy asks for."""

import pytest

from tests.promises.shops import ASK, LARGE, SMALL, needs
from tests.starters.playing import RELEASED_REFUNDS
from tests.support import shop as samples
from tests.support.shop import AGENT, CUSTOMER, changed, created, customer, event, message, updated
from tests.support.stock import HANDED_OFF
from ticketplan.actions.kinds import Change, Edit
from ticketplan.actions.registry import installed_kinds
from ticketplan.domain.errors import CheckError
from ticketplan.engine.context import Playbook
from ticketplan.planner.expressions.evaluator import evaluate
from ticketplan.planner.policy.parser import parse_policy
from ticketplan.planner.proofs.authority import bypasses, guarded_by
from ticketplan.store import controls

UNVERIFIED = CUSTOMER | {"verified": False}
SIGNED_OFF = """
version: 1
name: signed
facts:
  intent: {from: text, values: [refund, delivery, other], default: other}
  small: {from: record, expr: ticket.fields.small, default: false}
  cleared: {from: agent}
  signed: {from: agent}
  paid: {from: agent}
goals: [{name: pay, when: {intent: refund}, want: {paid: true}}]
actions:
  - {name: sign, gives: {signed: true}, approval: {role: lead}}
  - {name: clear, needs: {small: true}, gives: {cleared: true}}
  - name: pay
    needs: [{signed: true}, {cleared: true}]
    gives: {paid: true}
    do: {http: {connection: shop, post: /refunds, json: {order: "{{ ticket.id }}"}}}
"""


@pytest.fixture
def denied(starter):
    starter.work(created("T", f"#refund {LARGE}"))
    starter.staff("lead", "T", "lead").answer_approval(starter.approval("T"), granted=False)
    starter.work()
    return starter


@pytest.mark.parametrize(
    "facts",
    [{"small": "true", "lead_involved": "false"}, {"small": "true"}, {"verified": "true"}, {"refunded": "true"}],
)
def test_a_correction_that_gets_round_an_approval_needs_its_role(denied, facts):
    with pytest.raises(CheckError, match="round the approval of refund_with_approval, and it needs the role lead"):
        denied.staff("agent", "T", "agent").correct({"plainly_asked": "false"} | facts)

    assert (denied.ticket("T").corrections, denied.records("T", "correction")) == ({}, [])


def test_such_a_correction_is_refused_before_any_approval_is_in_sight_and_over_http(starter, shop, api):
    starter.work(created("T", f"About {LARGE}"))
    agent = starter.staff("agent", "T", "agent")
    for key in (starter.key("work", user="agent"), starter.key("work")):
        api.post(key, "/v1/tickets/T/corrections", {"facts": {"small": True}}, status=409)
    agent.correct({"intent": "refund"})
    agent.hand_back()
    starter.work()

    assert (shop.posts(), needs(starter, "T")) == ([], ["approval"])


def test_withdrawing_a_leads_correction_is_such_a_correction_too(starter):
    starter.controls.pause(["refund_automatically"])
    starter.work(created("T", ASK))
    starter.staff("lead", "T", "lead").correct({"small": "false"})

    with pytest.raises(CheckError, match="role lead"):
        starter.staff("agent", "T", "agent").correct({"small": None})


def test_a_lead_may_make_it_and_the_refund_is_paid(starter, shop):
    starter.work(created("T", f"#refund {LARGE}"))
    starter.staff("lead", "T", "lead").correct({"small": "true", "lead_involved": "false"})
    starter.work()

    assert shop.refunds == [LARGE]


def test_policy_check_lists_the_routes(bench):
    [report] = bench.cli("policy", "check", RELEASED_REFUNDS, "--json").json

    found = {(one["fact"], one["value"], one["through"], one["role"]) for one in report["approval_bypasses"]}
    routes = {"small": True, "verified": True, "plainly_asked": True, "lead_involved": False}
    assert found == {(*route, "refund_automatically", "lead") for route in routes.items()} | {
        ("refunded", True, None, "lead")
    }
    assert "Setting small to true lets" in bench.cli("policy", "check", RELEASED_REFUNDS).stdout


def test_routes_are_found_through_bookkeeping_and_round_an_approval_that_is_a_step_of_its_own():
    found = {(one.fact, one.value) for one in bypasses(samples.policy(SIGNED_OFF))}

    assert found == {("signed", True), ("cleared", True), ("small", True)}


def test_a_limit_that_stands_only_in_a_rule_is_a_route_too():
    policy = changed("  - {name: clear, needs: {small: true},", "  - {name: clear,", SIGNED_OFF)
    policy += "rules: [{name: limit, never: pay, when: {small: false}}]"

    assert ("small", True) in {(one.fact, one.value) for one in bypasses(samples.policy(policy))}


def test_the_denial_of_a_step_that_only_notes_an_approval_holds_for_the_payment(bench, shop):
    bench.publish_policy(SIGNED_OFF)
    bench.work(created("T", "#refund"))
    bench.staff("lead", "T", "lead").answer_approval(bench.approval("T"), granted=False)
    bench.work(updated("T", fields={"small": True}))

    assert (shop.posts(), ("pay", "denied") in bench.outcomes("T")) == ([], True)


def test_a_plug_in_edit_that_notes_an_approval_guards_the_payment():
    class Stamp(Edit):
        kind_name = "stamp"

        def change(self, scope):
            return Change({})

    kinds = installed_kinds() | {"stamp": Stamp}
    text = SIGNED_OFF.replace("approval: {role: lead}}", "approval: {role: lead}, do: {stamp: {}}}")
    playbook = Playbook(parse_policy(text, "policy.yaml", kinds=kinds), kinds)

    assert [one.name for one in guarded_by(playbook.policy, playbook.action("sign"), playbook.edits)] == ["sign", "pay"]
    assert ("small", True, "pay") in [(one.fact, one.value, one.through) for one in playbook.bypasses]


def test_a_denial_holds_even_against_a_leads_corrections(denied, shop):
    lead = denied.staff("lead", "T", "lead")
    lead.correct({"small": "true", "lead_involved": "false"})
    lead.hand_back()
    denied.work()

    assert (shop.posts(), needs(denied, "T")) == ([], ["hand_off"])


def test_a_denial_holds_on_a_new_ticket_where_only_a_lead_can_lift_it(starter, shop):
    starter.work(created("T", ASK, author=UNVERIFIED))
    starter.staff("lead", "T", "lead").answer_approval(starter.approval("T"), granted=False)
    starter.work(created("again", ASK))
    assert (shop.posts(), needs(starter, "again")) == ([], ["hand_off"])

    starter.work(created("reviewed", ASK, author=UNVERIFIED))
    starter.staff("lead", "reviewed", "lead").answer_approval(starter.approval("reviewed"), granted=True)
    starter.work()
    assert shop.refunds == [SMALL]


@pytest.mark.parametrize("route", ["erasure", "merge", "policy"])
def test_a_denial_outlives(denied, shop, route):
    shop.totals[LARGE], ticket = "5.00", "other" if route == "merge" else "T"
    if route == "erasure":
        denied.cli("audit", "erase", "T")
    elif route == "merge":
        denied.work(created("other", "#delivery"), event("merged", "T", {"into": "other", "author": AGENT}))
    else:
        denied.publish_policy(samples.SHOP)
    denied.staff("lead", ticket, "lead").hand_back()
    denied.work(message(ticket, f"#refund {LARGE}"))

    assert (shop.posts(), needs(denied, ticket)) == ([], ["hand_off"])


@pytest.mark.parametrize("opener", [UNVERIFIED, customer("colleague@example.test")])
def test_a_request_that_the_owner_is_not_known_to_have_made_needs_a_lead(starter, shop, opener):
    starter.work(created("T", "Please #refund my order.", author=opener, cc=[CUSTOMER["email"]]))
    starter.work(message("T", f"What is this about? My last order is {SMALL}"))

    assert (shop.posts(), starter.ticket("T").facts["verified"], needs(starter, "T")) == ([], False, ["approval"])


def test_a_verified_request_after_that_ticket_was_solved_counts_again(starter, shop):
    starter.work(created("T", "Can I pay in shells?", author=UNVERIFIED))
    starter.work(updated("T", status="solved", author=AGENT))
    starter.staff("agent", "T").hand_back()
    starter.work(message("T", ASK))

    assert shop.refunds == [SMALL]


@pytest.mark.parametrize("address", ["\u212aate@example.test", "kate@example.te\u017ft", "kate@exa\u2133ple.test"])
def test_a_look_alike_address_owns_nobody_elses_order(starter, shop, address):
    shop.owners[SMALL] = "kate@example.test"
    starter.work(
        created("T", ASK, author=customer(address)), created("hers", ASK, author=customer("KATE@example.test"))
    )

    assert (shop.refunds, starter.replies("T"), len(starter.replies("hers"))) == ([SMALL], [HANDED_OFF], 1)
    for comparison in ("a|lower == b|lower", "a|upper == b|upper", "a.casefold() == b.casefold()", "a.lower() == b"):
        assert evaluate(comparison, {"a": address, "b": "kate@example.test"}) is False


def test_a_look_alike_address_is_a_stranger_on_the_real_ones_ticket(bench):
    bench.work(created("T", "#delivery", author=customer("kate@example.test")))
    bench.work(message("T", "#delivery", author=customer("\u212aate@example.test")))

    assert bench.ticket("T").agenda.handed_off == "stranger"


def test_draft_mode_holds_a_write_for_a_person(starter, shop):
    starter.controls.set_mode("draft")
    starter.work(created("T", ASK))
    assert (shop.posts(), needs(starter, "T")) == ([], ["approval"])

    starter.staff("agent", "T", "agent").answer_approval(starter.approval("T"), granted=True)
    starter.work()
    assert (shop.refunds, starter.replies("T"), needs(starter, "T")) == ([SMALL], [], ["draft"])


@pytest.mark.parametrize(("before", "lowered"), [("live", "shadow"), ("shadow", "shadow"), ("live", "draft")])
def test_lowering_the_tenants_mode_lowers_every_action(bench, shop, before, lowered):
    bench.controls.set_mode(before)
    bench.controls.set_mode("live", actions=["refund"])
    bench.controls.set_mode(lowered)
    bench.work(created("T", ASK))

    assert shop.posts() == []


def test_raising_it_again_lifts_no_actions_own_restraint(bench):
    bench.controls.set_mode("draft", actions=["refund"])
    bench.controls.set_mode("shadow")

    bench.controls.set_mode("live")

    assert bench.controls.database.run(bench.name, controls.current).mode_of("shop", "refund") != "live"


def test_replies_to_one_unverified_address_are_capped_whatever_their_source(bench):
    bench.publish_policy(changed("hand_off: {team: support}", ""))
    for name, author in (("forged", UNVERIFIED | {"email": "victim@example.test"}), ("real", CUSTOMER)):
        bench.work(*(created(f"{name} {number}", "#delivery", author=author) for number in range(12)))

    sent = {name: sum(len(bench.replies(f"{name} {n}")) for n in range(12)) for name in ("forged", "real")}
    assert sent == {"forged": 10, "real": 12}
