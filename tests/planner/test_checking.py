import json

from benchmarks.planner_problems import many_requests, shared_prerequisite, support_desk, tangled_desk
from tests.support.small_policies import SHOP, shop, small
from ticketplan.planner.explain.graph import mermaid
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.proofs.policy_check import check
from ticketplan.planner.proofs.prover import prove

ORDER = "details: {order: {pattern: 'O-1+'}}\n"


def test_a_sound_policy_is_proved_and_its_fallback_is_listed_as_unused():
    report = json.loads(json.dumps(check(shop()).to_json()))
    assert (report["proved"], report["complete"], report["violations"], report["dead_ends"]) == (True, True, [], [])
    assert report["unused_actions"] == ["phone_manager"]
    assert [case["facts"]["has_receipt"] for case in report["missing_data"]] == [None]


def test_a_forgotten_need_is_shown_in_words():
    [violation] = prove(shop(SHOP.replace("is_owner: true, paid_back", "paid_back"))).violations
    assert (violation.facts, violation.steps) == ({"is_owner": False, "paid_back": False}, ("pay_back",))
    assert violation.words == (
        "'pay_back' can run while is_owner is false and paid_back is false, which the rule 'owners_only' forbids."
    )


def test_a_forgotten_approval_breaks_its_rule():
    [violation] = prove(shop(SHOP.replace("approval: {role: manager, expires: 1d}", ""))).violations
    assert violation.rule == "a_manager_agrees"
    assert "without an approval" in violation.words


def test_a_fact_that_may_be_unknown_sets_off_a_rule_whatever_else_it_says():
    rule = "{is_owner: false, mood: furious}}"
    [violation] = prove(shop(SHOP.replace("{is_owner: false}}", rule))).violations
    assert violation.facts["mood"] is None
    assert "give mood a default" in violation.words


def check_then_pay(checked, cleared="{from: agent}"):
    return prove(
        small(f"""{ORDER}facts: {{checked: {checked}, cleared: {cleared}}}
actions:
  - {{name: check, gives: {{checked: true}}}}
  - {{name: clear, needs: {{checked: true}}, gives: {{cleared: true}}}}
  - {{name: pay, needs: {{cleared: true}}}}
rules: [{{name: r, never: pay, when: {{checked: false}}}}]""")
    )


def test_what_only_actions_change_stays_true():
    assert check_then_pay("{from: agent}").proved
    assert check_then_pay("{from: agent, per: order}", "{from: agent, per: order}").proved


def test_a_record_that_an_action_gives_is_only_a_hope():
    assert not check_then_pay("{from: record, expr: requester.ok, default: false}").proved


def test_a_reset_or_another_order_can_break_a_rule():
    [reset] = check_then_pay("{from: agent, reset: on_message}").violations
    [switch] = check_then_pay("{from: agent, per: order}").violations
    assert reset.steps == switch.steps == ("check", "clear", "pay")
    assert reset.words.startswith("After 'check' runs, then 'clear' runs, then the customer writes again, 'pay' can")
    assert "then order changes" in switch.words


def test_going_back_to_an_earlier_order_can_break_a_rule():
    [violation] = prove(
        small(f"""{ORDER}facts: {{held: {{from: agent, per: order}}, closed: {{from: agent}}}}
actions:
  - {{name: hold, needs: {{closed: false}}, gives: {{held: true}}}}
  - {{name: close, needs: {{held: false}}, gives: {{closed: true}}}}
  - {{name: archive, needs: {{closed: true}}}}
rules: [{{name: r, never: archive, when: {{held: true}}}}]""")
    ).violations
    assert "'hold' runs, then order changes, then 'close' runs, then order changes, 'archive'" in violation.words


def test_a_history_that_other_facts_rule_out_is_no_violation():
    assert prove(
        small(f"""{ORDER}facts: {{paid: {{from: agent, per: order}}, ever_paid: {{from: agent}}}}
actions: [{{name: pay, gives: {{paid: true, ever_paid: true}}}}, {{name: thank, needs: {{paid: true}}}}]
rules: [{{name: r, never: thank, when: {{ever_paid: false}}}}]""")
    ).proved


def test_a_long_counterexample_is_found_without_trying_every_order():
    names = [f"s{number}" for number in range(25)]
    policy = small(
        f"facts: {{{', '.join(f'{name}: {{from: agent}}' for name in names)}}}\n"
        + "rules: [{name: r, never: last}]\nactions:\n"
        + "".join(f"  - {{name: do_{name}, gives: {{{name}: true}}}}\n" for name in names)
        + f"  - {{name: last, needs: {{{', '.join(f'{name}: true' for name in names)}}}}}"
    )
    assert len(prove(policy).violations[0].steps) == 26
    short = prove(policy, budget=10)
    assert (short.proved, short.violations, short.not_proved) == (False, (), ("r",))


def test_dead_ends_are_merged_into_one_sentence():
    [case] = check(shop(SHOP.replace("needs: {paid_back: true}", "needs: {paid_back: true, club: gold}"))).dead_ends
    assert case.facts == {"topic": "return", "club": "none", "told": False}
    assert case.words == (
        "When topic is return, club is none and told is false, the goal 'settle_return' cannot be reached,"
        " so the ticket goes to a person."
    )


def test_a_billion_combinations_are_checked_completely_within_the_default_budget():
    for policy in (support_desk(), tangled_desk()):
        report = check(policy)
        assert (report.proved, report.complete, report.combinations > 10**9) == (True, True, True)
        assert report.unused_actions == ("escalate_bare",)


def test_the_graph_joins_facts_actions_goals_and_rules():
    lines = [line.strip() for line in mermaid(shop()).splitlines()]
    assert lines[0] == "flowchart LR"
    assert {
        'action2["pay_back<br>cost 4.5, needs approval"]',
        'fact5 -->|"needs true"| action2',
        'action2 ==>|"gives true"| fact9',
        'fact7 -.->|"when true, choice 2"| goal0',
        'rule1 --x|"never without approval"| action2',
    } <= set(lines)


def test_names_stay_text_in_the_graph():
    assert 'action0["a#34;#93; --#62; #60;b#62;<br>cost 1"]' in mermaid(small("""actions: [{name: 'a"] --> <b>'}]"""))


def test_fifty_requests_that_share_a_look_up_are_checked_completely():
    report = check(many_requests(50))
    assert (report.proved, report.complete, report.unused_actions) == (True, True, ())
    assert len(report.dead_ends) == 50 * len(check(many_requests(1)).dead_ends)


def test_a_step_that_pays_only_when_many_goals_share_it_counts_as_used():
    data = json.loads(shared_prerequisite(21).canonical())
    data["actions"][0]["cost"] = 10
    report = check(Policy.model_validate(data))
    assert report.complete
    assert report.unused_actions == ()
