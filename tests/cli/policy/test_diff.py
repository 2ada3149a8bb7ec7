"""`policy diff`, on decisions that the workers' own code recorded."""

import json
import tracemalloc
from functools import partial

import pytest

from tests.support import shop
from tests.support.shop import SHOP, changed
from ticketplan.actions.registry import installed_kinds
from ticketplan.audit.diff.comparison import Diff
from ticketplan.audit.diff.summary import summarise
from ticketplan.audit.records.replay import difference_in
from ticketplan.domain.rulebook import Rulebook
from ticketplan.engine import decisions
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.format import Setting, Turn
from ticketplan.evaluation.scenarios.stage import Stage

SETTING = Setting.model_validate(
    {"author": {"verified": True}, "calls": {"look_up_order": {"result": {"email": shop.EMAIL}}, "refund": "done"}}
)


def says(message="Hello", **facts):
    return {"message": message, "facts": facts}


ANGRY, DELIVERY, OTHER = says(angry=True), says(intent="delivery"), says()
REFUND = says("Refund AB-123456", intent="refund")


def log_of(tickets, policy=SHOP):
    playbook = Playbook(shop.policy(policy), installed_kinds())
    lines = [{"kind": "policy", "hash": playbook.hash, "document": playbook.policy.canonical()}]
    for name, turns in tickets.items():
        stage = Stage(playbook, SETTING)
        for turn in turns:
            stage.play(Turn.model_validate(turn))
            place = {"kind": "decision", "source": "shop", "ticket": name, "seq": 0}
            lines += [place | {"data": data} for data in stage.happened.of_kind("decision")]
    return [json.dumps(line) for line in lines]


def diff_of(new):
    return Diff(shop.policy(new), lambda action: action.kind == "reply")


def compare(new, *turns, old=SHOP):
    diff = diff_of(new)
    comparisons = list(diff.compare(log_of({"T": turns}, old)))
    assert comparisons
    assert diff.problems.listed == []
    return comparisons


def with_fact(fact, text=SHOP):
    return changed("facts:\n", f"facts:\n  {fact}\n", text)


def tracking_needs(condition, text=SHOP):
    return changed("name: send_tracking\n", f"name: send_tracking\n    needs: {condition}\n", text)


def with_goal(when, do="{note: Seen}", text=SHOP):
    text = changed("actions:\n", f"actions:\n  - {{name: flag, gives: {{flagged: true}}, do: {do}}}\n", text)
    text = changed("goals:\n", f"goals:\n  - {{name: flag_it, when: {when}, want: {{flagged: true}}}}\n", text)
    return with_fact("flagged: {from: agent}", text)


EVERY_KIND = {
    "angry": [ANGRY, {"staff": {"priority": "low"}}, ANGRY],
    "refund": [REFUND, OTHER],
    "refused": [REFUND | {"calls": {"refund": "refused"}}, DELIVERY],
    "taken": [REFUND | {"taken": "refund AB-123456"}],
    "unsure": [says(angry=True, intent=["delivery", "other"])],
    "taken over": [DELIVERY, {"staff": {"reply": "Hello"}}, DELIVERY],
    "bounce": [OTHER | {"automatic": True}],
    "unreadable": [OTHER | {"unreadable": True}, {"ticket": {"tags": ["a"]}}],
}


@pytest.mark.parametrize("new", [SHOP, changed("name: refunds", "name: renamed"), SHOP.replace(" == ", "==")])
def test_a_policy_that_means_the_same_changes_nothing_and_leaves_nothing_unjudged(new):
    summary = summarise(diff_of(new).compare(log_of(EVERY_KIND)))
    assert (summary.tickets, summary.changed_tickets, summary.unjudged_decisions) == (len(EVERY_KIND), 0, 0)


def test_changes_are_counted_in_tickets():
    new = changed("when: {angry: true}", "when: {intent: delivery}")
    tickets = {"twice": [DELIVERY, DELIVERY], "once": [DELIVERY], "angry": [ANGRY], "refund": [REFUND]}
    summary = summarise(diff_of(new).compare(log_of(tickets)))
    found = {effect: [one.ticket for one in group.examples] for effect, group in summary.effects.items()}
    assert found == {
        ("gains", "escalate"): ["twice", "once"],
        ("gains", "note_why"): ["twice", "once"],
        ("loses", "escalate"): ["angry"],
        ("loses", "note_why"): ["angry"],
        ("handed_off", "no_step"): ["angry"],
    }
    assert (summary.changed_tickets, summary.effects["gains", "escalate"].tickets) == (3, 2)
    assert [(kind, names) for kind, names, _ in summary.merged()][:1] == [("gains", ["escalate", "note_why"])]
    assert len(summary.merged()) == 3


