"""`policy init`, `check`, `graph`, `schema`, `publish`, `history`, `rollback` and `show`."""

import json

import pytest

from tests.support import shop
from tests.support.tenant import ticketplan
from ticketplan.domain.errors import UsageError
from ticketplan.policy_files import load_policy
from ticketplan.store import policies

BROKEN = shop.changed("needs: {order_is_theirs: true, refunded: false}", "needs: {refunded: false}")


def written(folder, text, name="policy.yaml"):
    (folder / name).write_text(text)
    return folder / name


def in_force(bench):
    with bench.transaction() as transaction:
        return policies.published(transaction)


def roll_back(bench, version=None):
    with bench.transaction() as transaction:
        policies.roll_back(transaction, version, note="", by="test")
    return in_force(bench).name


def publish(bench, *names):
    for name in names:
        bench.publish_policy(shop.changed("name: refunds", f"name: {name}"))


def test_init_writes_the_starter_with_a_schema_and_scenarios_that_pass(tmp_path):
    ticketplan("policy", "init", cwd=tmp_path)
    assert load_policy(tmp_path) == load_policy(None)
    schema = (tmp_path / "policy.yaml").read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    assert [json.loads((tmp_path / schema).read_text())] == ticketplan("policy", "schema", "--json").json
    assert len(ticketplan("policy", "test", tmp_path, "--json").json) > 5


def test_init_writes_nothing_if_one_of_its_files_is_there(tmp_path):
    mine = written(tmp_path, "mine", "urgency.csv")
    assert "already has urgency.csv" in ticketplan("policy", "init", tmp_path, status=2).stderr
    assert "cannot be written" in ticketplan("policy", "init", mine, status=2).stderr
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "mine")


def test_dead_ends_and_unused_actions_do_not_fail_the_check(tmp_path):
    file = written(
        tmp_path, shop.changed("actions:\n", "actions:\n  - {name: dear, gives: {tracked: true}, cost: 9}\n")
    )
    [report] = ticketplan("policy", "check", file, "--json").json
    assert (report["proved"], report["violations"], report["unused_actions"]) == (True, [], ["dear"])
    assert "settle_refund" in [dead_end["goal"] for dead_end in report["dead_ends"]]
    shown = ticketplan("policy", "check", "--policy", file).stdout
    assert "No plan uses 'dear'" in shown
    assert "has_order_id is false" in shown


def test_a_rule_that_can_be_broken_fails_the_check(tmp_path):
    [report] = ticketplan("policy", "check", written(tmp_path, BROKEN), "--json", status=1).json
    [violation] = report["violations"]
    assert (report["proved"], violation["rule"], violation["steps"]) == (False, "only_their_own_orders", ["refund"])


def test_a_proof_that_is_cut_short_is_not_ok(tmp_path):
    file = written(
        tmp_path, shop.SHOP.replace("rules:", "rules:\n  - {name: hard, never: refund, when: {refund_confirmed: true}}")
    )
    assert "Proved" in ticketplan("policy", "check", file).stdout
    shown = ticketplan("policy", "check", file, "--budget", 1, status=1).stdout
    assert shown.startswith("Not proved")
    assert "The rule hard is too large to prove." in shown


def test_the_graph_is_plain_mermaid_and_says_when_it_is_the_starters():
    done = ticketplan("policy", "graph")
    assert done.stdout.startswith("flowchart LR\n")
    assert "starter policy" in done.stderr


def test_publish_refuses_what_does_not_prove_whatever_the_flags(bench, tmp_path):
    refusal = bench.cli("policy", "publish", written(tmp_path, BROKEN), "--no-scenarios", status=1)
    assert "only_their_own_orders" in refusal.stderr
    assert in_force(bench) == shop.policy()


def test_publish_refuses_failing_or_broken_scenarios_unless_told_to_go_on(bench, tmp_path):
    file = written(tmp_path, shop.changed("name: refunds", "name: second"))
    scenarios = "scenarios: [{name: it escalates, turns: [{message: Hi, expect: {actions: [escalate]}}]}]"
    written(tmp_path, scenarios, "scenarios.yaml")
    assert "scenarios.yaml:1: it escalates" in bench.cli("policy", "publish", file, status=1).stderr
    written(tmp_path, scenarios.replace("[escalate]", "[escalat]"), "scenarios.yaml")
    assert "Did you mean 'escalate'?" in bench.cli("policy", "publish", file, status=1).stderr
    assert in_force(bench).name == "refunds"
    [done] = bench.cli("policy", "publish", file, "--no-scenarios", "--json").json
    assert (done["version"], done["changed"], done["warnings"], in_force(bench).name) == (2, True, [], "second")


def test_publish_warns_of_facts_that_the_embedded_model_cannot_read(bench, tmp_path):
    no_endpoint = {"TICKETPLAN_LLM_BASE_URL": "", "TICKETPLAN_LLM_MODEL": ""}
    done = bench.cli("policy", "publish", written(tmp_path, shop.SHOP), env=no_endpoint)
    assert "the embedded model cannot read 'intent'" in done.stderr
    assert "already in force, as version 1" in done.stdout


def test_repeated_rollbacks_go_further_back_and_stop_at_the_first(bench):
    publish(bench, "b", "c")
    assert [roll_back(bench), roll_back(bench)] == ["b", "refunds"]
    with pytest.raises(UsageError, match="there is none before it"):
        roll_back(bench)
    with pytest.raises(UsageError, match="no version 9; the newest is 5"):
        roll_back(bench, 9)
    assert [roll_back(bench, 3), roll_back(bench)] == ["c", "b"]


def test_a_rollback_goes_to_what_was_in_force_and_passes_over_what_was_rolled_back(bench):
    publish(bench, "b", "bad")
    roll_back(bench)
    publish(bench, "d", "refunds")
    assert [roll_back(bench), roll_back(bench), roll_back(bench)] == ["d", "b", "refunds"]


def test_tickets_follow_a_publication_and_its_rollback_and_the_history_has_both(bench, tmp_path):
    bench.cli("policy", "publish", written(tmp_path, shop.changed("on its way", "coming")), "--note", "[b]shorter")
    bench.work(shop.created("T-1", "#delivery"))
    [done] = bench.cli("policy", "rollback", "--note", "too short", "--json").json
    bench.work(shop.message("T-1", "#delivery"))
    assert (done["version"], done["restores"]) == (3, 1)
    assert bench.replies("T-1") == ["It is coming.", "It is on its way."]
    assert [
        (one["note"], one["restores"], one["in_force"]) for one in bench.cli("policy", "history", "--json").json
    ] == [
        ("the first policy", None, False),
        ("[b]shorter", None, False),
        ("rollback to version 1: too short", 1, True),
    ]
    bench.assert_log_is_sound()


def test_show_prints_a_file_that_is_the_same_policy(bench, tmp_path):
    publish(bench, "b")
    assert load_policy(written(tmp_path, bench.cli("policy", "show", 1).stdout)) == shop.policy()


def test_check_names_a_misspelt_part_of_the_author_and_a_value_without_examples(tmp_path):
    file = tmp_path / "policy.yaml"
    facts = "mood: {from: text, values: [calm, cross, sad], examples: {calm: [Fine], cross: [Awful]}}"
    file.write_text(f"version: 1\nname: p\nfacts:\n  {facts}\n")
    assert "mood has no examples of sad" in ticketplan("policy", "check", file).stdout

    file.write_text(file.read_text() + "  known: {from: record, expr: message.author.verifed}\n")
    assert "Did you mean 'verified'" in ticketplan("policy", "check", file, status=2).stderr