def test_a_ticket_that_gets_a_step_is_no_longer_handed_off():
    summary = summarise(compare(with_goal("{intent: other}"), OTHER))
    assert set(summary.effects) == {("gains", "flag"), ("kept", "")}


def test_a_new_approval_is_a_change_though_the_steps_are_the_same():
    [one] = compare(changed("name: refund\n", "name: refund\n    approval: {role: lead}\n"), REFUND)
    assert (one.changed, one.after.steps, one.after.hand_off) == (True, one.before.steps, "approval")


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        (tracking_needs("{vip: true}", with_fact("vip: {from: text}")), "the text fact vip was never extracted"),
        (tracking_needs("{vip: true}", with_fact("vip: {from: record, expr: requester.vip}")), "of vip is new"),
        (tracking_needs("{tier: free}", changed("requester.tier", "requester.plan")), "expression of tier"),
        (tracking_needs("{tier: free}", changed("[free, pro]", "[free, pro, vip]")), "tier has new values"),
        (tracking_needs("{has_order_id: false}", changed(r"\d{6}", r"\d{5}")), "expression of has_order_id"),
    ],
)
def test_what_the_log_does_not_hold_is_unjudged_only_where_it_could_change_the_plan(new, reason):
    [needs_it], [does_not] = compare(new, DELIVERY), compare(new, ANGRY)
    assert needs_it.after is None
    assert [reason in given for given in needs_it.reasons] == [True]
    assert does_not.after == does_not.before


def test_a_text_fact_with_other_values_cannot_be_judged():
    [one] = compare(changed("[refund, delivery, other]", "[refund, delivery, billing, other]"), OTHER)
    assert one.reasons == ("the values of the text fact intent have changed",)


def test_a_renamed_record_fact_keeps_its_recorded_value():
    [one] = compare(SHOP.replace("has_order_id", "knows_order"), REFUND)
    assert one.after == one.before


def test_a_new_default_applies_where_the_old_one_did():
    new = tracking_needs("{tier: free}", changed("default: free", "default: pro"))
    assert compare(new, DELIVERY)[0].after.hand_off == "unmet_goal"
    [known] = compare(new, DELIVERY | {"requester": {"tier": "free"}})
    assert known.after == known.before


def test_when_unsure_is_applied_to_the_recorded_reading_in_both_directions():
    assuming = changed("angry: {from: text,", "angry: {from: text, when_unsure: true,")
    unsure = says(angry=[False, True])
    [one] = compare(assuming, unsure)
    assert (one.before.hand_off, one.after.effect) == ("doubt", (("escalate", "note_why"), False))
    [one] = compare(SHOP, unsure, old=assuming)
    assert (one.before.steps, one.after.steps, one.after.hand_off) == (("escalate", "note_why"), (), "doubt")


def test_a_decision_is_replayed_and_compared_under_the_planner_that_made_it(monkeypatch):
    policy = with_goal("{angry: true}", '{note: "About {{ facts.intent }}"}')
    tickets = {"T": [says(angry=True, intent=["delivery", "other"])]}
    now = log_of(tickets, policy)
    monkeypatch.setattr(decisions, "VERSION", 1)
    monkeypatch.setattr(decisions, "decide_on", partial(decisions.decide_on, version=1))
    earlier = log_of(tickets, policy)
    for log, first in ((earlier, "flag"), (now, "escalate")):
        comparisons = list(diff_of(policy).compare(log))
        assert comparisons[0].before.steps[0] == first
        assert all(one.after == one.before for one in comparisons)
        data, rulebook = json.loads(log[1])["data"], Rulebook(shop.policy(policy))
        assert difference_in(data, rulebook) is None
        assert "the log has steps" in difference_in(data | {"planner": 3 - data["planner"]}, rulebook)


def test_a_change_of_sticky_matters_from_the_second_message():
    first, second = compare(changed(", sticky: true", ""), DELIVERY, OTHER)
    assert first.after == first.before
    assert "from message to message" in second.reasons[0]


def test_a_new_agent_fact_is_known_until_a_step_may_have_set_it():
    first, second = compare(with_goal("{intent: delivery}"), DELIVERY, DELIVERY)
    assert first.after.steps == ("flag", "send_tracking")
    assert "the agent fact flagged is new" in second.reasons[0]
    assert compare(with_goal("{intent: delivery}"), ANGRY, DELIVERY)[1].after.steps == ("flag", "send_tracking")


def test_a_new_reply_is_barred_where_a_person_has_the_ticket():
    new = with_goal("{angry: true}", "{reply: Sorry}")
    assert "flag" in compare(new, DELIVERY, ANGRY)[-1].after.steps
    last = compare(new, DELIVERY, ANGRY | {"staff": {"reply": "Hello"}})[-1]
    assert last.after.effect == (("escalate", "note_why"), False)


def test_a_refusal_says_nothing_about_a_changed_call():
    refused = REFUND | {"calls": {"refund": "refused"}}
    first, second = compare(changed("post: /refunds", "post: /v2/refunds"), refused)
    assert first.after == first.before
    assert "refund was barred" in second.reasons[0]


def test_steps_that_would_follow_a_finished_plan_are_not_passed_over_as_no_change():
    [one] = compare(with_goal("{tracked: true}"), DELIVERY)
    assert "flag may follow" in one.reasons[0]


def test_too_many_unknown_facts_are_unjudged_without_trying_them_all():
    new = tracking_needs(f"{{{', '.join(f'f{n}: true' for n in range(40))}}}")
    for n in range(40):
        new = with_fact(f"f{n}: {{from: text}}", new)
    assert len(compare(new, DELIVERY)[0].reasons) == 40


def test_what_plans_cannot_show_is_noted():
    new = changed("on its way", "coming", changed("angry: {from: text,", "angry: {from: text, describe: furious,"))
    diff = diff_of(new)
    assert not any(one.changed for one in diff.compare(log_of({"T": [DELIVERY]})))
    assert [note.split(" changed")[0] for note in diff.notes] == [
        "The examples or description of angry",
        "What send_tracking does has",
    ]


def test_memory_does_not_grow_with_the_log():
    policy, decision = log_of({"NAME": [DELIVERY]})

    def peak(tickets):
        diff = diff_of(with_goal("{intent: delivery}"))
        lines = (decision.replace("NAME", str(number)) if number else policy for number in range(tickets + 1))
        tracemalloc.start()
        try:
            assert summarise(diff.compare(lines)).changed_tickets == tickets
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1500) < peak(100) + 50_000


def test_the_command_reads_the_database_or_an_export_and_keeps_json_to_changes(bench, tmp_path):
    bench.work(shop.created("T-1", "#delivery"), shop.created("T-2", "#angry"))
    new = tmp_path / "new.yaml"
    with_vip = with_fact("vip: {from: text}", changed("when: {angry: true}", "when: {angry: true, vip: true}"))
    new.write_text(with_goal("{intent: delivery}", text=with_vip))
    done = bench.cli("policy", "diff", new, "--json")
    assert [(one["ticket"], one["before"], one["after"]) for one in done.json] == [
        ("T-1", ["send_tracking"], ["flag", "send_tracking"])
    ]
    assert "1 ticket: the text fact vip was never extracted (T-2)." in done.stderr

    export, nowhere = tmp_path / "log.jsonl", {"TICKETPLAN_DATABASE_URL": "not a database"}
    export.write_text("\n".join(bench.export(with_text=False)))
    lines = bench.cli("policy", "diff", new, "--export", export, "--json", "--unjudged", env=nowhere).json
    assert {one["ticket"]: one["after"] for one in lines} == {"T-1": ["flag", "send_tracking"], "T-2": None}

    export.write_text(export.read_text() + "\n{broken")
    done = bench.cli("policy", "diff", new, "--export", export, env=nowhere, status=1)
    assert (
        "1 ticket would now get flag\n  T-1  before: send_tracking\n       after:  flag → send_tracking" in done.stdout
    )
    assert "1 decision of 1 ticket cannot be judged." in done.stdout
    assert "1 line of the log could not be used" in done.stderr
